/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes and instructions of blocks, each held once however many blocks overlap there. */
#ifndef BRPERF_EXPORT_CODE_STORE_H
#define BRPERF_EXPORT_CODE_STORE_H

#include "util/profile/blocks.h"

/* The bytes under blocks that overlap. */
struct stored_bytes {
	struct binary *binary;
	u64 start, end; /* @end is past the last */
};

struct stored_instruction {
	struct place key;
	u32 length;
};

struct stored_block {
	u32 instructions; /* 0 if its code is not at hand, and then the rest is unset */
	u32 size;
	size_t bytes; /* an index into the store's */
};

struct code_store {
	VEC(struct stored_bytes) bytes;
	HASH(struct stored_instruction) instructions;
	VEC(struct stored_block) blocks; /* as in the list of blocks */
};

void code_store_build(struct code_store *store, const struct profile *profile,
		      const struct blocks *blocks);
void code_store_free(struct code_store *store);

#endif
