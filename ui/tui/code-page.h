/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The TUI's annotation page. */
#ifndef BRPERF_UI_TUI_CODE_PAGE_H
#define BRPERF_UI_TUI_CODE_PAGE_H

#include "ui/tui/page.h"

/* One annotated function. code-page.c has its keys, and code-draw.c its looks. */
struct code_page {
	struct page page; /* it scrolls through @rows */
	struct annotation *annotation;
	struct listing listing;
	int laid_out_for; /* this many columns; 0 after a change of options */
	u32_vec rows; /* the lines on show */
	u32_vec hot; /* the lines with any heat, the hottest first */
	u32_vec trail; /* the jumps that were followed */
};

static inline struct code_page *code_page_of(struct page *page)
{
	return container_of(page, struct code_page, page);
}

static inline size_t code_page_cursor(const struct code_page *self)
{
	return self->rows.v[self->page.scroll.cursor];
}

/* The rows that the listing has. */
int code_page_height(const struct tui *tui, const struct page *page);
void code_page_draw(struct tui *tui, struct page *page);

#endif
