/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of Children and Self, with a call graph below each row. */
#ifndef BRPERF_UI_CALL_TABLE_H
#define BRPERF_UI_CALL_TABLE_H

#include "ui/report.h"

/* Whether these options, with REPORT_AUTO or REPORT_OVERHEAD, mean this table. */
bool wants_call_tables(const struct header *header, const struct report_options *options);
/* Reads the profile, and adds a table for each event with call stacks. */
int load_call_tables(struct report *report, const struct report_options *options,
		     struct profile_config *config, struct error *err);

#endif
