// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sieve.h"

#include <string.h>

#define HEAD 0 /* as the predecessor of a landing: the bucket itself */

static u64 *buckets(const struct sieve *sieve, enum flavour flavour)
{
	return (u64 *)(sieve->memory + (sieve->translator->sieves - sieve->code_address)) +
	       (size_t)flavour * SIEVE_BUCKETS;
}

void sieve_clear(struct sieve *sieve)
{
	sieve_free(sieve);
	sieve->heads = xcalloc(SIEVE_BUCKETS, sizeof(*sieve->heads));
	for (int flavour = first_flavour(sieve->translator); flavour < NR_FLAVOURS; flavour++) {
		u64 *bucket = buckets(sieve, flavour);

		bucket[0] = sieve->code_address;
		for (u32 filled = 1; filled < SIEVE_BUCKETS; filled *= 2)
			memcpy(bucket + filled, bucket, filled * sizeof(*bucket));
	}
}

void sieve_free(struct sieve *sieve)
{
	free(sieve->heads);
	sieve->heads = NULL;
	vec_free(&sieve->next);
}

static u32 *successor(const struct sieve *sieve, u32 bucket, u32 landing)
{
	return landing == HEAD ? &sieve->heads[bucket] : &sieve->next.v[landing - 1];
}

static void connect(struct sieve *sieve, u32 bucket, u32 from, u32 to)
{
	*successor(sieve, bucket, from) = to;
	for (int flavour = first_flavour(sieve->translator); flavour < NR_FLAVOURS; flavour++) {
		u32 code = to ? sieve->blocks[to - 1].at[flavour] : 0;

		if (from == HEAD)
			__atomic_store_n(&buckets(sieve, flavour)[bucket],
					 sieve->code_address + code, __ATOMIC_RELEASE);
		else
			code_redirect(sieve->memory,
				      block_landing_link(&sieve->blocks[from - 1], flavour), code);
	}
}

static void insert_after(struct sieve *sieve, u32 bucket, u32 before, u32 landing)
{
	connect(sieve, bucket, landing, *successor(sieve, bucket, before));
	connect(sieve, bucket, before, landing);
}

void sieve_add(struct sieve *sieve, u32 block, bool in_front)
{
	u32 bucket = sieve->blocks[block].pc % SIEVE_BUCKETS;

	while (sieve->next.nr <= block)
		vec_push(&sieve->next, 0);
	insert_after(sieve, bucket, in_front ? HEAD : sieve->heads[bucket], block + 1);
}

/* A thread that is in the chain meanwhile may walk a part of it twice, or miss. */
bool sieve_promote(struct sieve *sieve, u64 pc)
{
	u32 bucket = pc % SIEVE_BUCKETS, before = HEAD, landing = sieve->heads[bucket];

	while (landing && sieve->blocks[landing - 1].pc != pc) {
		before = landing;
		landing = *successor(sieve, bucket, landing);
	}
	if (landing && before != HEAD) {
		connect(sieve, bucket, before, *successor(sieve, bucket, landing));
		insert_after(sieve, bucket, HEAD, landing);
	}
	return landing;
}
