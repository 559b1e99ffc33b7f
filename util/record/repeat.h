/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The runs of --repeat: gives each the same input, and notes what each took. */
#ifndef BRPERF_RECORD_REPEAT_H
#define BRPERF_RECORD_REPEAT_H

#include "util/data/facts.h"
#include "util/record/replay-input.h"
#include "util/record/request.h"
#include "util/record/signals.h"

/* Without --repeat there is one run, and nothing is replayed. */
struct repeats {
	const struct record_request *request;
	struct notes *notes;
	fact_repeat_vec runs; /* the last is in progress between repeat_begin() and repeat_end() */
	bool replays;
	struct replay_input input;
	u64 began_ns;
	int first_status;
};

/* With @replays_input false, the caller sees to that. Close it after a failure too. */
int repeats_open(struct repeats *repeats, const struct record_request *request, bool replays_input,
		 struct notes *notes, struct error *err);
/* Whether to run the command, or to run it again. */
bool repeats_go_on(const struct repeats *repeats, const struct signals *signals);
/*
 * @time is by the samples' clock. Sets stdio[0] if the input is replayed. Each call, even one that
 * fails, needs its repeat_end().
 */
int repeat_begin(struct repeats *repeats, u64 time, int stdio[3], struct error *err);
int repeat_end(struct repeats *repeats, u64 user_ns, u64 kernel_ns, int wait_status,
	       struct error *err);
void repeats_close(struct repeats *repeats);

#endif
