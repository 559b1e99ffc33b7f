// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/threads.h"

#include "util/base/sort.h"
#include "util/base/text.h"

#define ID_WIDTH 7
#define COUNT_WIDTH 14

struct thread_totals {
	const struct thread *key;
	u64 *periods; /* by the event's place in the profile */
};

static int by_ids(const void *left, const void *right)
{
	const struct thread *a = ((const struct thread_totals *)left)->key;
	const struct thread *b = ((const struct thread_totals *)right)->key;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);
}

static int width_of(const struct profile_event *event)
{
	return MAX((int)strlen(event->event->name), COUNT_WIDTH);
}

static void print_titles(struct out *out, const struct profile *profile)
{
	out_printf(out, "\n\n# Estimated from the samples' periods\n#\n# %*s  %*s", ID_WIDTH, "PID",
		   ID_WIDTH, "TID");
	vec_for_each(event, &profile->events) {
		if (!(*event)->sample_tallies.nr)
			continue;
		out_repeat(out, ' ', 2 + width_of(*event) - (long)strlen((*event)->event->name));
		out_text(out, (*event)->event->name);
	}
	out_str(out, "  Command\n");
}

static void print_row(struct out *out, const struct profile *profile,
		      const struct thread_totals *totals)
{
	out_printf(out, "  %*d  %*d", ID_WIDTH, (int)totals->key->pid, ID_WIDTH,
		   (int)totals->key->tid);
	for (size_t i = 0; i < profile->events.nr; i++) {
		if (profile->events.v[i]->sample_tallies.nr)
			out_dec(out, totals->periods[i], 2 + width_of(profile->events.v[i]), ' ');
	}
	out_str(out, "  ");
	out_text(out, totals->key->comm);
	out_char(out, '\n');
}

void print_thread_totals(struct out *out, const struct profile *profile)
{
	HASH(struct thread_totals) threads = { 0 };

	for (size_t i = 0; i < profile->events.nr; i++) {
		vec_for_each(tally, &profile->events.v[i]->sample_tallies) {
			struct thread_totals *totals;

			if (tally->filtered_out || !tally->key.thread)
				continue;
			totals = hash_get(&threads, tally->key.thread);
			totals->periods = totals->periods ?:
							    xcalloc(profile->events.nr, sizeof(u64));
			totals->periods[i] += tally->period;
		}
	}
	vec_sort(&threads, by_ids);
	print_titles(out, profile);
	vec_for_each(totals, &threads) {
		print_row(out, profile, totals);
		free(totals->periods);
	}
	hash_free(&threads);
}
