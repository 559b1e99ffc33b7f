/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_DISCOVER_H
#define BRPERF_SOFT_DISCOVER_H

#include "util/soft/cache.h"

/* Decides what to translate: whole functions, and ahead of need those that they call. */

/* The block that starts at @pc, translated now if need be. NULL if it cannot be. */
const struct block *discover_now(struct cache *cache, u64 pc);
/* The same while a thread waits: of a large function, only what follows @pc. */
const struct block *discover_quickly(struct cache *cache, u64 pc);
/* The program has been at @pc, or probably will be. */
void discover_later(struct cache *cache, u64 pc);
/* The same for the return addresses on a stack. */
void discover_callers(struct cache *cache, u64 stack_pointer);
/* Translates one function that is wanted at a rank below @rank_limit. False if there is none. */
bool discover_next(struct cache *cache, u32 rank_limit);

#endif
