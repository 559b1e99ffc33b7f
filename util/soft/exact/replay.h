/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives two runs of a command the same standard input and the same kinds of output. */
#ifndef BRPERF_SOFT_EXACT_REPLAY_H
#define BRPERF_SOFT_EXACT_REPLAY_H

#include "util/record/replay-input.h"
#include "util/soft/exact/replay-output.h"

struct replay {
	struct replay_input input;
	struct replay_output outputs[2];
	size_t nr_outputs; /* 1 if standard output and error are the same file */
	bool second;
};

/* @stdout_fd is ours that the command has as its standard output. Close it after a failure too. */
int replay_open(struct replay *replay, int stdout_fd, struct error *err);
/* Sets @stdio for workload_prepare(). Each call, even one that fails, needs its replay_end(). */
int replay_begin(struct replay *replay, int stdio[3], struct error *err);
/* @bytes_written is the run's, to any descriptor. */
int replay_end(struct replay *replay, u64 bytes_written, struct error *err);
/* Only what is evident. @wrote_less tells that the second run wrote fewer bytes in all. */
bool replay_outputs_differ(const struct replay *replay, bool wrote_less);
/* Whether a reader of the first run's output closed its end. */
bool replay_reader_left(const struct replay *replay);
void replay_close(struct replay *replay);

#endif
