/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The last few seconds of a running program, as recordings that a view can open. */
#ifndef BRPERF_UI_LIVE_LIVE_H
#define BRPERF_UI_LIVE_LIVE_H

#include "ui/live/recorder.h"

#define LIVE_POLL_MS 100

struct live {
	const struct live_config *config;
	struct live_state *state;
	char *folder;
	pid_t recorder;
	u64 nr_seen;
	/* The recordings stay open, so that they can be read again after the recorder moves on. */
	VEC(int) descriptors;
	string_vec paths;
	struct arena arena;
};

/* Before any thread is started. It borrows @config. */
int live_start(struct live *live, const struct live_config *config, struct error *err);
/* Moves live->paths on to the newest recordings. False if there are no new ones. */
bool live_advance(struct live *live, struct notes *notes);
/* Whether no more will come. */
bool live_is_over(const struct live *live);
/* Returns once the program is left alone. Gives -1 if the recorder had failed. */
int live_stop(struct live *live, struct error *err);

#endif
