/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_SAMPLE_MAKER_H
#define BRPERF_SOFT_SAMPLE_MAKER_H

#include "util/base/random.h"
#include "util/soft/draft.h"
#include "util/soft/events.h"

/* Turns drafts into samples. A stack gives as many as its weight holds: none, one or several. */
struct sample_maker {
	const struct soft_events *events;
	const struct tally *tally;
	struct random random;
	bool knows_cycles;
	double owed; /* the fraction of a sample that the stacks so far have left over */
	u64 totals[SOFT_MAX_EVENTS];
	VEC(struct ready_step) steps;
};

/* Each entry is to stand for @weight branches. */
void sample_maker_write(struct sample_maker *maker, const struct draft *draft, double weight,
			struct writer *writer);
void sample_maker_free(struct sample_maker *maker);

#endif
