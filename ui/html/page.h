/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One self-contained HTML file: the script and style of ui/html/web, with their data. */
#ifndef BRPERF_UI_HTML_PAGE_H
#define BRPERF_UI_HTML_PAGE_H

#include "util/base/out.h"
#include "util/base/vec.h"

struct page_part {
	char *name;
	struct out json, packed;
};

/* Zeroed is empty. */
struct html_page {
	VEC(struct page_part *) parts;
};

/* Where to write the JSON of a new part. web/types.d.ts says what each holds. */
struct out *html_page_add_part(struct html_page *page, const char *fmt, ...) PRINTF_LIKE(2, 3);
/* Appends the whole file to @out, and frees the page. */
void html_page_finish(struct html_page *page, struct out *out);

#endif
