// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/html/links.h"

/* About 200,000 instructions, which take 4 MB of the page. */
#define MOST_CODE (800 << 10)

bool links_add(struct listing_links *links, const struct function *function, int listing)
{
	u64 size = function->end - function->start;

	links->is_full |= links->list.nr && links->code_size + size > MOST_CODE;
	if (links->is_full)
		return false;
	links->code_size += size;
	vec_push(&links->list, { { function->binary, function->start }, function->end, listing });
	return true;
}

/* Any order will do, and that of the pointers is the quickest. */
static int compare_places(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return COMPARE((uintptr_t)a->binary, (uintptr_t)b->binary) ?:
								     COMPARE(a->address, b->address);
}

void links_sort(struct listing_links *links)
{
	vec_sort(&links->list, compare_places);
}

int links_find(const struct listing_links *links, struct place place)
{
	size_t upto = vec_bisect(&links->list, link, compare_places(&link->start, &place) <= 0);
	const struct listing_link *link = upto ? &links->list.v[upto - 1] : NULL;

	if (!link || link->start.binary != place.binary || place.address >= link->end)
		return NO_LISTING;
	return link->listing;
}

void links_free(struct listing_links *links)
{
	vec_free(&links->list);
}
