/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's old and new listing, lined up, as parts of the page. */
#ifndef BRPERF_UI_HTML_DIFF_LISTING_H
#define BRPERF_UI_HTML_DIFF_LISTING_H

#include "ui/diff.h"
#include "ui/html/links.h"
#include "ui/html/page.h"

/* Where the function has code of its own on that side; without a binary if it has none. */
struct place diff_own_place(const struct diff_function *function, enum side side);
/* Those of the functions that changed most, as far as there is room. Fills and sorts @links. */
void html_add_diff_listings(struct html_page *page, const struct comparison *comparison,
			    struct listing_links *links);

#endif
