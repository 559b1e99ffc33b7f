/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process's anchors: reads them, holds their cost down, and takes them out. */
#ifndef BRPERF_SOFT_ANCHOR_ANCHORING_H
#define BRPERF_SOFT_ANCHOR_ANCHORING_H

#include "util/soft/anchor/rules.h"
#include "util/soft/anchor/shadow.h"
#include "util/soft/estimate/bursts.h"

struct wanted_shadow {
	u64 address; /* in its text */
	double since_ns; /* of the process's user time */
	bool was_tried;
};

/* Of one process. Zeroed is empty. */
struct anchoring {
	VEC(struct counted_shadow *) shadows;
	VEC(struct wanted_shadow) wanted;
	double read_at_ns; /* of its user time */
};

/* The process, as each of these needs it. */
struct anchored_process {
	struct anchoring *anchoring;
	struct anchor_rules *rules;
	struct bursts *bursts;
	struct code_map *map;
	u32 number;
	double user_ns, cycles_per_ns;
	double share; /* of its time, that anchors may cost */
	bool is_threaded;
	bool may_have_anchors;
};

/* Takes over the shadows that it has from its parent or from an earlier recorder. */
void anchoring_adopt(struct anchored_process process);
/* At a stop: maps a shadow if one is due. */
enum skip anchoring_at_stop(struct anchored_process process, struct tracee *tracee,
			    const struct registers *registers);
/* Every few milliseconds. Withdraws those that cost too much, or that are no longer safe. */
void anchoring_read(struct anchored_process process);
bool anchoring_holds(const struct anchoring *anchoring, u64 pc);
/* Where a timer sample at @pc, in a shadow, belongs in the program; or 0 if it is our time. */
u64 anchoring_native_pc(const struct anchoring *anchoring, u64 pc);

void anchoring_withdraw(struct anchored_process process);
/* After that, when no thread can be in a stub any more. */
enum skip anchoring_unmap(struct anchoring *anchoring, struct tracee *tracee);
void anchoring_free(struct anchoring *anchoring);

#endif
