/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The width of text on a terminal. */
#ifndef BRPERF_BASE_COLUMNS_H
#define BRPERF_BASE_COLUMNS_H

#include <stddef.h>

/* The columns that UTF-8 text takes on a terminal. */
size_t text_columns(const char *text, size_t len);

#endif
