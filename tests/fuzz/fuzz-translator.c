// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes the input for code at the end of a mapping of this process, translates it, and rewinds from
 * the entries of all blocks and from every offset of one. Nothing is executed. The first byte
 * chooses the circumstances, and the second that block and a further entry point.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "util/soft/burst.h"
#include "util/soft/discover.h"

#define PAGE 4096
#define LONGEST_CODE 256
#define LOG_CAPACITY 64
#define CACHE_ADDRESS 0x300010000000
#define CHOOSE_COUNTS 1
#define CHOOSE_WRITABLE 2

/* Low, within a rel32 of the cache, and beyond. ASan leaves these free. */
static const u64 page_addresses[] = { 0x10000000, 0x300000000000, 0x340000000000 };

static struct objects objects;
static struct space space;
static struct cache *cache;
static struct slot *slot;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void require(bool condition)
{
	if (!condition)
		abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	struct cache_config config = {
		.space = &space,
		.file = { memfd_create("brperf", 0), CACHE_ADDRESS },
		.shape = slot_shape(LOG_CAPACITY),
	};

	for (size_t i = 0; i < ARRAY_SIZE(page_addresses); i++) {
		void *page = (void *)(uintptr_t)page_addresses[i];

		require(mmap(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == page);
	}
	require(!space_open(&space, getpid(), &objects));
	space_refresh(&space);
	require(!ftruncate(config.file.fd, GUARD_SIZE + CACHE_SIZE));
	cache = cache_new(&config);
	require(cache);
	close(config.file.fd);
	slot = xcalloc(1, config.shape.size);
	return 0;
}

static struct registers rewound_from(u32 offset)
{
	struct registers registers = { .pc = CACHE_ADDRESS + offset };

	for (int reg = 0; reg < X86_NR_REGISTERS; reg++)
		registers.gpr[reg] = PAGE + reg;
	*slot = (struct slot){ 0 };
	burst_rewind(cache, slot, &registers);
	return registers;
}

/* Where a block is entered, the state is the program's own. */
static void check_entry(const struct block *block, enum flavour flavour)
{
	struct registers registers = rewound_from(block_entry(block, flavour));

	require(registers.pc == block->pc);
	for (int reg = 0; reg < X86_NR_REGISTERS; reg++)
		require(registers.gpr[reg] == (u64)PAGE + reg);
}

static void check_block(const struct block *block, bool every_offset)
{
	const u32 *ends = block + 1 < cache->blocks + cache->nr_blocks ? block[1].at :
									 cache->emitter.at;

	for (int stream = 0; stream < NR_STREAMS; stream++) {
		require(ends[stream] - block->at[stream] <= TRANSLATION_LONGEST);
		for (u32 offset = block->at[stream]; every_offset && offset <= ends[stream];
		     offset++)
			rewound_from(offset);
	}
	check_entry(block, LOG);
	if (cache->translator.counts)
		check_entry(block, COUNT);
	if (block->flags & (BLOCK_MISSING | BLOCK_RELAY))
		return;
	require(space_region(&space, block->pc + block->size - 1));
	require(!memcmp(cache->source.v + block->source, (void *)(uintptr_t)block->pc,
			block->size));
}

static void translate(struct span code, u8 choice, bool checked, bool writable)
{
	struct region *region = space_region(&space, code.start);

	region->may_change = checked;
	region->relied_on = !checked;
	region->prot = PROT_READ | PROT_EXEC | (writable ? PROT_WRITE : 0);
	discover_now(cache, code.start + choice % (code.end - code.start));
	if (checked)
		cache_retire(cache, 0);
	discover_now(cache, code.start);
	discover_next(cache, CACHE_RANKS);
	for (u32 i = 0; i < cache->nr_blocks; i++)
		check_block(&cache->blocks[i], i == choice % cache->nr_blocks);
	cache_flush(cache);
	space.restartable.nr = 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct span code;

	if (size < 3 || size > 2 + LONGEST_CODE)
		return -1;
	size -= 2;
	code.end = page_addresses[(data[0] >> 2) % ARRAY_SIZE(page_addresses)] + PAGE;
	code.start = code.end - size;
	for (size_t i = 0; i < ARRAY_SIZE(page_addresses); i++)
		memset((void *)(uintptr_t)page_addresses[i], 0xc3, PAGE);
	memcpy((void *)(uintptr_t)code.start, data + 2, size);

	cache->translator.counts = data[0] & CHOOSE_COUNTS;
	translate(code, data[1], false, false);
	translate(code, data[1], true, data[0] & CHOOSE_WRITABLE);
	return 0;
}
