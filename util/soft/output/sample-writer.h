/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes pending stacks as samples. */
#ifndef BRPERF_SOFT_OUTPUT_SAMPLE_WRITER_H
#define BRPERF_SOFT_OUTPUT_SAMPLE_WRITER_H

#include "util/base/random.h"
#include "util/soft/output/context-writer.h"
#include "util/soft/output/events.h"
#include "util/soft/output/pending-stacks.h"

/* Turns spool into samples. A stack gives as many as its weight holds: none, one or several. */
struct sample_writer {
	const struct soft_events *events;
	const struct evidence *evidence;
	const struct event *timer;
	struct context_writer contexts;
	struct random random;
	bool knows_cycles;
	double owed; /* the fraction of a sample that the stacks so far have left over */
	double sums[SOFT_MAX_EVENTS]; /* of each event, by the stacks and their weights */
	double scales[SOFT_MAX_EVENTS]; /* from those to the totals that are written; 0 for 1 */
	u64 totals[SOFT_MAX_EVENTS];
	VEC(struct ready_step) steps;
};

/* Each entry is to stand for @weight branches. Without a @writer it only sums. */
void sample_writer_write(struct sample_writer *samples, const struct pending_stacks *pending,
			 double weight, struct writer *writer);
void sample_writer_free(struct sample_writer *samples);

#endif
