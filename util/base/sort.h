/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Radix sort for long arrays. */
#ifndef BRPERF_BASE_SORT_H
#define BRPERF_BASE_SORT_H

#include "util/base/vec.h"

/* An order for long arrays, which are sorted by radix: several times as fast as qsort(). */
struct keyed_order {
	u64 (*key)(const void *item, void *context);
	/* Among equal keys. If it is NULL, those keep their order. */
	int (*compare)(const void *left, const void *right, void *context);
	void *context;
};

void sort_by_key(void *items, size_t nr, size_t size, const struct keyed_order *order);

/* Doubles that are not negative have the order of their bits. */
static inline u64 descending_key(double value)
{
	u64 bits;

	memcpy(&bits, &value, sizeof(bits));
	return ~bits;
}

#define vec_sort_by_key(vec, ...) \
	sort_by_key((vec)->v, (vec)->nr, vec_item_size(vec), &(struct keyed_order){ __VA_ARGS__ })

#endif
