/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The TUI's pages for a diff: its functions, and two listings side by side. */
#ifndef BRPERF_UI_TUI_DIFF_PAGE_H
#define BRPERF_UI_TUI_DIFF_PAGE_H

#include "ui/diff.h"
#include "ui/tui/page.h"

void open_diff(struct tui *tui, const struct comparison *comparison);
/* With the cursor on @pair, or if that is NULL on the largest change. Else tells why not. */
void open_diff_code(struct tui *tui, const struct diff *diff, struct annotator **annotators,
		    const struct diff_function *function, const struct block_pair *pair);

#endif
