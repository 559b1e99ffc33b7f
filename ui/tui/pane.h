/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The detail pane, on the block under the cursor. */
#ifndef BRPERF_UI_TUI_PANE_H
#define BRPERF_UI_TUI_PANE_H

#include "ui/tui/page.h"

/* The rows that the detail pane takes, if the page has blocks; 0 if it is hidden or has no room. */
int pane_height(const struct tui *tui);
/* Draws it above the status line, for the block under the page's cursor. */
void pane_draw(struct tui *tui, struct page *page, bool with_code);

/* All that the pane has, and what it has no room for. */
void describe_block(struct text *text, struct annotator *annotator,
		    const struct block_detail *detail, int width);
/* Adds " 61.2%  main+0x45" for each of the first @nr targets. */
void describe_targets(struct text *text, const struct block_detail *detail, size_t nr);

#endif
