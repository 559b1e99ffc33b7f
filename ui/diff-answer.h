/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sentences that open a diff: the answer, and how far it can be trusted. */
#ifndef BRPERF_UI_DIFF_ANSWER_H
#define BRPERF_UI_DIFF_ANSWER_H

#include "ui/diff.h"

/* The lines are not yet safe for a terminal. Zeroed is empty. */
struct diff_answer {
	string_vec totals; /* the metric's first; then the gate's outcome, if there is a gate */
	string_vec sides;
	string_vec remarks;
	struct arena arena;
};

void diff_answer_build(struct diff_answer *answer, const struct comparison *comparison);
void diff_answer_free(struct diff_answer *answer);

/* "+1.5%". What rounds to nothing has no sign. */
void format_change(struct out *out, double fraction, unsigned int decimals);
/* "1.52 s", "3.1G", or with shares "12.50%". */
void format_amount(struct out *out, const struct diff *diff, enum metric metric, double amount);

#endif
