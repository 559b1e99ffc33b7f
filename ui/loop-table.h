/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The loop table and its columns. */
#ifndef BRPERF_UI_LOOP_TABLE_H
#define BRPERF_UI_LOOP_TABLE_H

#include "ui/report.h"
#include "util/profile/loops.h"

/* For an event that passes event_need_ranges(). @log has its stacks. */
struct table *loop_table_new(const struct profile *profile, const struct profile_event *event,
			     const struct stack_log *log, const struct report_options *options);
/* Reads the report's recording, and adds a table of loops for each event with stacks. */
int load_loop_tables(struct report *report, const struct report_options *options,
		     struct profile_config *config, struct error *err);

#endif
