/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The TUI's table page. */
#ifndef BRPERF_UI_TUI_TABLE_PAGE_H
#define BRPERF_UI_TUI_TABLE_PAGE_H

#include "ui/report.h"
#include "ui/tui/page.h"
#include "util/profile/loops.h"

#define NOT_SORTED SIZE_MAX

/* What a page below the report's shows: a table about one function. */
struct table_part {
	struct table *table; /* the page's own; NULL on the report's page */
	const char *title;
	bool with_pane;
};

/* A report's tables, or a part. table-page.c has its keys, and table-draw.c its looks. */
struct table_page {
	struct page page; /* it scrolls through @rows */
	struct table_part part;
	struct report *report; /* NULL for a part */
	const struct report_options *given; /* by the user; NULL below an annotation */
	enum report_kind given_kind; /* the one that given->sort is for */
	size_t shown; /* of report->tables */
	u32_vec rows; /* of the table: those that the filter and the zoom leave */
	u32_vec widths; /* by column: the widest cell seen so far */

	struct loops *loops; /* of the table's event, once a function's page has needed them */

	size_t sort_column;
	bool reversed;
	char filter[PROMPT_SIZE];
	struct binary *binary; /* zoomed to; or NULL */
	char tid[16]; /* likewise; or "" */
	const char *status; /* for the title; may be NULL */
};

static inline struct table_page *table_page_of(struct page *page)
{
	return container_of(page, struct table_page, page);
}

static inline struct table *table_page_table(const struct table_page *self)
{
	return self->part.table ?: self->report->tables.v[self->shown];
}

const char *report_kind_title(enum report_kind kind);
void table_page_draw(struct tui *tui, struct page *page);

extern const struct page_ops table_page_ops;

/* For a page that extends it. */
void table_page_init(struct tui *tui, struct table_page *self, struct report *report,
		     const struct report_options *options);
/* Reads the inputs again, for another kind of table or another thread ("" for all). */
int table_page_reload(struct tui *tui, struct table_page *self, enum report_kind kind,
		      const char *tid, const struct profile_config *config, struct error *err);

/* The page may load other reports into @report, which the caller closes. */
void open_tables(struct tui *tui, struct report *report, const struct report_options *options);
/* The source view, with the cursor on the line of @address, which may be AT_HOTTEST. */
int open_source(struct tui *tui, struct annotator *annotator, const struct function *function,
		u64 address, struct error *err);

#endif
