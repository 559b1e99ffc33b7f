/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds up the tallies that agree in every sort key. */
#ifndef BRPERF_PROFILE_TALLY_GROUPS_H
#define BRPERF_PROFILE_TALLY_GROUPS_H

#include "util/base/arena.h"
#include "util/base/out.h"
#include "util/profile/profile.h"

enum key_subject {
	KEY_COMM,
	KEY_THREAD,
	KEY_CPU,
	KEY_BINARY,
	KEY_SYMBOL,
	KEY_LINE,
	KEY_MISPREDICT,
	KEY_CYCLES,
};

#define MAX_SORT_KEYS 14

struct tally_axis {
	enum key_subject subject;
	bool at_source; /* else at the branch's target, or at the sample */
};

struct tally_grouping {
	const struct profile *profile;
	struct profile_event *const *events;
	size_t nr_events;
	bool branches; /* else the plain samples */
	bool relative; /* the totals are of what the filters leave */
	bool hide_unresolved;
	struct tally_axis axes[MAX_SORT_KEYS];
	size_t nr_axes;
	/* Binaries and lines are told apart by how they are shown. */
	void (*print_axis)(void *context, size_t axis, const struct tally_key *tally,
			   struct out *out);
	void *context;
};

struct tally_sum {
	u64 samples, period;
};

struct tally_group {
	/* Stands for them all. A copy, since groups are read out of order. */
	struct tally_key hottest;
	u64 hottest_period;
	const struct symbol *symbols[2]; /* where an axis needs them: by its at_source */
	struct tally_sum sums[]; /* for each event */
};

typedef VEC(struct tally_group *) tally_group_vec;

/* The groups lie in @arena, in no order. @totals, zeroed, gets each event's sum of periods. */
void group_tallies(const struct tally_grouping *request, struct arena *arena,
		   tally_group_vec *groups, u64 *totals);
/* An order that does not depend on how the counting was shared out. */
int tally_order(const struct tally_key *a, const struct tally_key *b);

#endif
