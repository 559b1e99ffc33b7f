/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The time table: functions, or whatever the sort keys tell apart, ranked by their time. */
#ifndef BRPERF_UI_TIME_TABLE_H
#define BRPERF_UI_TIME_TABLE_H

#include "ui/report.h"
#include "ui/sort-keys.h"

/* The profile needs config.costs. Each row's item is a struct cost_group. */
struct table *time_table_new(const struct profile *profile, const struct profile_event *event,
			     const struct sort_order *order, const struct report_options *options);

#endif
