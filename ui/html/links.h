/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which functions have a listing in the page, so that rows and frames can lead to them. */
#ifndef BRPERF_UI_HTML_LINKS_H
#define BRPERF_UI_HTML_LINKS_H

#include "util/profile/annotator.h"

#define NO_LISTING (-1)

struct listing_link {
	struct place start;
	u64 end;
	int listing;
};

/* Zeroed is empty. */
struct listing_links {
	VEC(struct listing_link) list;
	size_t code_size;
	bool is_full;
};

/* Gives false if there is no room for the function's code, nor from then on for any other. */
bool links_add(struct listing_links *links, const struct function *function, int listing);
/* Call it between adding and finding. */
void links_sort(struct listing_links *links);
/* Or NO_LISTING. */
int links_find(const struct listing_links *links, struct place place);
void links_free(struct listing_links *links);

#endif
