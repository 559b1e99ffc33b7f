/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Growing arrays of any type. */
#ifndef BRPERF_BASE_VEC_H
#define BRPERF_BASE_VEC_H

#include <string.h>

#include "util/base/alloc.h"

/* A growing array. Zeroed is empty; growing moves the elements. */
#define VEC(type)               \
	struct {                \
		type *v;        \
		size_t nr, cap; \
	}

typedef VEC(const char *) string_vec;
typedef VEC(u32) u32_vec;
typedef VEC(u64) u64_vec;

/* The elements are often pointers, whose size is what is meant. */
#define vec_item_size(vec) sizeof(typeof(*(vec)->v))

#define vec_reserve(vec, wanted)                                                            \
	({                                                                                  \
		size_t wanted_ = (wanted);                                                  \
		if (unlikely(wanted_ > (vec)->cap)) {                                       \
			(vec)->cap = wanted_ + wanted_ / 2 + 4;                             \
			(vec)->v = xreallocarray((vec)->v, (vec)->cap, vec_item_size(vec)); \
		}                                                                           \
	})

/* Appends @n zeroed elements and gives the first. */
#define vec_extend(vec, n)                                                \
	({                                                                \
		size_t more_ = (n);                                       \
		vec_reserve(vec, (vec)->nr + more_ + 1);                  \
		(vec)->nr += more_;                                       \
		(typeof((vec)->v))memset((vec)->v + (vec)->nr - more_, 0, \
					 more_ * vec_item_size(vec));     \
	})

#define vec_add(vec) vec_extend(vec, 1)

#define vec_push(vec, ...)                               \
	({                                               \
		typeof(*(vec)->v) pushed_ = __VA_ARGS__; \
		vec_reserve(vec, (vec)->nr + 1);         \
		(vec)->v[(vec)->nr++] = pushed_;         \
	})

/* Opens a zeroed element at @index and gives it. */
#define vec_insert(vec, index)                                                   \
	({                                                                       \
		size_t at_ = (index);                                            \
		vec_reserve(vec, (vec)->nr + 1);                                 \
		memmove((vec)->v + at_ + 1, (vec)->v + at_,                      \
			((vec)->nr++ - at_) * vec_item_size(vec));               \
		(typeof((vec)->v))memset((vec)->v + at_, 0, vec_item_size(vec)); \
	})

#define vec_remove(vec, index)                                     \
	({                                                         \
		size_t at_ = (index);                              \
		memmove((vec)->v + at_, (vec)->v + at_ + 1,        \
			(--(vec)->nr - at_) * vec_item_size(vec)); \
	})

#define vec_last(vec) (&(vec)->v[(vec)->nr - 1])

#define vec_sort(vec, compare)                                                   \
	({                                                                       \
		if ((vec)->nr > 1)                                               \
			qsort((vec)->v, (vec)->nr, vec_item_size(vec), compare); \
	})

/* How many leading elements, each seen as the pointer @item, satisfy @before. By bisection. */
#define vec_bisect(vec, item, before)                              \
	({                                                         \
		size_t low_ = 0, high_ = (vec)->nr;                \
		while (low_ < high_) {                             \
			size_t mid_ = low_ + (high_ - low_) / 2;   \
			typeof(*(vec)->v) *item = &(vec)->v[mid_]; \
			if (before)                                \
				low_ = mid_ + 1;                   \
			else                                       \
				high_ = mid_;                      \
		}                                                  \
		low_;                                              \
	})

/* Declares @item as a pointer to each element in turn. Serves HASH() too. */
#define vec_for_each(item, vec) \
	for (typeof(*(vec)->v) *item = (vec)->v; item && item < (vec)->v + (vec)->nr; item++)

#define vec_free(vec)                           \
	({                                      \
		free((void *)(vec)->v);         \
		memset(vec, 0, sizeof(*(vec))); \
	})

#endif
