/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The loop table and its columns. */
#ifndef BRPERF_UI_LOOP_TABLE_H
#define BRPERF_UI_LOOP_TABLE_H

#include "ui/report.h"

/* Reads the report's recording, and adds a table of loops for each event with stacks. */
int load_loop_tables(struct report *report, const struct report_options *options,
		     struct profile_config *config, struct error *err);

#endif
