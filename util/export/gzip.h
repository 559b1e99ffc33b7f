/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compresses a buffer in gzip's format. */
#ifndef BRPERF_EXPORT_GZIP_H
#define BRPERF_EXPORT_GZIP_H

#include "util/base/out.h"

/* Appends to @out. */
void gzip_append(struct out *out, const void *data, size_t size);

#endif
