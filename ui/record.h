/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From record's options to the engine that serves them. Both fill in the request's defaults. */
#ifndef BRPERF_UI_RECORD_H
#define BRPERF_UI_RECORD_H

#include "util/record/request.h"

enum engine_choice { ENGINE_AUTO, ENGINE_HW, ENGINE_SOFT };

/* Gives the command's exit status, or -1. */
int record_run(struct record_request *request, enum engine_choice engine, bool quiet,
	       struct error *err);
/* Prints what --check does. Gives 1 if neither engine would work, or -1. */
int record_check(struct record_request *request, struct error *err);
/* Of a command that has run another and got @ret. It may end us by that one's signal. */
int record_exit_status(const struct record_result *result, int ret, const struct error *err);

#endif
