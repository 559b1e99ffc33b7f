/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The overhead and branch tables, and their columns. */
#ifndef BRPERF_UI_TALLY_TABLE_H
#define BRPERF_UI_TALLY_TABLE_H

#include "ui/report.h"
#include "ui/sort-keys.h"

/* The overhead table, or with @branches the branch table, with a figure for each of @events. */
struct tally_request {
	const struct profile *profile;
	struct profile_event *const *events;
	size_t nr_events;
	bool branches;
	const struct sort_order *order;
	const struct report_options *options;
};

struct table *tally_table_new(const struct tally_request *request);

#endif
