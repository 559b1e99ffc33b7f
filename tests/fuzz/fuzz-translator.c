// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes the input for code at the end of a mapping of this process, translates it as the agent
 * would, and rewinds from the entries of all blocks and from every offset of one. Nothing is
 * executed. Then it spoils the workspace, as a program could, and has the recorder read that. The
 * first byte chooses the circumstances, and the second that block and a further entry point.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "util/soft/exact/block-counters.h"
#include "util/soft/jit/workspace.h"
#include "util/soft/x86/agent/extend.h"
#include "util/soft/x86/translate.h"

#define PAGE 4096
#define LONGEST_CODE 256
#define LOG_CAPACITY 64
#define CACHE_ADDRESS 0x300010000000
#define CHOOSE_TIMING 1
#define CHOOSE_WRITABLE 2
#define CHOOSE_COUNTING 0x80

/* Low, within a rel32 of the cache, and beyond. ASan leaves these free. */
static const u64 page_addresses[] = { 0x10000000, 0x300000000000, 0x340000000000 };

static struct objects objects;
static struct code_map map;
static struct workspace workspace = { .executable = CACHE_ADDRESS };
static struct code_cache *cache;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void require(bool condition)
{
	if (!condition)
		abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	struct shape shape = shape_for(LOG_CAPACITY, MIB, COUNTING);

	for (size_t i = 0; i < ARRAY_SIZE(page_addresses); i++) {
		void *page = (void *)(uintptr_t)page_addresses[i];

		require(mmap(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == page);
	}
	code_map_init(&map, getpid(), &objects);
	code_map_refresh(&map);
	require(segment_create(&workspace.segment, getpid(), shape.size));
	workspace_set_up(&workspace, shape);
	cache = &workspace.cache;
	return 0;
}

static struct registers rewound_from(u32 offset)
{
	struct registers registers = { .pc = cache->code_address + offset };

	for (int reg = 0; reg < X86_NR_REGISTERS; reg++)
		registers.gpr[reg] = PAGE + reg;
	burst_rewind(cache, &registers);
	return registers;
}

static u32 block_end(u32 number, enum stream stream)
{
	return number + 1 < cache_nr_blocks(cache) ?
		       cache_block(cache, number + 1)->at[stream] :
		       stream_start(cache, stream) + cache->slot->state.used[stream];
}

static void check_block(u32 number, bool every_offset)
{
	const struct cached_block *block = cache_block(cache, number);
	struct registers registers;
	u8 source[BLOCK_MOST_BYTES];

	for (int stream = 0; stream < NR_STREAMS; stream++) {
		u32 end = block_end(number, stream);

		require(end - block->at[stream] <= TRANSLATION_LONGEST);
		for (u32 offset = block->at[stream]; every_offset && offset <= end; offset++)
			rewound_from(offset);
	}
	if (block->flags & BLOCK_RELAY)
		return;
	/* Where a block is entered, the state is the program's own. */
	registers = rewound_from(block->at[STREAM_MAIN]);
	require(registers.pc == block->pc);
	for (int reg = 0; reg < X86_NR_REGISTERS; reg++)
		require(registers.gpr[reg] == (u64)PAGE + reg);
	require(code_map_region(&map, block->pc + block->size - 1));
	require(!memcmp(source, (void *)(uintptr_t)block->pc, cache_source(cache, block, source)));
}

static void extend(enum exit exit, u64 pc, enum flavour flavour)
{
	u32 entry;

	cache->slot->pc = pc;
	cache->slot->range = (struct range_so_far){ .start = pc };
	require(!extend_cache(cache, exit, flavour, &entry));
}

static void translate(struct code_span code, u8 choice, enum flavour flavour, enum span_kind kind)
{
	struct readable_span *span = cache_part(cache, cache->shape.spans);

	cache->shape.second = flavour == TIMING ? TIMING : COUNTING;
	workspace_flush(&workspace, &map);
	*span = (struct readable_span){ code.start, code.end, kind, 0 };
	cache->slot->nr_spans = 1;
	extend(EXIT_INDIRECT, code.start + choice % (code.end - code.start), flavour);
	extend(EXIT_INDIRECT, code.start, flavour);
	if (kind != SPAN_FIXED_CODE)
		extend(EXIT_STALE, code.start, flavour);
	for (u32 i = 0; i < cache_nr_blocks(cache); i++)
		check_block(i, kind == SPAN_FIXED_CODE && i == choice % cache_nr_blocks(cache));
}

static void read_spoilt_workspace(const u8 *data, size_t size)
{
	const struct burst_plan burst = { .budgets = { LOG_CAPACITY } };
	u32 *log = cache_part(cache, SLOT_LOG_START), nr = cache_nr_blocks(cache);
	struct evidence evidence = { 0 };
	struct path_source source = { &evidence, &map, cache };
	struct block_counters counters = { 0 };
	struct path path = { 0 };
	u32 seen = 0, starts[NR_STREAMS];

	require(nr);
	memcpy(starts, cache_block(cache, data[1] % nr)->at, sizeof(starts));
	for (size_t i = 2; i + 1 < size; i += 8)
		((u8 *)cache_block(cache, data[1] % nr))[data[i] % sizeof(struct cached_block)] =
			data[i + 1];
	for (u32 i = 0; i <= LOG_CAPACITY; i++)
		log[i] = data[i % size] % (nr + 1);
	cache->slot->left = data[1] % 4 ? 0 : UINT32_MAX;
	for (int stream = 0; stream < NR_STREAMS; stream++)
		rewound_from(starts[stream] + data[0] % 8);
	path_read(&source, burst_log(cache, &burst), &path);
	path_keep_code(&source, &seen);
	block_counters_can_resume(cache, cache->slot->range.start, cache->slot->pc);
	block_counters_locate(&counters, &source);
	block_counters_leave(&counters, cache, cache->slot->range);
	block_counters_settle(&counters, cache, &evidence);
	path_free(&path);
	evidence_free(&evidence);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	enum flavour flavour;
	struct code_span code;

	if (size < 3 || size > 2 + LONGEST_CODE)
		return -1;
	flavour = data[0] & CHOOSE_TIMING ? TIMING : LOGGING;
	code.end = page_addresses[(data[0] >> 2) % ARRAY_SIZE(page_addresses)] + PAGE;
	code.start = code.end - (size - 2);
	memcpy((void *)(uintptr_t)code.start, data + 2, size - 2);

	if (data[0] & CHOOSE_COUNTING) {
		translate(code, data[1], COUNTING, SPAN_FIXED_CODE);
	} else {
		translate(code, data[1], flavour, SPAN_FIXED_CODE);
		translate(code, data[1], flavour,
			  data[0] & CHOOSE_WRITABLE ? SPAN_WRITABLE_CODE : SPAN_CHANGING_CODE);
	}
	read_spoilt_workspace(data, size);
	return 0;
}
