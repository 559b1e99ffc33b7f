// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/cache.h"

#include <sys/mman.h>
#include <sys/uio.h>

#define PAGE 4096
#define FAULT_AHEAD (8 * PAGE)
#define ADVICE_POPULATE_WRITE 23 /* since Linux 5.14 */
#define MOST_BLOCKS_IN_BOTH_FLAVOURS 560000 /* some 135 MB */

typedef VEC(struct link) link_vec;

static void start_streams(struct cache *cache)
{
	for (int stream = 0; stream < NR_STREAMS; stream++) {
		cache->emitter.at[stream] = STREAM_START(stream);
		cache->faulted_in[stream] = STREAM_START(stream);
	}
	sieve_clear(&cache->sieve);
	cache->sieves_faulted_in = false;
}

struct cache *cache_new(const struct cache_config *config)
{
	u8 *memory = mmap(NULL, CACHE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, config->file.fd,
			  GUARD_SIZE);
	struct cache *cache;

	if (memory == MAP_FAILED)
		return NULL;
	cache = xmalloc(sizeof(*cache));
	*cache = (struct cache){
		.space = config->space,
		.memory = memory,
		.code_address = config->file.address,
		.home = config->home,
		.emitter = { .code = memory, .base = config->file.address },
		.blocks = (struct block *)(memory + BLOCKS_START),
	};
	cache->translator = (struct translator){
		.routines = emit_routines(&cache->emitter),
		.sieves = ALIGN_UP(config->file.address + CODE_SIZE, (u64)SIEVE_SIZE),
		.targets_start = config->shape.targets_start,
		.counts = config->counts,
	};
	cache->sieve = (struct sieve){ .memory = memory,
				       .code_address = config->file.address,
				       .translator = &cache->translator,
				       .blocks = cache->blocks };
	start_streams(cache);
	return cache;
}

static void free_tables(struct cache *cache)
{
	vec_free(&cache->source);
	hash_free(&cache->leaders);
	vec_free(&cache->waiting);
	hash_free(&cache->functions);
	sieve_free(&cache->sieve);
	for (int rank = 0; rank < CACHE_RANKS; rank++)
		vec_free(&cache->wanted[rank]);
}

void cache_free(struct cache *cache)
{
	if (!cache)
		return;
	munmap(cache->memory, CACHE_SIZE);
	free_tables(cache);
	free(cache);
}

void cache_flush(struct cache *cache)
{
	madvise(cache->memory + ROUTINES_SIZE, CACHE_SIZE - ROUTINES_SIZE, MADV_REMOVE);
	free_tables(cache);
	start_streams(cache);
	cache->nr_blocks = 0;
	cache->nr_stale = 0;
	cache->full = false;
	cache->generation++;
	cache->space->translation_outdated = false;
}

static bool is_usable(const struct block *block)
{
	return !(block->flags & (BLOCK_MISSING | BLOCK_STALE));
}

const struct block *cache_find(const struct cache *cache, u64 pc)
{
	const struct leader *leader = hash_find(&cache->leaders, pc);

	return leader && is_usable(&cache->blocks[leader->block]) ? &cache->blocks[leader->block] :
								    NULL;
}

static enum flavour flavour_at(u32 offset)
{
	enum stream stream = (offset - ROUTINES_SIZE) / STREAM_SIZE;

	return stream == STREAM_COUNT || stream == STREAM_COUNT_SIDE ? COUNT : LOG;
}

static void wait_for(struct cache *cache, struct leader *leader, u32 rel32_at)
{
	vec_push(&cache->waiting,
		 { .at = rel32_at, .next = leader->waiting, .flavour = flavour_at(rel32_at) });
	leader->waiting = cache->waiting.nr;
}

static struct block *new_block(struct cache *cache, u64 pc, u16 flags)
{
	struct block *block = &cache->blocks[cache->nr_blocks++];

	*block = (struct block){ .pc = pc, .flags = flags, .source = cache->source.nr };
	return block;
}

static void resolve(struct cache *cache, const struct link *link)
{
	struct leader *leader = hash_find(&cache->leaders, link->target);
	const struct block *block;

	if (!leader) {
		leader = hash_get(&cache->leaders, link->target);
		leader->block = cache->nr_blocks;
		translate_block(&cache->translator, &cache->emitter,
				new_block(cache, link->target, BLOCK_MISSING), leader->block, NULL);
	}
	block = &cache->blocks[leader->block];
	code_redirect(cache->memory, link->at, block_entry(block, flavour_at(link->at)));
	if (!is_usable(block))
		wait_for(cache, leader, link->at);
}

static void redirect_waiting(struct cache *cache, const struct block *block)
{
	struct leader *leader = hash_get(&cache->leaders, block->pc);

	for (u32 next = leader->waiting; next; next = cache->waiting.v[next - 1].next) {
		const struct waiting_link *link = &cache->waiting.v[next - 1];

		code_redirect(cache->memory, link->at, block_entry(block, link->flavour));
	}
	leader->waiting = 0;
}

/* For one more block, and for a stand-in at the end of each link. */
static bool has_room(const struct cache *cache, size_t nr_links)
{
	size_t stand_ins = nr_links + MAX_LINKS_PER_BLOCK;

	for (int stream = 0; stream < NR_STREAMS; stream++) {
		if (cache->emitter.at[stream] + TRANSLATION_LONGEST + stand_ins * 32 >
		    STREAM_START(stream + 1))
			return false;
	}
	return cache->nr_blocks + stand_ins + 2 <
	       (cache->translator.counts ? MOST_BLOCKS_IN_BOTH_FLAVOURS : MAX_BLOCKS);
}

static bool falls_through(const struct x86_insn *insn)
{
	return insn->kind <= X86_LOOP;
}

static bool is_call(const struct x86_insn *insn)
{
	return insn->kind == X86_CALL || insn->kind == X86_CALL_INDIRECT;
}

static void add_relay(struct cache *cache, u64 pc, u16 flags)
{
	u32 number = cache->nr_blocks;

	translate_block(&cache->translator, &cache->emitter,
			new_block(cache, pc, flags | BLOCK_RELAY | BLOCK_HAS_LANDING), number,
			NULL);
}

static void collect_links(const struct emitter *e, link_vec *links)
{
	memcpy(vec_extend(links, e->nr_links), e->links, e->nr_links * sizeof(*e->links));
}

/* Nothing may lead into new code before all that leads out of it is right. */
static void open_up(struct cache *cache, u32 first, link_vec *links)
{
	u32 end = cache->nr_blocks;

	vec_for_each(link, links)
		resolve(cache, link);
	vec_free(links);
	for (u32 number = first; number < end; number++) {
		const struct block *block = &cache->blocks[number];

		if (!(block->flags & BLOCK_RELAY))
			redirect_waiting(cache, block);
		if (block->flags & BLOCK_HAS_LANDING)
			sieve_add(&cache->sieve, number,
				  block->flags & (BLOCK_RELAY | BLOCK_CHECKED));
	}
}

void cache_publish(struct cache *cache, const struct block *block)
{
	u32 first = cache->nr_blocks;
	link_vec links = { 0 };

	if (sieve_promote(&cache->sieve, block->pc) || (cache->full |= !has_room(cache, 0)))
		return;
	add_relay(cache, block->pc, BLOCK_OPENS_RUN);
	collect_links(&cache->emitter, &links);
	open_up(cache, first, &links);
}

static void add_block(struct cache *cache, const struct x86_insn *insns, size_t nr, u16 flags)
{
	u32 number = cache->nr_blocks;
	struct block *block = new_block(cache, insns->pc, flags);

	block_describe(block, insns, nr);
	memcpy(vec_extend(&cache->source, block->size), insns->bytes, block->size);
	translate_block(&cache->translator, &cache->emitter, block, number, insns);
	hash_get(&cache->leaders, block->pc)->block = number;
}

void cache_add_run(struct cache *cache, const struct x86_insn *insns, const u8 *opens, size_t nr,
		   bool checked)
{
	u32 first = cache->nr_blocks;
	bool fallen_into = false;
	link_vec links = { 0 };

	cache->full |= !has_room(cache, 0);
	for (size_t i = 0, next; i < nr && !cache->full; i = next) {
		u16 flags = (checked ? BLOCK_CHECKED : 0) | (i ? 0 : BLOCK_OPENS_RUN);
		const struct x86_insn *last;
		bool goes_on;

		if ((opens[i] & OPENS_TARGET) && !fallen_into)
			flags |= BLOCK_HAS_LANDING;
		for (next = i + 1; next < nr && !opens[next]; next++)
			;
		last = &insns[next - 1];
		cache->full = !has_room(cache, links.nr + 1024);
		goes_on = next < nr && !cache->full && last[1].pc == last->pc + last->size;
		fallen_into = falls_through(last) && goes_on;
		if (falls_through(last) && !goes_on)
			flags |= BLOCK_JUMPS_ON;
		add_block(cache, &insns[i], next - i, flags);
		collect_links(&cache->emitter, &links);
		/* The CPU expects a return just after its call. */
		if (is_call(last) && !goes_on && cache_find(cache, last->pc + last->size)) {
			add_relay(cache, last->pc + last->size, 0);
			collect_links(&cache->emitter, &links);
		}
	}
	open_up(cache, first, &links);
}

static void retire_block(struct cache *cache, struct block *block)
{
	struct leader *leader = hash_get(&cache->leaders, block->pc);

	if (block->flags & BLOCK_RELAY)
		return;
	block->flags |= BLOCK_STALE;
	cache->nr_stale++;
	for (int flavour = first_flavour(&cache->translator); flavour < NR_FLAVOURS; flavour++)
		wait_for(cache, leader, block_retire(block, flavour, cache->memory));
}

void cache_retire(struct cache *cache, u32 number)
{
	struct block *block = &cache->blocks[number];

	if (number >= cache->nr_blocks || !(block->flags & BLOCK_CHECKED) || !is_usable(block))
		return;
	while (!(block->flags & BLOCK_OPENS_RUN))
		block--;
	do {
		retire_block(cache, block++);
	} while (block < &cache->blocks[cache->nr_blocks] &&
		 !(block->flags & (BLOCK_OPENS_RUN | BLOCK_MISSING)));
}

static void touch_pages(const struct cache *cache, u32 start, u32 end)
{
	struct iovec pages[256];
	u8 scratch[ARRAY_SIZE(pages)];

	/* The recorder's own faults also cost less at once. */
	madvise(cache->memory + start, end - start, ADVICE_POPULATE_WRITE);
	/* Each of many brief processes needs only a little of a shared cache. */
	while (start < end && !cache->home) {
		struct iovec local = { scratch, 0 };

		for (; start < end && local.iov_len < ARRAY_SIZE(pages); start += PAGE)
			pages[local.iov_len++] = (struct iovec){
				(void *)(uintptr_t)(cache->code_address + start), 1
			};
		process_vm_readv(cache->space->reader, &local, 1, pages, local.iov_len, 0);
	}
}

void cache_fault_in(struct cache *cache)
{
	u32 sieves = cache->translator.sieves - cache->code_address;

	if (!cache->sieves_faulted_in)
		touch_pages(cache, sieves + first_flavour(&cache->translator) * SIEVE_SIZE,
			    sieves + NR_FLAVOURS * SIEVE_SIZE);
	cache->sieves_faulted_in = true;
	for (int stream = 0; stream < NR_STREAMS; stream++) {
		u32 at = cache->emitter.at[stream], *done = &cache->faulted_in[stream];
		u32 end = MIN(ALIGN_UP(at + 2 * FAULT_AHEAD, PAGE), STREAM_START(stream + 1));

		if (at > STREAM_START(stream) && at + FAULT_AHEAD > *done) {
			touch_pages(cache, *done, end);
			*done = end;
		}
	}
}
