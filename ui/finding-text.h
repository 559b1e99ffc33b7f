/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a finding reads, in every view. All is safe for a terminal. */
#ifndef BRPERF_UI_FINDING_TEXT_H
#define BRPERF_UI_FINDING_TEXT_H

#include "util/explain/explain.h"

/* "list.c:12". False, and nothing, if there is no line. */
bool format_finding_source(struct out *out, struct source_line source);
/* "walk at list.c:12 (next inlined, list.h:4)", "0x1a2b in libz.so.1", or "the whole program". */
void format_finding_place(struct out *out, const struct finding *finding);
/* "at most 1.45x faster, without the 31.0% that is in the code concerned" */
void format_finding_gain(struct out *out, const struct finding *finding);

#endif
