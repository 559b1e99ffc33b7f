// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/machine/session.h"

#include "util/machine/call-chain.h"

/* A stream may add events at any time. */
static void grow_totals(struct session *session)
{
	if (unlikely(session->totals.nr < session->header->events.nr))
		vec_extend(&session->totals, session->header->events.nr - session->totals.nr);
}

static struct session *start(struct session *session, const struct session_config *config,
			     struct error *err)
{
	if (session->reader) {
		session->header = reader_header(session->reader);
		session->filter = filter_new(&config->filter, session->header, err);
	}
	if (session->filter)
		session->binaries = binaries_new(&config->search, err);
	if (!session->binaries) {
		session_close(session);
		return NULL;
	}
	session->machine = machine_new(session->header, session->binaries);
	session->all_records = config->all_records;
	session->keep_filtered = config->keep_filtered;
	grow_totals(session);
	return session;
}

struct session *session_open(const struct session_config *config, struct error *err)
{
	struct session *session = xcalloc(1, sizeof(*session));
	struct reader_config reading = {
		.path = config->path,
		.force = config->force,
		.without_estimates = config->without_estimates,
		.hold = config->hold,
		.notes = &session->notes,
	};

	session->reader = reader_open(&reading, err);
	return start(session, config, err);
}

struct session *session_open_reader(const struct session_config *config, struct reader *reader,
				    struct error *err)
{
	struct session *session = xcalloc(1, sizeof(*session));

	session->reader = reader;
	return start(session, config, err);
}

void session_close(struct session *session)
{
	if (!session)
		return;
	machine_free(session->machine);
	if (session->binaries)
		binaries_free(session->binaries);
	filter_free(session->filter);
	reader_close(session->reader);
	notes_free(&session->notes);
	vec_free(&session->totals);
	free(session);
}

static void note_count(struct session *session, u64 count, const char *one, const char *many,
		       const char *rest)
{
	if (count)
		notes_add(&session->notes, "%" PRIu64 " %s %s", count, count == 1 ? one : many,
			  rest);
}

static void add_notes(struct session *session)
{
	const struct record_counts *counts = reader_counts(session->reader);

	machine_add_notes(session->machine, session->nr_samples, &session->notes);
	/* perf record repeats the kernel's LOST counts as LOST_SAMPLES when it ends. */
	note_count(session, MAX(session->lost_samples, session->lost_records), "sample was",
		   "samples were",
		   "lost while recording; a lower rate (-F, -c) or a larger buffer (-m) helps");
	note_count(session, counts->by_type[PERF_RECORD_THROTTLE], "pause", "pauses",
		   "in sampling, where the kernel throttled it; a lower rate (-F, -c) avoids that");
	note_count(session, counts->unknown_id, "sample belongs", "samples belong",
		   "to no event of the recording: skipped");
	note_count(session, counts->out_of_order, "record is", "records are", "out of time order");
	if (counts->by_type[PERF_RECORD_AUXTRACE])
		notes_add(
			&session->notes,
			"the AUX trace in this recording (Intel PT or the like) was skipped; 'perf inject --itrace' turns it into samples");
}

static bool take_sample(struct session *session, struct session_item *item)
{
	const struct sample *sample = &item->record->sample;
	bool hidden = item->record->hidden;
	struct thread *thread;

	if (hidden && !session->hidden_samples)
		return false;
	thread = machine_thread(session->machine, sample->pid, sample->tid);
	if (sample_is_context(sample) && hidden) {
		thread_take_context(thread, sample);
		return false;
	}
	session->nr_samples++;
	for (u32 i = 0; i < sample->nr_periods && !hidden; i++)
		session->totals.v[sample->periods[i].event->index].samples++;
	if (!filter_wants_sample(session->filter, sample, thread)) {
		session->nr_filtered_out++;
		if (!session->keep_filtered || !filter_wants_moment(session->filter, sample))
			return false;
		item->filtered_out = true;
	}
	item->sample = sample;
	item->thread = thread;
	machine_follow_jit(session->machine, thread, sample);
	item->space = machine_enter(session->machine, thread, sample->cpumode);
	return true;
}

static bool take_other(struct session *session, struct session_item *item)
{
	const struct record *record = item->record;
	const struct sample *id = &record->sample;

	machine_process(session->machine, record);
	if (record->type == PERF_RECORD_LOST) {
		session->lost_records += record->lost.count;
	} else if (record->type == PERF_RECORD_LOST_SAMPLES && id->event &&
		   !(record->misc & PERF_RECORD_MISC_LOST_SAMPLES_BPF)) {
		session->lost_samples += record->lost.count;
		session->totals.v[id->event->index].lost += record->lost.count;
	}
	if (session->all_records && id->tid != NO_PID)
		item->thread = machine_thread(session->machine, id->pid, id->tid);
	return session->all_records;
}

int session_next(struct session *session, struct session_item *item, struct error *err)
{
	const struct record *record;
	int ret;

	while ((ret = reader_next(session->reader, &record, err)) > 0) {
		*item = (struct session_item){ .record = record };
		grow_totals(session);
		if (record->type == PERF_RECORD_SAMPLE ? take_sample(session, item) :
							 take_other(session, item))
			return 1;
	}
	add_notes(session);
	return ret;
}
