/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table as a part of the page. */
#ifndef BRPERF_UI_HTML_TABLE_H
#define BRPERF_UI_HTML_TABLE_H

#include "ui/html/links.h"
#include "ui/table.h"

void html_write_table(struct out *out, const char *title, const struct table *table,
		      const struct listing_links *links);

#endif
