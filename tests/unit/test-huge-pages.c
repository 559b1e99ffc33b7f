// SPDX-License-Identifier: GPL-2.0-or-later
/* Which workspaces get huge pages, as the memory that the kernel gives their file shows. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/soft/jit/huge-pages.h"

#define MARK 0xc3

struct outcome {
	int pages;
	u64 memory;
};

static struct outcome advance_fully(u32 nr_blocks)
{
	struct workspace_plan plan = { .large = shape_for(8000, 8 * MIB, TIMING), .nr_large = 4 };
	struct shared_file file = { .fd = memfd_create("brperf", 0) };
	struct outcome outcome = { 0 };
	struct workspace *workspace;
	struct workspaces all;
	struct stat status;
	u8 *code;

	assert_return_code(ftruncate(file.fd, shared_file_size(&plan)), 0);
	assert_true(workspaces_open(&all, &plan, file));
	workspace = workspaces_add(&all);
	workspace_flush(workspace, NULL, nr_blocks);
	workspace->cache.slot->state.nr_blocks = nr_blocks;
	code = cache_code(&workspace->cache) + stream_start(&workspace->cache, STREAM_MAIN);
	*code = MARK;

	while (huge_pages_advance(&all, workspace))
		assert_in_range(++outcome.pages, 1, 100);
	assert_int_equal(*code, MARK);
	assert_return_code(fstat(file.fd, &status), 0);
	outcome.memory = (u64)status.st_blocks * 512;
	workspaces_close(&all, NULL);
	close(file.fd);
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
