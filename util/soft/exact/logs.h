/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the logs of counted threads: into counts, and here and there into stacks. */
#ifndef BRPERF_SOFT_EXACT_LOGS_H
#define BRPERF_SOFT_EXACT_LOGS_H

#include "util/soft/exact/threads.h"

#define LOG_WINDOW 2048 /* branches in a row that go to the predictor and the stacks */
#define FIRST_WINDOW_AFTER 64
#define LOG_PATIENCE_NS NSEC_PER_MSEC /* of a thread whose log is full */

/* If the thread has a burst, which must be over. */
void logs_harvest(struct counting *counting, struct counted_thread *thread);
/* Whether it is to stay out of counting code. */
bool logs_throughout(const struct counting *counting, const struct counted_thread *thread);
/* Whether its log fills so often that a longer one would pay. */
bool logs_want_more_room(const struct counted_thread *thread);
/* Keeps up with running threads, while a CPU is free. True if it should be called again at once. */
bool logs_attend(struct counting *counting);

#endif
