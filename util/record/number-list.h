/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorted sets of CPUs, process ids or bits. */
#ifndef BRPERF_RECORD_NUMBER_LIST_H
#define BRPERF_RECORD_NUMBER_LIST_H

#include "util/base/error.h"
#include "util/base/vec.h"

/* Adds the numbers of a list such as "0-3,8", each from 0 to @max, and sorts without repeats. */
int number_list_parse(const char *text, u32 max, u32_vec *numbers, struct error *err);
bool number_list_has(const u32_vec *numbers, u32 number);

#endif
