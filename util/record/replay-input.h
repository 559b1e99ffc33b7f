/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives two runs the same standard input, and leaves what the first does not read. */
#ifndef BRPERF_RECORD_REPLAY_INPUT_H
#define BRPERF_RECORD_REPLAY_INPUT_H

#include <pthread.h>

#include "util/record/terminal-input.h"

/*
 * A pipe, a socket or a terminal reaches both runs through a stand-in, in the same pieces, each
 * when the last has been read. So their reads give the same lengths too.
 */
struct replay_input {
	struct stdio_original original;
	int given; /* to the run in progress; -1 for the original */
	struct stand_in ends;
	struct terminal_input terminal;
	bool second;
	off_t first_left_at; /* in a file */

	int spool; /* each piece, after its length */
	u8 *piece;
	size_t offered; /* the piece in the stand-in, which the original still holds */
	bool reached_end, failed;
	u64 began_ns, patience_ns;

	pthread_t pump;
	int cancel; /* -1 unless the pump runs */
};

int replay_input_open(struct replay_input *input, struct error *err);
/* Sets input->given. Call replay_input_end() after a failure too. */
int replay_input_begin(struct replay_input *input, bool second, struct error *err);
int replay_input_end(struct replay_input *input, struct error *err);
void replay_input_close(struct replay_input *input);

#endif
