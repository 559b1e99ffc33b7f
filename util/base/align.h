/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lines up two sequences, as diff(1) does. */
#ifndef BRPERF_BASE_ALIGN_H
#define BRPERF_BASE_ALIGN_H

#include "util/base/vec.h"

#define NO_COUNTERPART UINT32_MAX

/* An index into each sequence; one of them may be NO_COUNTERPART. */
struct aligned {
	u32 index[2];
};

typedef VEC(struct aligned) aligned_vec;

/* Appends all items of both in order, with as many equal ones side by side as can be. */
void align_sequences(const u64_vec sequences[2], aligned_vec *rows);

#endif
