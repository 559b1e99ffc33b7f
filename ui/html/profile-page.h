/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The page of `export --format html`. */
#ifndef BRPERF_UI_HTML_PROFILE_PAGE_H
#define BRPERF_UI_HTML_PROFILE_PAGE_H

#include "ui/view.h"
#include "util/profile/annotator.h"

struct page_options {
	struct annotator_config annotator;
	bool without_source;
	bool without_inlined; /* in the flame graph */
};

/* Reads the opened @view, and appends the whole file to @out. */
int html_write_profile(struct view *view, const struct page_options *options, struct out *out,
		       struct error *err);

#endif
