/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where an export goes: a file, a device or standard output. */
#ifndef BRPERF_EXPORT_DESTINATION_H
#define BRPERF_EXPORT_DESTINATION_H

#include <sys/types.h>

#include "util/base/error.h"

/* In all of these, a @path of NULL is standard output. */

/* Whether it is the file @input, or one in that --threads directory. "-" is standard input. */
bool destination_is(const char *path, const char *input);
/* "a recording" or "a binary" if it holds one, as no export should replace those; or NULL. */
const char *destination_holds(const char *path);
/*
 * A regular file is replaced whole or not at all, and gets no permission that @mode or the old
 * file lacks. A device or a FIFO is written to.
 */
int destination_write(const char *path, const void *data, size_t size, mode_t mode,
		      struct error *err);

#endif
