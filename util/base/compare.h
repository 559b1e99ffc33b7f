/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ascending orders, for vec_sort(), qsort() and bsearch(). */
#ifndef BRPERF_BASE_COMPARE_H
#define BRPERF_BASE_COMPARE_H

#include <string.h>

#include "util/base/types.h"

#define DEFINE_COMPARE(type)                                           \
	static inline int compare_##type(const void *a, const void *b) \
	{                                                              \
		return COMPARE(*(const type *)a, *(const type *)b);    \
	}

DEFINE_COMPARE(u32)
DEFINE_COMPARE(u64)
DEFINE_COMPARE(double)

static inline int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

#endif
