/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives two runs the same kind of output descriptor, hides the second's, and compares them. */
#ifndef BRPERF_SOFT_EXACT_REPLAY_OUTPUT_H
#define BRPERF_SOFT_EXACT_REPLAY_OUTPUT_H

#include "util/record/stand-in.h"
#include "util/soft/exact/relay.h"

struct replay_output {
	struct stdio_original original;
	int given; /* to the run in progress; -1 for the original */
	int relay;
	int scratch; /* the second run's file */
	off_t start, ends[2]; /* of what each run wrote to a file */
	struct relay_report reports[2];
};

int replay_output_open(struct replay_output *output, int fd, struct error *err);
/* Sets output->given. If the first run's reader left, the second's does so too. */
int replay_output_begin(struct replay_output *output, bool second, struct error *err);
/* @bytes_written, to any descriptor, bounds the output where we cannot see it. */
void replay_output_end(struct replay_output *output, bool second, u64 bytes_written);
/* Only what is evident. @wrote_less tells that the second run wrote fewer bytes in all. */
bool replay_output_differs(const struct replay_output *output, bool wrote_less);
void replay_output_close(struct replay_output *output);

#endif
