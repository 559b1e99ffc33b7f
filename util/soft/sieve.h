/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_SIEVE_H
#define BRPERF_SOFT_SIEVE_H

#include "util/base/vec.h"
#include "util/soft/translate.h"

/* Keeps the chains of landings that layout.h describes. Threads may be walking them. */
struct sieve {
	u8 *memory; /* the recorder's view of the cache */
	u64 code_address; /* the program's */
	const struct translator *translator;
	const struct block *blocks;
	u32 *heads; /* for each bucket, 1 + the block of its first landing */
	u32_vec next; /* the same for each block */
};

/* Makes every chain empty. */
void sieve_clear(struct sieve *sieve);
void sieve_free(struct sieve *sieve);

/* Most landings are never needed, and go behind the first of their chain. */
void sieve_add(struct sieve *sieve, u32 block, bool in_front);
/* Moves the landing for @pc to the front of its chain. False if there is none. */
bool sieve_promote(struct sieve *sieve, u64 pc);

#endif
