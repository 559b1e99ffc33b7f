/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Draws the distribution of a block's cycles. */
#ifndef BRPERF_UI_TUI_HISTOGRAM_H
#define BRPERF_UI_TUI_HISTOGRAM_H

#include "ui/tui/text.h"
#include "util/profile/annotation-detail.h"

/* Both need a histogram that is not empty. */

/*
 * Adds @height rows of bars and one of labels. The cycles are on a logarithmic axis if they do not
 * fit a linear one, and heights go by the square root, so that a rare, slow peak shows too.
 */
void histogram_draw(struct text *text, const struct block_detail *detail, int width, int height);
/* Adds a row for each power of two: its share of the passes, and of the time. */
void histogram_tabulate(struct text *text, const struct block_detail *detail);

#endif
