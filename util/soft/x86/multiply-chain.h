/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Work that takes a known number of cycles. */
#ifndef BRPERF_SOFT_X86_MULTIPLY_CHAIN_H
#define BRPERF_SOFT_X86_MULTIPLY_CHAIN_H

#include "util/base/types.h"

#define CHAIN_ROUNDS 500
#define CHAIN_CYCLES_PER_ROUND 60
#define CHAIN_CYCLES (CHAIN_ROUNDS * CHAIN_CYCLES_PER_ROUND)

static inline u64 read_tsc(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

/*
 * The TSC ticks that this core takes for CHAIN_CYCLES. Each multiplication waits three cycles for
 * the last, on every big core since 2008. A chain of adds would be slowed by a busy sibling thread.
 */
static inline u64 chain_ticks(void)
{
#ifdef __x86_64__
	u64 start = __builtin_ia32_rdtsc(), value = start;

	for (int round = 0; round < CHAIN_ROUNDS; round++)
		__asm__ volatile(".rept %c1\n\timul %0, %0\n\t.endr"
				 : "+r"(value)
				 : "i"(CHAIN_CYCLES_PER_ROUND / 3));
	__asm__ volatile("lfence");
	return __builtin_ia32_rdtsc() - start;
#else
	return CHAIN_CYCLES;
#endif
}

#endif
