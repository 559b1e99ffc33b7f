// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/unit.h"

#include <stdio.h>

#include "util/base/cursor.h"
#include "util/base/hash.h"
#include "util/base/intern.h"
#include "util/base/options.h"
#include "util/base/random.h"
#include "util/base/sort.h"
#include "util/base/text.h"

static void hash_agrees_with_an_array(void **state)
{
	struct entry {
		u32 key;
		u32 count;
	};
	HASH(struct entry) table = { 0 };
	struct random random = { 1 };
	u32 expected[500] = { 0 };

	for (int step = 0; step < 50000; step++) {
		u32 key = random_below(&random, ARRAY_SIZE(expected));
		struct entry *entry = hash_find(&table, key);

		assert_int_equal(entry ? entry->count : 0, expected[key]);
		if (entry && !random_below(&random, 3)) {
			hash_remove(&table, entry);
			expected[key] = 0;
		} else {
			hash_get(&table, key)->count++;
			expected[key]++;
		}
	}
	hash_free(&table);
}

static void equal_strings_intern_to_one_pointer(void **state)
{
	struct strings strings = { 0 };
	const char *first = strings_intern(&strings, "main");

	assert_ptr_equal(strings_intern_n(&strings, "mainly", 4), first);
	assert_ptr_not_equal(strings_intern(&strings, "mainly"), first);
	strings_free(&strings);
}

static void cursor_stops_at_the_end(void **state)
{
	struct cursor cursor = cursor_of("\x01\x02\x03", 3,
					 __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

	assert_int_equal(cursor_u16(&cursor), 0x0102);
	assert_false(cursor.overrun);
	assert_null(cursor_take_array(&cursor, BIT(63), 2));
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_true(cursor.overrun);
}

static void numbers_print_as_printf_would(void **state)
{
	struct out out = { 0 };

	out_hex(&out, 0, 0, ' ');
	out_hex(&out, 0x1f, 4, '0');
	out_dec(&out, UINT64_MAX, 21, ' ');
	assert_string_equal(out_string(&out), "0001f 18446744073709551615");
	for (int shift = 0; shift < 64; shift++) {
		u64 value = 0xfedcba9876543210 >> shift;
		char wanted[64];

		snprintf(wanted, sizeof(wanted), "%9" PRIx64 "%09" PRIu64, value, value);
		out.len = 0;
		out_hex(&out, value, 9, ' ');
		out_dec(&out, value, 9, '0');
		assert_string_equal(out_string(&out), wanted);
	}
	out_free(&out);
}

static void control_characters_do_not_pass(void **state)
{
	struct out out = { 0 };

	out_text(&out, "a\033[2J\n\xc2\x9b\xff gr\xc3\xb6\xc3\x9f");
	assert_string_equal(out_string(&out), "a?[2J??? gr\xc3\xb6\xc3\x9f");
	out_free(&out);
}

static void options_parse_as_in_perf(void **state)
{
	char *argv[] = {
		"cmd", "-vvifile", "arg", "--no-sou", "--percent-l=2.5%", "--", "-v", NULL
	};
	char *mistyped[] = { "cmd", "--inptu", NULL };
	char *lacking[] = { "cmd", "--gtk", NULL };
	const char *input = NULL;
	bool source = true;
	double limit = 0;
	int verbose = 0, argc;
	const struct option options[] = {
		OPT_STRING('i', "input", &input, "file", ""),
		OPT_COUNT('v', "verbose", &verbose, ""),
		OPT_BOOL(0, "source", &source, ""),
		OPT_PERCENT(0, "percent-limit", &limit, ""),
		OPT_UNSUPPORTED(0, "gtk"),
		OPT_END(),
	};
	const struct command_line spec = { .options = options };
	struct error err;

	assert_int_equal(options_parse(&spec, &argc, argv, &err), 0);
	assert_string_equal(input, "file");
	assert_true(verbose == 2 && !source && limit == 2.5 && argc == 2);
	assert_string_equal(argv[1], "-v");

	assert_int_equal(options_parse(&spec, &argc, mistyped, &err), -1);
	assert_string_equal(err.text, "unknown option '--inptu'; did you mean --input?");
	assert_int_equal(options_parse(&spec, &argc, lacking, &err), -1);
	assert_non_null(strstr(err.text, "--gtk is not supported"));
}

struct sorted_item {
	u64 key, serial;
};

static u64 key_of_item(const void *item, void *context)
{
	return ((const struct sorted_item *)item)->key;
}

/* Equal keys go by their serial, or against it. */
static int compare_items(const void *left, const void *right, void *backwards)
{
	const struct sorted_item *a = left, *b = right;

	return COMPARE(a->key, b->key) ?: COMPARE(a->serial, b->serial) * (backwards ? -1 : 1);
}

static void radix_sort_agrees_with_qsort(void **state)
{
	struct sorted_item items[700], expected[ARRAY_SIZE(items)];
	struct random random = { 1 };

	for (size_t nr = 0; nr < ARRAY_SIZE(items); nr += 7) {
		u64 bits = random_u64(&random) & (nr % 3 ? UINT64_MAX : 0x8000000100000f01);
		void *backwards = nr % 2 ? items : NULL;

		for (size_t i = 0; i < nr; i++)
			items[i] = expected[i] = (struct sorted_item){ random_u64(&random) & bits,
								       i };
		qsort_r(expected, nr, sizeof(*items), compare_items, backwards);
		sort_by_key(items, nr, sizeof(*items),
			    &(struct keyed_order){ key_of_item, backwards ? compare_items : NULL,
						   backwards });
		assert_memory_equal(items, expected, nr * sizeof(*items));
	}
}

static void a_plain_span_ends_at_any_other_byte(void **state)
{
	for (int byte = 0; byte < 256; byte++) {
		for (size_t at = 0; at < 19; at++) {
			char text[] = "~ ~ ~ ~ ~ ~ ~ ~ ~ ~";

			text[at] = (char)byte;
			assert_int_equal(text_plain_span(text, 19),
					 byte >= 32 && byte < 127 ? 19 : at);
		}
	}
}

RUN_TESTS(TEST(radix_sort_agrees_with_qsort), TEST(a_plain_span_ends_at_any_other_byte),
	  TEST(hash_agrees_with_an_array), TEST(equal_strings_intern_to_one_pointer),
	  TEST(cursor_stops_at_the_end), TEST(numbers_print_as_printf_would),
	  TEST(control_characters_do_not_pass), TEST(options_parse_as_in_perf))
