/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorts long arrays by binary and address. */
#ifndef BRPERF_PROFILE_PLACE_SORT_H
#define BRPERF_PROFILE_PLACE_SORT_H

#include "util/profile/profile.h"

/* In place_order(), and at one place by @compare, which may be NULL. */
void sort_by_place(void *items, size_t nr, size_t size, struct place (*place_of)(const void *item),
		   int (*compare)(const void *left, const void *right));
/* For items that begin with their place. */
struct place leading_place(const void *item);

#define vec_sort_by_place(vec, place_of, compare) \
	sort_by_place((vec)->v, (vec)->nr, vec_item_size(vec), place_of, compare)

#endif
