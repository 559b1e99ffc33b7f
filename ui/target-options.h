/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that say whom to watch and when, for every command that opens events. */
#ifndef BRPERF_UI_TARGET_OPTIONS_H
#define BRPERF_UI_TARGET_OPTIONS_H

#include "util/base/options.h"
#include "util/record/request.h"

option_parser target_parse_events, target_parse_tasks, target_parse_cpus, region_parse_delay;

/* clang-format off */
#define REGION_OPTIONS(request)									\
	OPT_STRING(0, "function", &(request)->function, "name",					\
		   "only inside this function and what it calls"),				\
	OPT_CALLBACK('D', "delay", (request)->control, "ms",					\
		     "start after this long; -1 waits for --control", region_parse_delay),	\
	OPT_STRING(0, "control", &(request)->control->channel, "fifo:ctl[,ack]|fd:ctl[,ack]",	\
		   "take 'enable' and 'disable' from there")
/* clang-format on */

/* Exits with a usage error if the request's options contradict each other. */
void target_check(const struct record_request *request);
/* Unless it is @quiet, each switch is reported on standard error. */
int region_open(struct control *control, bool quiet, struct error *err);
/* What the options have allocated or opened. */
void target_free(struct record_request *request);

#endif
