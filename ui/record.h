/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From record's options to the engine that serves them. */
#ifndef BRPERF_UI_RECORD_H
#define BRPERF_UI_RECORD_H

#include "util/record/request.h"

enum engine_choice { ENGINE_AUTO, ENGINE_HW, ENGINE_SOFT };

/* For OPT_CHOICE. */
extern const char *const engine_choice_names[];

/* Fills in the request's defaults. Gives the command's exit status, or -1. */
int record_run(struct record_request *request, enum engine_choice engine, bool quiet,
	       struct error *err);
/* For a request without a command. What it would have printed fills the empty @notes. */
int record_silently(const struct record_request *given, enum engine_choice engine,
		    struct notes *notes, struct error *err);
/* Whether some engine would give branch stacks with cycles. */
bool record_would_time_blocks(const struct record_request *given);
/* Prints what --check does. Gives 1 if neither engine would work, or -1. */
int record_check(struct record_request *request, struct error *err);
/* Of a command that has run another and got @ret. It may end us by that one's signal. */
int record_exit_status(const struct record_result *result, int ret, const struct error *err);

#endif
