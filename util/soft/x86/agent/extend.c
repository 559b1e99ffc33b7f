// SPDX-License-Identifier: GPL-2.0-or-later
/* Code is translated as the program comes to it, so the cache holds little that never runs. */
#include "util/soft/x86/agent/extend.h"

#include "util/soft/x86/rseq.h"
#include "util/soft/x86/translate.h"

/* How many conditional branches a run goes past. A long one spares jumps, and a short one time. */
#define BRIEF_RUN 3
#define LONG_RUN 12
#define WRITE_AHEAD 384
#define NEAREST_SHADOW 4096 /* no shorter jump leaves its mapping for one */

struct run {
	const struct code_cache *cache;
	const struct readable_span *span;
	enum flavour flavour;
	u32 branches_left;
	struct range_so_far range;
};

static const struct readable_span *span_at(const struct code_cache *cache, u64 address)
{
	return span_around(cache_part(cache, cache->shape.spans), cache->slot->nr_spans, address);
}

static void prepare(const struct code_cache *cache, enum flavour flavour)
{
	struct cache_state *state = &cache->slot->state;
	u64 *sieve = cache_part(cache, sieve_offset(cache, flavour));
	u64 no_landing = cache->code_address;

	if (!state->nr_blocks)
		memset(cache_part(cache, cache->shape.index), 0,
		       cache_index_size(cache) * sizeof(u32));
	for (u32 i = 0, nr = cache->shape.sieve_size / sizeof(*sieve); i < nr; i++)
		sieve[i] = no_landing;
	state->has_sieve[sieve_of(flavour)] = true;
}

/* For the block at hand, and for one more. */
static bool has_room(const struct code_cache *cache)
{
	const struct cache_state *state = &cache->slot->state;
	u32 most = MAX(state->used[STREAM_MAIN],
		       MAX(state->used[STREAM_SIDE], state->used[STREAM_COLD]));

	return state->nr_blocks + 2 < cache->shape.max_blocks &&
	       most + 2 * TRANSLATION_LONGEST < cache->shape.stream_size;
}

static struct cached_block *open_block(const struct run *run, u64 pc, u8 flags)
{
	const struct cache_state *state = &run->cache->slot->state;
	struct cached_block *block = cache_block(run->cache, state->nr_blocks);

	*block = (struct cached_block){ .pc = pc, .flags = flags, .flavour = run->flavour };
	if (run->flavour == COUNTING) {
		block->before = pc - run->range.start;
		block->previous = run->range.counted;
		block->flags |= run->cache->slot->plan.ignores_targets ? BLOCK_UNLOGGED : 0;
	}
	for (int stream = 0; stream < NR_STREAMS; stream++) {
		block->at[stream] = stream_start(run->cache, stream) + state->used[stream];
		__builtin_prefetch(cache_code(run->cache) + block->at[stream] + WRITE_AHEAD);
		__builtin_prefetch(cache_code(run->cache) + block->at[stream] + WRITE_AHEAD +
				   CACHE_LINE);
	}
	__builtin_prefetch((u8 *)block + WRITE_AHEAD);
	return block;
}

static void close_block(const struct code_cache *cache, struct cached_block *block,
			const struct x86_insn *insns, size_t nr_insns)
{
	struct cache_state *state = &cache->slot->state;
	struct code_emitter e;

	e.code = cache_code(cache);
	e.base = cache->code_address;
	translate_block(cache, &e, block, state->nr_blocks, insns, nr_insns);
	for (int stream = 0; stream < NR_STREAMS; stream++)
		state->used[stream] = e.at[stream] - stream_start(cache, stream);
	if (block->flavour == COUNTING)
		*cache_counter(cache, state->nr_blocks) = cache_first_count(cache,
									    state->nr_blocks);
	__atomic_store_n(&state->nr_blocks, state->nr_blocks + 1, __ATOMIC_RELEASE);
}

static void link_to(const struct code_cache *cache, const struct cached_block *from, enum exit exit,
		    const struct cached_block *to)
{
	if (to && from->links[exit])
		code_redirect(cache_code(cache), from->links[exit], to->at[STREAM_MAIN]);
}

/* The kernel knows a restartable sequence by its addresses, so a burst must end before one. */
static bool announces_sequence(const struct code_cache *cache, u64 constant)
{
	const struct rseq_section *section = (const struct rseq_section *)(uintptr_t)constant;
	const struct readable_span *code;

	if (!rseq_may_lie_at(constant) || !span_at(cache, constant) || !rseq_looks_right(section))
		return false;
	code = span_at(cache, section->abort);
	return code && code->kind != SPAN_DATA;
}

/* Code that another thread may replace is checked each time that it is logged. */
static bool is_checked(const struct run *run)
{
	return run->span->kind != SPAN_FIXED_CODE ||
	       (run->flavour == LOGGING && run->cache->slot->plan.is_racy);
}

/*
 * Translated calls and indirect branches are slow, so a timing ends at the first. That also keeps
 * it, unchecked, in the function that the thread is in. Outside --function nothing is timed.
 */
static bool must_end_before(const struct run *run, const struct x86_insn *insn)
{
	if (insn->kind >= X86_CALL && insn->kind <= X86_RET)
		return run->flavour == TIMING && !run->cache->slot->plan.has_function;
	return insn->constant && announces_sequence(run->cache, insn->constant);
}

static void see_through_anchor(const struct code_cache *cache, struct cached_block *block)
{
	bool is_far = block->jump >= NEAREST_SHADOW || block->jump <= -NEAREST_SHADOW;
	const struct readable_span *span = is_far ? span_at(cache, block_target(block)) : NULL;

	if (span)
		block->jump -= span->shift;
}

/* From a copy, as another thread may be changing it. */
static size_t read_block(const struct run *run, struct cached_block *block, struct x86_insn *insns)
{
	u8 *copy = cache_code(run->cache) + block->at[STREAM_COLD];
	const u8 *source = (const u8 *)(uintptr_t)block->pc;
	size_t size = MIN(run->span->end - block->pc, BLOCK_MOST_BYTES), nr;

	if (size == BLOCK_MOST_BYTES) {
		for (size_t at = 0; at < BLOCK_MOST_BYTES; at += 16)
			memcpy(copy + at, source + at, 16);
	} else {
		memcpy(copy, source, size);
	}
	nr = block_scan(insns, copy, size, block->pc, run->span->kind == SPAN_WRITABLE_CODE);
	for (size_t i = 0; i < nr; i++) {
		if (must_end_before(run, &insns[i])) {
			insns[i].kind = X86_UNMOVABLE;
			nr = MAX(i, 1);
		}
	}
	block_describe(block, insns, nr);
	see_through_anchor(run->cache, block);
	return nr;
}

static struct cached_block *find_target(const struct run *run, u64 pc)
{
	return cache_find_entry(run->cache, pc, run->flavour, (struct range_so_far){ .start = pc });
}

static void join_call(const struct code_cache *cache, struct cached_block *block,
		      const struct x86_insn *call, const struct cached_block *older)
{
	block->flags |= BLOCK_JOINS_CALL;
	close_block(cache, block, call, 1);
	code_redirect(cache_code(cache), block->links[EXIT_ONWARD],
		      older->at[STREAM_MAIN] + older->joint);
}

/* Tells whether the run goes on, with the block that follows. */
static bool add_block(struct run *run, u64 *pc, bool is_replacement)
{
	const struct code_cache *cache = run->cache;
	struct cached_block *block = open_block(run, *pc, is_checked(run) ? BLOCK_CHECKED : 0);
	struct x86_insn insns[BLOCK_LONGEST + 1];
	size_t nr = read_block(run, block, insns);
	bool has_successor = block_falls_through(block) || block_calls(block), goes_on;
	const struct cached_block *twin = run->flavour == COUNTING ?
						  cache_find(cache, *pc, COUNTING) :
						  NULL;
	const struct cached_block *successor = NULL;
	/* In counting code, only the block before leads to one that has a previous. */
	bool is_indexed = !is_replacement && !(twin && block->previous);

	if (twin && block_calls(block)) {
		join_call(cache, block, insns, twin);
		if (is_indexed)
			cache_add_to_index(cache, block);
		return false;
	}
	if (block->jump) {
		__builtin_prefetch((const void *)(uintptr_t)block_target(block));
		__builtin_prefetch(
			cache_index_entry(cache, index_start(block_target(block), run->flavour)));
	}
	*pc += block->size;
	if (run->flavour == COUNTING)
		run->range = cache_range(cache, cache_number_of(cache, block),
					 progress_at_exit(block, EXIT_ONWARD), *pc);
	if (has_successor && !run->range.counted)
		successor = cache_find_entry(cache, *pc, run->flavour, run->range);
	run->branches_left -= block->kind == X86_JCC;
	goes_on = has_successor && !successor && run->branches_left && *pc < run->span->end &&
		  has_room(cache) && !cache_is_function_entry(cache, *pc);
	block->flags |= has_successor && !goes_on ? BLOCK_JUMPS_ON : 0;
	close_block(cache, block, insns, nr);
	if (is_indexed)
		cache_add_to_index(cache, block);

	link_to(cache, block, EXIT_ONWARD, successor);
	if (block->links[EXIT_TAKEN])
		link_to(cache, block, EXIT_TAKEN, find_target(run, block_target(block)));
	return goes_on;
}

static struct cached_block *add_run(struct run *run, u64 pc, bool is_replacement)
{
	struct cached_block *first = cache_block(run->cache, run->cache->slot->state.nr_blocks);

	while (add_block(run, &pc, is_replacement))
		is_replacement = false;
	return first;
}

/* Without a @block, that must be the next to be added. */
static void add_relay(const struct run *run, u64 pc, const struct cached_block *block)
{
	struct cached_block *relay = open_block(run, pc,
						BLOCK_RELAY | (block ? BLOCK_JUMPS_ON : 0));

	close_block(run->cache, relay, NULL, 0);
	link_to(run->cache, relay, EXIT_ONWARD, block);
}

/* Every way in leads to the first translation, which now jumps to the newest. */
static void replace(struct run *run, struct cached_block *block)
{
	const struct cached_block *fresh = add_run(run, block->pc, true);
	struct code_emitter e = { .code = cache_code(run->cache), .here = block->at[STREAM_MAIN] };

	emit_jump(&e, CC_ALWAYS, fresh->at[STREAM_MAIN]);
	block->replacement = cache_number_of(run->cache, fresh) + 1;
}

/* Most of what a short log translates runs once, and counting code has many copies of it. */
static u32 run_length(const struct code_cache *cache, enum flavour flavour)
{
	bool is_short_log = flavour == LOGGING && cache->shape.second == TIMING;

	return is_short_log || flavour == COUNTING ? BRIEF_RUN : LONG_RUN;
}

enum leave_reason extend_cache(const struct code_cache *cache, u32 site, enum flavour flavour,
			       u32 *entry)
{
	enum exit exit = site % BIT(EXIT_BITS);
	u64 pc = cache->slot->pc;
	struct run run = {
		.cache = cache,
		.span = span_at(cache, pc),
		.flavour = flavour,
		.branches_left = run_length(cache, flavour),
	};
	struct cached_block *block;

	__builtin_prefetch((const void *)(uintptr_t)pc);
	__builtin_prefetch((const u8 *)(uintptr_t)pc + CACHE_LINE);
	if (!run.span || run.span->kind == SPAN_DATA)
		return LEAVE_UNKNOWN_CODE;
	if (flavour == COUNTING && run.span->kind != SPAN_FIXED_CODE)
		return LEAVE_CHANGING_CODE;
	if (!has_room(cache))
		return LEAVE_CACHE_FULL;
	if (!cache->slot->state.has_sieve[sieve_of(flavour)])
		prepare(cache, flavour);

	if (flavour == COUNTING)
		run.range = cache->slot->range;
	block = cache_find_entry(cache, pc, flavour, run.range);
	if (exit == EXIT_INDIRECT)
		add_relay(&run, pc, block);
	if (!block)
		block = add_run(&run, pc, false);
	else if (exit == EXIT_STALE)
		replace(&run, block);
	if (exit < NR_LINKS)
		link_to(cache, cache_block(cache, site >> EXIT_BITS), exit, block);
	*entry = block->at[STREAM_MAIN];
	return LEAVE_NOT_YET;
}
