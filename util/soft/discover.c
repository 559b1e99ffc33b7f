// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/discover.h"

#include <sys/mman.h>
#include <unistd.h>

#include "util/soft/functions.h"

#define SHORT_RUN 512 /* read for the rest of a block */
#define UNKNOWN_FUNCTION 8192 /* read where nothing tells a function's end */
#define QUICK_FUNCTION 512
#define STACK_WORDS 256
#define MOST_WANTED 32768
#define MOST_DEPTH 2
#define RANKS_PER_DEPTH 3
#define SMALL_FUNCTION 256
#define SMALL_CALLER 2048

struct sweep {
	struct cache *cache;
	const struct region *region;
	u64 start, end; /* of the bytes */
	u64 reach; /* it goes on at least this far */
	u8 *bytes;
	VEC(struct x86_insn) insns;
};

static bool ends_flow(const struct x86_insn *insn)
{
	return insn->kind == X86_JMP || insn->kind == X86_JMP_INDIRECT || insn->kind == X86_RET ||
	       insn->kind == X86_UNMOVABLE;
}

static bool jumps_within(const struct sweep *sweep, const struct x86_insn *insn)
{
	return insn->kind >= X86_JCC && insn->kind <= X86_JMP && insn->target >= sweep->start &&
	       insn->target < sweep->end;
}

/* Straight through, since that also finds the cases of a switch. Data among code does no harm. */
static void decode(struct sweep *sweep)
{
	struct space *space = sweep->cache->space;
	struct x86_insn insn = { .kind = X86_JMP };
	bool between_blocks = false;

	for (u64 pc = sweep->start; pc < sweep->end; pc += insn.size) {
		const struct block *known = between_blocks || insn.kind != X86_PLAIN ?
						    cache_find(sweep->cache, pc) :
						    NULL;

		if (known && pc >= sweep->reach)
			return;
		if (known) {
			insn = (struct x86_insn){ .kind = X86_JMP, .size = known->size };
			continue;
		}
		if ((between_blocks && pc >= sweep->reach) ||
		    !x86_decode(&insn, sweep->bytes + (pc - sweep->start), sweep->end - pc, pc))
			return;
		if (between_blocks && insn.is_padding)
			continue;
		space_note_rseq(space, insn.constant);
		if (spans_overlap(&space->restartable, pc, pc + insn.size))
			insn.kind = X86_UNMOVABLE;
		if (insn.kind == X86_JCC && jumps_within(sweep, &insn))
			sweep->reach = MAX(sweep->reach, insn.target + 1);
		between_blocks = ends_flow(&insn);
		vec_push(&sweep->insns, insn);
	}
}

static void open_at(const struct sweep *sweep, u8 *opens, u64 pc, u8 how)
{
	size_t i = vec_bisect(&sweep->insns, insn, insn->pc < pc);

	if (i < sweep->insns.nr && sweep->insns.v[i].pc == pc)
		opens[i] |= how;
}

static u8 *split_into_blocks(const struct sweep *sweep, u64 wanted)
{
	const struct x86_insn *insns = sweep->insns.v;
	u8 *opens = xcalloc(sweep->insns.nr, 1);
	bool writable = sweep->region->may_change &&
			((sweep->region->prot & PROT_WRITE) || sweep->region->inode);
	bool has_switch = false;
	u64 block_start = sweep->start;

	open_at(sweep, opens, sweep->start, OPENS_BLOCK | OPENS_TARGET);
	open_at(sweep, opens, wanted, OPENS_BLOCK | OPENS_TARGET);
	vec_for_each(insn, &sweep->insns) {
		has_switch |= insn->kind == X86_JMP_INDIRECT && !insn->rip_relative;
		if (jumps_within(sweep, insn))
			open_at(sweep, opens, insn->target, OPENS_BLOCK);
	}
	for (size_t i = 1; i < sweep->insns.nr; i++) {
		const struct x86_insn *before = &insns[i - 1];

		/* What a call returns to, and what nothing else leads to. */
		if (before->kind > X86_LOOP && (!ends_flow(before) || !opens[i] || has_switch))
			opens[i] |= OPENS_TARGET;
		/* A store may change the very next instruction, so that gets a check of its own. */
		if (before->kind != X86_PLAIN || before->pc + before->size != insns[i].pc ||
		    insns[i].kind >= X86_SYSCALL || insns[i].pc - block_start >= BLOCK_LONGEST ||
		    (writable && before->stores_off_stack))
			opens[i] |= OPENS_BLOCK;
		if (opens[i])
			block_start = insns[i].pc;
	}
	return opens;
}

static size_t read_code(const struct cache *cache, u64 address, u8 *bytes, size_t size)
{
	const struct home *home = cache->home;
	ssize_t got;

	if (!home || !home_holds(home, address))
		return space_read(cache->space, address, bytes, size);
	got = pread(home->fd, bytes, MIN(size, home->end - address),
		    (off_t)(address - home->start + home->offset));
	return MAX(got, 0);
}

/* Another process that shares the cache has other code at that address. */
static bool is_private(const struct cache *cache, u64 pc)
{
	return cache->home && !home_holds(cache->home, pc);
}

static struct span function_at(struct cache *cache, struct region *region, u64 pc)
{
	bool at_home = cache->home && !is_private(cache, pc);

	return function_around(cache->space, region,
			       at_home ? &cache->home->functions : &region->functions, pc);
}

static void translate(struct cache *cache, const struct region *region, struct span span, u64 slack,
		      u64 wanted)
{
	size_t size = MIN(span.end + slack, region->end) - span.start;
	struct sweep sweep = {
		.cache = cache,
		.region = region,
		.start = span.start,
		.reach = span.end,
		.bytes = xmalloc(size),
	};

	sweep.end = span.start + read_code(cache, span.start, sweep.bytes, size);
	decode(&sweep);
	if (sweep.insns.nr) {
		u8 *opens = split_into_blocks(&sweep, wanted);

		cache_add_run(cache, sweep.insns.v, opens, sweep.insns.nr,
			      region->may_change || is_private(cache, span.start));
		free(opens);
	}
	vec_free(&sweep.insns);
	free(sweep.bytes);
}

static u32 doublings(u64 value, u64 unit)
{
	return 63 - __builtin_clzll(value / unit + 1);
}

/*
 * Each translated function spares the same miss, so the small and the near come first. Of the many
 * that a large function calls, each is the less likely to run.
 */
static void want(struct cache *cache, u64 pc, u32 depth, u32 doubt)
{
	struct region *region = space_region(cache->space, pc);
	const struct cached_function *known;
	struct span function;
	u32 rank;

	if (!region || depth > MOST_DEPTH || is_private(cache, pc))
		return;
	function = function_at(cache, region, pc);
	known = hash_find(&cache->functions, function.start);
	if (known && known->depth <= depth)
		return;
	rank = doublings(function.end - function.start,
			 depth ? SMALL_FUNCTION : 8 * SMALL_FUNCTION) +
	       depth * RANKS_PER_DEPTH + doubt;
	if (rank < CACHE_RANKS && cache->wanted[rank].nr < MOST_WANTED)
		vec_push(&cache->wanted[rank], { pc, depth });
}

/* Where a jump through memory leads now, as in a PLT. */
static u64 guess_target(const struct cache *cache, const struct block *block)
{
	const u8 *last = cache->source.v + block->source + block->last;
	struct x86_insn insn;
	u64 target = 0;

	if (block->size - block->last >= 6 &&
	    x86_decode(&insn, last, block->size - block->last, block->pc + block->last) &&
	    insn.rip_relative)
		space_read(cache->space, insn.target, &target, sizeof(target));
	return target;
}

static void want_callees(struct cache *cache, struct cached_function function, struct span span)
{
	for (u32 i = 0; i < function.nr_blocks; i++) {
		const struct block *block = &cache->blocks[function.first_block + i];
		u64 target = block->jump ? block_target(block) : 0;

		if (block->flags & BLOCK_MISSING)
			break;
		if (block->kind == X86_JMP_INDIRECT || block->kind == X86_CALL_INDIRECT)
			target = guess_target(cache, block);
		if (target && (target < span.start || target >= span.end))
			want(cache, target, function.depth + 1,
			     doublings(span.end - span.start, SMALL_CALLER));
	}
}

static struct region *code_region(struct cache *cache, u64 pc)
{
	struct region *region = space_region(cache->space, pc);

	if (!region || !(region->prot & PROT_READ) || cache->full ||
	    cache->space->translation_outdated)
		return NULL;
	if (is_private(cache, pc))
		region->translated = true;
	else
		space_rely_on(cache->space, region);
	return region;
}

static void discover_function(struct cache *cache, struct region *region, u64 pc, u32 depth)
{
	struct span span = function_at(cache, region, pc);
	bool bounded = span.end > span.start;
	struct cached_function *function = hash_find(&cache->functions, span.start);
	u32 first = cache->nr_blocks;

	if (function && function->depth <= depth)
		return;
	if (!function) {
		/* A timer sample in the midst of code without bounds says little that is new. */
		if (!bounded && cache_find(cache, pc))
			return;
		translate(cache, region, span, bounded ? X86_LONGEST_INSN : UNKNOWN_FUNCTION,
			  depth ? pc : 0);
		function = hash_get(&cache->functions, span.start);
		function->first_block = first;
		function->nr_blocks = cache->nr_blocks - first;
	}
	function->depth = depth;
	want_callees(cache, *function, span);
}

static const struct block *discover_block(struct cache *cache, struct region *region, u64 pc)
{
	const struct block *block = cache_find(cache, pc);

	if (!block) {
		translate(cache, region, (struct span){ pc, pc },
			  region->may_change ? UNKNOWN_FUNCTION : SHORT_RUN, pc);
		block = cache_find(cache, pc);
	}
	return block;
}

const struct block *discover_now(struct cache *cache, u64 pc)
{
	struct region *region = code_region(cache, pc);

	if (!region)
		return NULL;
	discover_function(cache, region, pc, 0);
	return discover_block(cache, region, pc);
}

const struct block *discover_quickly(struct cache *cache, u64 pc)
{
	struct region *region = code_region(cache, pc);
	const struct block *known = region ? cache_find(cache, pc) : NULL;
	struct span function;

	if (!region || known)
		return known;
	function = function_at(cache, region, pc);
	if (function.end - function.start <= QUICK_FUNCTION)
		return discover_now(cache, pc);
	discover_later(cache, pc);
	return discover_block(cache, region, pc);
}

void discover_later(struct cache *cache, u64 pc)
{
	want(cache, pc, 0, 0);
}

void discover_callers(struct cache *cache, u64 stack_pointer)
{
	u64 words[STACK_WORDS];
	size_t nr = space_read(cache->space, stack_pointer, words, sizeof(words)) / sizeof(*words);

	while (nr--)
		want(cache, words[nr], 0, 1);
}

bool discover_next(struct cache *cache, u32 rank_limit)
{
	for (u32 rank = 0; rank < rank_limit; rank++) {
		struct wanted_code wanted;
		struct region *region;

		if (!cache->wanted[rank].nr)
			continue;
		wanted = cache->wanted[rank].v[--cache->wanted[rank].nr];
		region = code_region(cache, wanted.pc);
		if (!region)
			return true;
		discover_function(cache, region, wanted.pc, wanted.depth);
		/* Only what is called is known to start a block. */
		if (wanted.depth)
			discover_block(cache, region, wanted.pc);
		return true;
	}
	return false;
}
