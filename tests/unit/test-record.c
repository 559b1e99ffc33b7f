// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit/unit.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/data/abi.h"
#include "util/record/events.h"
#include "util/record/number-list.h"
#include "util/record/pmu.h"
#include "util/record/proc.h"
#include "util/record/ring.h"

static void groups_pass_their_modifiers_on(void **state)
{
	struct event_list events = { 0 };

	assert_int_equal(events_parse(&events, "cs, pair{ branches:pp , mem-loads }:Sp\r", NULL),
			 0);
	assert_int_equal(events.nr, 3);
	assert_false(events.v[0].in_group);
	assert_string_equal(events.v[1].name, "branches:pp");
	assert_string_equal(events.v[1].group_name, "pair");
	assert_int_equal(events.v[1].config, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	assert_int_equal(events.v[1].modifiers.precise, 3);
	assert_int_equal(events.v[2].kind, EVENT_NAMED);
	assert_int_equal(events.v[2].leader, 1);
	assert_int_equal(events.v[2].modifiers.precise, 1);
	assert_true(events.v[2].modifiers.sample_read);
	events_free(&events);
}

static void colons_part_names_from_modifiers(void **state)
{
	static const struct {
		const char *text, *base, *letters;
		enum event_kind kind;
	} cases[] = {
		{ "sched:sched_switch", "sched:sched_switch", "", EVENT_TRACEPOINT },
		{ "sched:sched_*:k", "sched:sched_*", "k", EVENT_TRACEPOINT },
		{ "mem-loads:upp", "mem-loads", "upp", EVENT_NAMED },
		{ "skl::INST_RETIRED:ANY_P:c=1:u", "skl::INST_RETIRED:ANY_P:c=1", "u",
		  EVENT_NAMED },
		{ "cpu/event=1,name='a,b/c'/k", "cpu", "k", EVENT_PMU },
		{ "r1c4:P", "r1c4", "P", EVENT_GENERIC },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct event_list events = { 0 };

		assert_int_equal(events_parse(&events, cases[i].text, NULL), 0);
		assert_int_equal(events.nr, 1);
		assert_string_equal(events.v->base, cases[i].base);
		assert_string_equal(events.v->modifiers.letters, cases[i].letters);
		assert_int_equal(events.v->kind, cases[i].kind);
		events_free(&events);
	}
}

static void syntax_errors_point_at_their_place(void **state)
{
	static const char *const cases[][2] = {
		{ "", "'<HERE>': expected an event" },
		{ "cycles,", "'cycles,<HERE>': expected an event" },
		{ "{cycles", "'{cycles<HERE>': expected ',' or the closing '}'" },
		{ "{cycles,{cs}}", "'{cycles,<HERE>{cs}}': groups do not nest" },
		{ "cycles}", "'cycles<HERE>}': expected ',' or the end" },
		{ "{cycles:pp}:pp", "'{cycles:pp}:p<HERE>p': the highest precision is ppp" },
		{ "cpu/event=1", "'cpu/event=1<HERE>': expected ',' or the closing '/'" },
		{ "cpu/event=/", "'cpu/event=<HERE>/': a value is missing" },
		{ "cpu/name='x/", "'cpu/name=<HERE>'x/': this quote is not closed" },
		{ "cs/period=0/", "'cs/<HERE>period=0/': 'period' needs a positive whole number" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct event_list events = { 0 };
		struct error err;

		assert_int_equal(events_parse(&events, cases[i][0], &err), -1);
		assert_string_equal(strchr(err.text, '\''), cases[i][1]);
		events_free(&events);
	}
}

static void number_lists_are_sorted_sets(void **state)
{
	static const char *const bad[] = { "", "3-1", "1-", "-1", "x", "1,10" };
	u32_vec numbers = { 0 };

	assert_int_equal(number_list_parse("7,2-4,3", 9, &numbers, NULL), 0);
	assert_int_equal(numbers.nr, 4);
	assert_memory_equal(numbers.v, ((u32[]){ 2, 3, 4, 7 }), 4 * sizeof(u32));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(number_list_parse(bad[i], 9, &numbers, NULL), -1);
	vec_free(&numbers);
}

static void put_record(struct ring *ring, u64 nr_words)
{
	u64 *words = (u64 *)ring->data, at = ring->control->data_head / 8, size = ring->size / 8;
	struct perf_event_header header = { .type = nr_words, .size = nr_words * 8 };

	memcpy(&words[at % size], &header, sizeof(header));
	for (u64 i = 1; i < nr_words; i++)
		words[(at + i) % size] = nr_words * 1000 + i;
	ring->control->data_head += header.size;
}

static void records_come_whole_wherever_the_ring_wraps(void **state)
{
	int fd = file_open_temporary(NULL);
	struct ring ring;

	assert_int_equal(ftruncate(fd, 2L * getpagesize()), 0);
	assert_int_equal(ring_map(&ring, fd, 1, NULL), 0);
	for (u64 nr_words = 1; nr_words <= ring.size / 8; nr_words++) {
		const struct perf_event_header *record;

		put_record(&ring, nr_words);
		record = ring_next(&ring);
		assert_non_null(record);
		assert_int_equal(record->type, nr_words);
		for (u64 i = 1; i < nr_words; i++)
			assert_int_equal(((const u64 *)record)[i], nr_words * 1000 + i);
		assert_true(ring.control->data_tail < ring.control->data_head);
		assert_null(ring_next(&ring));
		assert_int_equal(ring.control->data_tail, ring.control->data_head);
	}
	ring_unmap(&ring);
	close(fd);
}

static void maps_keep_odd_paths(void **state)
{
	int fd = memfd_create("two words\nand a line", 0);
	size_t page = getpagesize();
	struct proc_maps maps = { 0 };
	const struct proc_map *map;
	char *memory;

	assert_int_equal(ftruncate(fd, 3 * page), 0);
	memory = mmap(NULL, 2 * page, PROT_READ, MAP_SHARED, fd, page);
	assert_int_equal(proc_maps_read(&maps, getpid(), NULL), 0);
	map = maps.v + vec_bisect(&maps, lower, lower->end <= (uintptr_t)memory);
	assert_string_equal(map->path, "/memfd:two words\nand a line (deleted)");
	assert_int_equal(map->start, (uintptr_t)memory);
	assert_int_equal(map->offset, page);
	assert_int_equal(map->prot, PROT_READ);
	assert_true(map->shared);
	assert_int_equal(map->end, (uintptr_t)memory + 2 * page);
	proc_maps_free(&maps);
	munmap(memory, 2 * page);
	close(fd);
}

RUN_TESTS(TEST(groups_pass_their_modifiers_on), TEST(colons_part_names_from_modifiers),
	  TEST(syntax_errors_point_at_their_place), TEST(number_lists_are_sorted_sets),
	  TEST(records_come_whole_wherever_the_ring_wraps), TEST(maps_keep_odd_paths))
