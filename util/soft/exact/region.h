/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What of a counted run counts: the region of interest, up to its last instruction. */
#ifndef BRPERF_SOFT_EXACT_REGION_H
#define BRPERF_SOFT_EXACT_REGION_H

#include "util/soft/exact/threads.h"

/*
 * While the control has it disabled, a thread logs and the log is dropped. The agent keeps track of
 * --function: see struct burst_plan.
 */

/* Takes what the control has to say, and stops the threads that it concerns. */
void region_obey(struct counting *counting);
/* Before a burst that begins at @pc. */
void region_prepare(struct counting *counting, struct counted_thread *thread, u64 pc);
/*
 * A thread that has stopped at @pc may never end its range. For totals, the part so far is counted
 * now, and a new range begins. A recording has whole ranges only, and is left as it is.
 */
void region_cut_range(struct counting *counting, struct counted_thread *thread, u64 pc);

#endif
