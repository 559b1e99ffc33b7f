/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns a recorded block into a snippet. */
#ifndef BRPERF_BENCH_RECORDED_H
#define BRPERF_BENCH_RECORDED_H

#include "util/bench/snippet.h"
#include "util/profile/blocks.h"

/*
 * The costliest of @blocks that starts at @where, or else that holds it. @where is SYMBOL+OFFSET or
 * an address; a bare SYMBOL means anywhere in it, and NULL anywhere at all. NULL if there is none.
 */
const struct block *recorded_find_block(const struct blocks *blocks, const char *where,
					struct error *err);
int recorded_lift_block(struct snippet *snippet, const struct profile *profile,
			const struct block *block, struct error *err);

#endif
