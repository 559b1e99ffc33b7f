// SPDX-License-Identifier: GPL-2.0-or-later
/* Which workspaces get huge pages, as the memory that the kernel gives them shows. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/soft/jit/huge-pages.h"

#define PAGE 4096
#define MARK 0xc3

struct outcome {
	int pages;
	u64 memory;
};

static u64 resident_size(const struct segment *segment)
{
	size_t nr_pages = segment->size / PAGE;
	u8 *is_resident = xcalloc(nr_pages + 1, 1);
	u64 size = 0;

	assert_return_code(mincore(segment->memory, segment->size, is_resident), 0);
	for (size_t i = 0; i < nr_pages; i++)
		size += (is_resident[i] & 1) * PAGE;
	free(is_resident);
	return size;
}

static struct outcome advance_fully(u32 nr_blocks)
{
	struct shape shape = shape_for(8000, 8 * MIB, TIMING);
	struct workspace workspace = { 0 };
	struct outcome outcome = { 0 };
	u8 *code;

	assert_true(segment_create(&workspace.segment, getpid(), shape.size));
	workspace_set_up(&workspace, shape);
	workspace.cache.slot->state.nr_blocks = nr_blocks;
	code = cache_code(&workspace.cache) + stream_start(&workspace.cache, STREAM_MAIN);
	*code = MARK;

	while (huge_pages_advance(&workspace))
		assert_in_range(++outcome.pages, 1, 100);
	assert_int_equal(*code, MARK);
	outcome.memory = resident_size(&workspace.segment);
	workspace_close(&workspace);
	return outcome;
}

static void little_code_gets_none(void **state)
{
	assert_int_equal(advance_fully(20000).pages, 0);
}

/* Its tables, its blocks and three streams: each in one page, or across the end of one. */
static void much_code_gets_those_that_it_uses(void **state)
{
	struct outcome outcome = advance_fully(40000);

	if (!outcome.pages) {
		puts("this kernel makes no huge pages for shared memory, or has none free");
		skip();
	}
	assert_in_range(outcome.pages, 1, 10);
	assert_true(outcome.memory >= outcome.pages * HUGE_PAGE_SIZE);
}

RUN_TESTS(TEST(little_code_gets_none), TEST(much_code_gets_those_that_it_uses))
