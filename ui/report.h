/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From report's options to its tables, for either renderer. */
#ifndef BRPERF_UI_REPORT_H
#define BRPERF_UI_REPORT_H

#include "ui/call-options.h"
#include "ui/table.h"
#include "ui/view.h"
#include "util/profile/blocks.h"

enum report_kind {
	REPORT_AUTO, /* time for our own recordings; for others, branches or else overhead */
	REPORT_TIME,
	REPORT_OVERHEAD,
	REPORT_BRANCHES,
	REPORT_BLOCKS,
	REPORT_LOOPS,
	REPORT_CALLS,
	REPORT_MIX,
};

enum grouping { GROUP_AS_RECORDED, GROUP_ALL, GROUP_NONE };

struct report_options {
	struct view_options view;
	enum report_kind kind;
	enum block_kind blocks;
	const char *sort;
	const char *fields; /* its keys must be in @sort: see sort_with_fields() */
	bool hierarchy;
	struct call_options calls;
	enum grouping grouping;
	bool show_samples, show_period;
	bool relative; /* percentages are of what --dsos and --symbols leave */
	bool hide_unresolved;
	bool sampled_cycles; /* REPORT_TIME sums the cycles of hardware stacks as they are */
	bool inlined; /* show the chains of inlined calls */
	bool all_columns; /* for a renderer that drops what does not fit */
	double percent_limit;
};

/* Zeroed is empty. */
struct report {
	struct view view;
	enum report_kind kind; /* never REPORT_AUTO */
	table_vec tables; /* one for each event or group; at least one */
};

/*
 * @extra, which may be NULL, asks for more of the profile than the tables need, and holds the
 * progress callback. Close the report after a failure too.
 *
 * To zoom to a thread, load another report with view.filter.tids set: see report_can_reload().
 */
int report_load(struct report *report, const struct report_options *options,
		const struct profile_config *extra, struct error *err);
/* False if the recording came through a pipe. */
bool report_can_reload(const struct report *report);
/* As view_close(). */
int report_close(struct report *report, int status, struct error *err);

#endif
