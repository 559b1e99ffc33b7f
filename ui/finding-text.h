/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a finding reads, in every view. All is safe for a terminal. */
#ifndef BRPERF_UI_FINDING_TEXT_H
#define BRPERF_UI_FINDING_TEXT_H

#include "util/explain/explain.h"

/* "list.c:12". False, and nothing, if there is no line. */
bool format_finding_source(struct out *out, struct source_line source);
/* "walk at list.c:12 (next inlined, list.h:4)", "0x1a2b in libz.so.1", or "the whole program". */
void format_finding_place(struct out *out, const struct finding *finding);
/* "at most 1.45x faster, as 31.0% of the time is concerned" */
void format_finding_gain(struct out *out, const struct finding *finding);
/* "memory, 31.0%: Loads wait for memory" */
void format_finding_brief(struct out *out, const struct finding *finding);

struct finding_style {
	size_t width;
	bool colour;
};

/* Appends whole lines: the first @most findings, each after a blank one, and what is unexplained.
 */
void print_explanation_text(struct out *out, const struct explanation *explanation, size_t most,
			    struct finding_style style);

#endif
