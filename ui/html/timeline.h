/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each thread ran in each slice of time, as a part of the page. */
#ifndef BRPERF_UI_HTML_TIMELINE_H
#define BRPERF_UI_HTML_TIMELINE_H

#include "ui/html/page.h"
#include "util/export/flame.h"

/* @nodes has the page's node for each of the flame's. */
void html_add_timeline(struct html_page *page, struct flame *flame, const u32 *nodes);

#endif
