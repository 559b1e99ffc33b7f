/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_CACHE_H
#define BRPERF_SOFT_CACHE_H

#include "util/soft/registers.h"
#include "util/soft/sieve.h"
#include "util/soft/space.h"

/* Translated code. Threads may run in it while it grows. */

/* The code that all processes have alike, where several share a cache. */
struct home {
	u64 start, end, offset;
	int fd; /* of its file, which is read instead of a process that might have changed it */
	u64_vec functions;
};

static inline bool home_holds(const struct home *home, u64 pc)
{
	return pc >= home->start && pc < home->end;
}

/* An address at which a block starts, or is wanted. */
struct leader {
	u64 key;
	u32 block;
	u32 waiting; /* 1 + the first of the links to redirect once it is translated */
};

struct waiting_link {
	u32 at, next;
	enum flavour flavour;
};

/* Functions are translated ahead of need, in the order of a rank that discover.c gives them. */
#define CACHE_RANKS 16

struct wanted_code {
	u64 pc : 56;
	u64 depth : 8; /* calls away from where the program has been */
};

struct cached_function {
	u64 key;
	u32 first_block, nr_blocks;
	u32 depth;
};

struct cache {
	struct space *space; /* of the process that it is lent to */
	struct home *home; /* NULL if there is only that one */
	u8 *memory; /* the recorder's view */
	u64 code_address; /* the program's */
	struct translator translator;
	struct emitter emitter;
	struct sieve sieve;
	struct block *blocks;
	u32 nr_blocks, nr_stale;
	u32 generation; /* grows when block numbers lose their meaning */
	bool full;
	VEC(u8) source;
	HASH(struct leader) leaders;
	VEC(struct waiting_link) waiting;
	HASH(struct cached_function) functions;
	VEC(struct wanted_code) wanted[CACHE_RANKS];
	u32 faulted_in[NR_STREAMS];
	bool sieves_faulted_in;
};

struct cache_config {
	struct space *space;
	struct home *home;
	struct mapped_file file; /* only borrowed */
	struct slot_shape shape;
	bool counts;
};

/* NULL if the file cannot be mapped. */
struct cache *cache_new(const struct cache_config *config);
void cache_free(struct cache *cache);
/* Forgets every block. No thread may be in one. */
void cache_flush(struct cache *cache);

/* The block that starts at @pc, if there is one. */
const struct block *cache_find(const struct cache *cache, u64 pc);

/* Adds blocks that lie one after the other in @insns; @opens[i] is where a block must start. */
#define OPENS_BLOCK 1
#define OPENS_TARGET 2 /* and an indirect branch may well lead there */
void cache_add_run(struct cache *cache, const struct x86_insn *insns, const u8 *opens, size_t nr,
		   bool checked);
/* Lets indirect branches reach a block, and before others that share its bucket. */
void cache_publish(struct cache *cache, const struct block *block);
/* Block @number has found its source changed: drops it, and those translated with it. */
void cache_retire(struct cache *cache, u32 number);
/* Spares the program the page faults of new code, which would spoil the timing of a burst. */
void cache_fault_in(struct cache *cache);

static inline bool cache_holds(const struct cache *cache, u64 address)
{
	return address - cache->code_address < CODE_SIZE;
}

#endif
