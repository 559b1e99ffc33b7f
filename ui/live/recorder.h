/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The process that records for `top`: one short, whole recording after another. */
#ifndef BRPERF_UI_LIVE_RECORDER_H
#define BRPERF_UI_LIVE_RECORDER_H

#include "ui/record.h"

struct live_config {
	struct record_request request;
	enum engine_choice engine;
	unsigned int slice_ms; /* the length of each recording */
	unsigned int nr_slices; /* that are shown together */
	bool owns_terminal; /* so a command must not use it */
};

/* Shared with the viewer. Each text is whole by the time that the field after it is set. */
struct live_state {
	char notes[4096]; /* of the first recording, each with its newline */
	_Atomic u64 nr_finished;
	struct error failure; /* "" if the target has merely ended */
	_Atomic bool has_ended;
	_Atomic bool should_end;
};

/* The caller frees it. */
char *live_slice_path(const char *folder, u64 number);
/* With their folder. */
void live_remove_slices(const char *folder, u64 nr_finished, unsigned int nr_shown);
/*
 * For a new child of @viewer. It keeps the last recordings in @folder, and removes that when it is
 * sent SIGTERM with state->should_end set, or when the viewer dies.
 */
_Noreturn void live_record(const struct live_config *config, struct live_state *state,
			   const char *folder, pid_t viewer);

#endif
