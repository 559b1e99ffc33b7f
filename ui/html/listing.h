/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Functions' listings as parts of the page: assembly, source and control-flow graph. */
#ifndef BRPERF_UI_HTML_LISTING_H
#define BRPERF_UI_HTML_LISTING_H

#include "ui/html/links.h"
#include "ui/html/page.h"
#include "util/profile/annotation.h"
#include "util/profile/flow.h"

/* The profile needs config.ranges and .hits. */
struct listing_writer {
	struct annotator *annotator;
	const struct flow *flow; /* NULL: no graphs */
	const struct listing_links *links;
	bool with_source;
};

/* The members of a listing that has code. */
void html_write_code(struct out *out, const struct listing_writer *writer,
		     const struct annotation *annotation);
/* One JSON object. */
void html_write_listing(struct out *out, const struct listing_writer *writer,
			const struct function *function);

/* Spreads a page's listings over parts, so that a click unpacks only a few. Zeroed is empty. */
struct listing_parts {
	struct out *current;
	u32_vec firsts;
	u32 count;
};

/* Where to write the next listing. */
struct out *listing_parts_next(struct listing_parts *parts, struct html_page *page);
void listing_parts_finish(struct listing_parts *parts, struct html_page *page);

#endif
