/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_EXACT_REPLAY_H
#define BRPERF_SOFT_EXACT_REPLAY_H

#include <pthread.h>

#include "util/base/error.h"

/* Gives two runs of a command the same standard input. */
struct replay {
	s64 start; /* where a seekable input stood, or -1 */
	int spool; /* what the first run was given of any other input, or -1 */
	int from, to, cancel;
	bool pumping, keeps, failed;
	pthread_t pump;
};

int replay_open(struct replay *replay, struct error *err);
/* Sets @input to the descriptor for the next run, which the caller closes, or to -1 for our own. */
int replay_begin(struct replay *replay, int *input, struct error *err);
int replay_end(struct replay *replay, struct error *err);
void replay_close(struct replay *replay);

#endif
