/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds functions that were renamed, or inlined where no debug information says so. */
#ifndef BRPERF_PROFILE_DIFF_MOVES_H
#define BRPERF_PROFILE_DIFF_MOVES_H

#include "util/profile/diff.h"

/* Once the functions have their amounts: merges them, and drops the absorbed from the list. */
void diff_merge_moved(struct diff *diff);

#endif
