// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>
#include <ftw.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/unit/unit.h"
#include "util/base/file.h"
#include "util/base/parallel.h"
#include "util/base/random.h"
#include "util/base/text.h"
#include "util/sym/cache.h"
#include "util/sym/source.h"
#include "util/sym/symtab.h"

#define SELF "/proc/self/exe"

enum { LANDMARK_LINE = __LINE__ + 1 };
static __attribute__((noinline)) int landmark(int value)
{
	return value * 3;
}

static int take_bias(struct dl_phdr_info *info, size_t size, void *bias)
{
	*(u64 *)bias = info->dlpi_addr;
	return 1;
}

static u64 landmark_address(void)
{
	u64 bias = 0;

	dl_iterate_phdr(take_bias, &bias);
	return (uintptr_t)landmark - bias;
}

static int remove_entry(const char *path, const struct stat *st, int kind, struct FTW *walk)
{
	return remove(path);
}

static void remove_tree(const char *path)
{
	assert_int_equal(nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

static void lookups_agree_with_a_linear_search(void **state)
{
	struct random random = { 1 };

	for (int round = 0; round < 200; round++) {
		struct symtab symtab = { 0 };

		for (int i = 0; i < 20; i++)
			symtab_add(&symtab,
				   (struct symbol_draft){ .start = random_below(&random, 200),
							  .size = random_below(&random, 60),
							  .limit = 220,
							  .name = "any" });
		symtab_commit(&symtab, false);
		for (u64 address = 0; address < 270; address++) {
			const struct symbol *innermost = NULL;

			vec_for_each(symbol, &symtab.symbols)
				if (symbol->start <= address && address < symbol->end)
					innermost = symbol;
			assert_ptr_equal(symtab_find(&symtab, address), innermost);
		}
		symtab_free(&symtab);
	}
}

static void ask_for_landmark(void *binary, size_t item, unsigned int worker)
{
	const struct symbol *symbol = binary_symbol_at(binary, landmark_address());
	struct source_line line;
	size_t size;

	/* cmocka's assertions are for its own thread. */
	if (!symbol || strcmp(symbol_name(binary, symbol), "landmark") != 0 ||
	    !binary_source_line(binary, symbol->start, &line) || line.line - LANDMARK_LINE > 2 ||
	    !ends_with(line.file, "/" __FILE__) ||
	    memcmp(binary_code(binary, symbol->start, &size), (const u8 *)landmark, 4) != 0)
		abort();
}

static void threads_share_a_binary(void **state)
{
	setenv("BRPERF_THREADS", "8", 1);
	for (int prefetch = 0; prefetch < 2; prefetch++) {
		struct binaries *binaries = binaries_new(NULL, NULL);
		struct binary *binary = binaries_get(binaries,
						     &(struct binary_ref){ .path = SELF });
		u64_vec starts = { 0 };
		size_t nr = 0;
		const struct symbol *symbols = prefetch ? binary_symbols(binary, &nr) : NULL;

		for (size_t i = 0; i < nr; i++)
			vec_push(&starts, symbols[i].start);
		binary_prefetch_lines(binary, starts.v, starts.nr);
		parallel_for(64, ask_for_landmark, binary);
		symbols = binary_symbols(binary, &nr);
		while (nr && !symbol_has_name(binary, symbols, "landmark"))
			symbols++, nr--;
		assert_true(nr);
		assert_int_equal(symbols->start, landmark_address());
		vec_free(&starts);
		binaries_free(binaries);
	}
}

static void the_cache_gives_back_what_it_kept(void **state)
{
	struct binary_ref ref = { .path = "/gone/program" };
	char cache[] = "/tmp/brperf-test.XXXXXX";
	struct binaries *binaries;
	struct build_id other;
	struct error err;

	if (!build_id_of_file(SELF, &ref.build_id))
		skip();
	assert_non_null(mkdtemp(cache));
	setenv("PERF_BUILDID_DIR", cache, 1);
	other = ref.build_id;
	other.bytes[0]++;
	assert_int_equal(build_id_cache_add(ref.path, SELF, &other, &err), -1);
	assert_int_equal(build_id_cache_add(ref.path, SELF, &ref.build_id, &err), 0);

	binaries = binaries_new(NULL, NULL);
	assert_int_equal(binary_state(binaries_get(binaries, &ref)), BINARY_FOUND);
	assert_true(starts_with(binary_file(binaries_get(binaries, &ref)), cache));
	ref.build_id = other;
	assert_int_equal(binary_state(binaries_get(binaries, &ref)), BINARY_MISSING);
	ref.path = SELF;
	assert_int_equal(binary_state(binaries_get(binaries, &ref)), BINARY_DIFFERS);
	assert_null(binary_symbol_at(binaries_get(binaries, &ref), landmark_address()));
	binaries_free(binaries);
	remove_tree(cache);
}

static void moved_sources_are_found_under_the_prefix(void **state)
{
	char folder[] = "/tmp/brperf-test.XXXXXX";
	char *path = xasprintf("%s/moved.c", mkdtemp(folder));
	struct sources *sources = sources_new(folder, NULL);
	struct binaries *binaries = binaries_new(NULL, NULL);
	struct binary *binary = binaries_get(binaries, &(struct binary_ref){ .path = SELF });
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs("one\r\n\nthree", file);
	fclose(file);
	assert_string_equal(sources_line(sources, binary, "/build/src/moved.c", 1), "one");
	assert_string_equal(sources_line(sources, binary, "/build/src/moved.c", 2), "");
	assert_string_equal(sources_line(sources, binary, "moved.c", 3), "three");
	assert_null(sources_line(sources, binary, "moved.c", 0));
	assert_null(sources_line(sources, binary, "moved.c", 4));
	assert_null(sources_line(sources, binary, "/dev/zero", 1));
	sources_free(sources);
	binaries_free(binaries);
	free(path);
	remove_tree(folder);
}

RUN_TESTS(TEST(lookups_agree_with_a_linear_search), TEST(threads_share_a_binary),
	  TEST(the_cache_gives_back_what_it_kept), TEST(moved_sources_are_found_under_the_prefix))
