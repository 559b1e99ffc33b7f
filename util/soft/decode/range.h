/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_DECODE_RANGE_H
#define BRPERF_SOFT_DECODE_RANGE_H

#include "util/soft/decode/path.h"

/*
 * Decodes the code from @start to the branch at @end, and fills in what @edge, which has only its
 * key, says of it. False if no path leads there.
 */
bool range_describe(const struct path_source *source, u64 start, u64 end, struct range_edge *edge);

#endif
