/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_FUNCTIONS_H
#define BRPERF_SOFT_FUNCTIONS_H

#include "util/soft/space.h"

/*
 * The function around @address, by the unwind table that the process has mapped. Where there is
 * none, the span is empty and lies at @address. It only steers translation, so it may be wrong.
 * @starts, empty at first, keeps the table of @region.
 */
struct span function_around(const struct space *space, const struct region *region, u64_vec *starts,
			    u64 address);

#endif
