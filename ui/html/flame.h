/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The call tree and the timeline as parts of the page. */
#ifndef BRPERF_UI_HTML_FLAME_H
#define BRPERF_UI_HTML_FLAME_H

#include "ui/html/links.h"
#include "ui/html/page.h"
#include "util/export/flame.h"

/* The timeline needs config.timeline, and is left out where there are no samples to make it of. */
void html_add_flame(struct html_page *page, struct flame *flame, const struct listing_links *links);
/* One tree of both, in which frames are matched by their names. Weights are multiplied by @scales.
 */
void html_add_flame_diff(struct html_page *page, const struct flame flames[2],
			 const double scales[2], const char *legend,
			 const struct listing_links *links);

#endif
