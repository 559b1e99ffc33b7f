/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From diff's options to its comparison, for every renderer. */
#ifndef BRPERF_UI_DIFF_H
#define BRPERF_UI_DIFF_H

#include "ui/view.h"
#include "util/profile/diff.h"

struct diff_options {
	struct view_options view; /* without inputs */
	string_vec inputs[NR_SIDES];
	struct diff_config config;
	double percent_limit;
	double fail_above; /* in percent; negative if there is no gate */
};

/* Zeroed is empty. */
struct comparison {
	const struct diff_options *options;
	struct view views[NR_SIDES];
	struct diff diff;
	const char *names[NR_SIDES]; /* "perf.data"; "a.data and 2 more" */
};

/* @extra, which may be NULL, is as for report_load(). Close it after a failure too. */
int comparison_load(struct comparison *comparison, const struct diff_options *options,
		    const struct profile_config *extra, struct error *err);
bool comparison_fails_gate(const struct comparison *comparison);
/* Moves both sides' notes into @notes, each once. */
void comparison_take_notes(struct comparison *comparison, struct notes *notes);
/* As view_close(), but it gives EXIT_REGRESSION for a @status of 0 if the gate fails. */
int comparison_close(struct comparison *comparison, int status, struct error *err);

#define EXIT_REGRESSION 3

#endif
