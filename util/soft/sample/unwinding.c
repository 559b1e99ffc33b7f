// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/unwinding.h"

#include "util/base/clock.h"

#define PAGE 4096
#define LATE_PAGES 64
#define CHECKED_FRAMES 4
#define FIRST_WALKED_CALLER 2 /* after a marker and the address of the sample */
#define MOST_WALKED 127 /* by the kernel, unless it is told otherwise */

/* Memory of the program, as it was some time after a sample. */
struct late_page {
	u64 process, address, read_at;
	bool is_readable;
	u8 bytes[PAGE];
};

struct walk {
	struct unwinding *unwinding;
	const struct code_map *map;
	const struct stack_snapshot *snapshot;
	u64 process, version, time;
	bool has_looked, frames_live;
	size_t walked_rest;
	size_t nr_sure; /* of the callers: those from the snapshot alone */
};

static const struct frame_rule *rule_at(void *context, u64 address)
{
	const struct walk *walk = context;
	const struct code_region *region = code_map_region(walk->map, address);
	struct frame_table *table;

	/* At the start of an anchor's stub, the thread is as it will be at the branch's target. */
	if (region && region->shadow_shift) {
		address -= region->shadow_shift;
		region = code_map_region(walk->map, address);
	}
	if (!region)
		return NULL;
	table = frame_tables_find(&walk->unwinding->tables, walk->map, walk->version, region);
	return table ? frame_table_rule(table,
					address - region->mapping.start + region->mapping.offset) :
		       &no_frame_rule;
}

static bool read_late_word(const struct walk *walk, u64 address, u64 *word)
{
	struct unwinding *unwinding = walk->unwinding;
	u64 start = ALIGN_DOWN(address, PAGE);
	struct late_page *page;

	if (address % sizeof(*word))
		return false;
	if (!unwinding->pages)
		unwinding->pages = xcalloc(LATE_PAGES, sizeof(*unwinding->pages));
	page = &unwinding->pages[address / PAGE % LATE_PAGES];
	if (page->process != walk->process || page->address != start ||
	    page->read_at < walk->time) {
		page->process = walk->process;
		page->address = start;
		page->read_at = monotonic_ns();
		page->is_readable = code_map_read(walk->map, start, page->bytes, PAGE) == PAGE;
	}
	memcpy(word, page->bytes + (address - start), sizeof(*word));
	return page->is_readable;
}

/* Whether the thread's memory still has the outermost return addresses of the snapshot. */
static bool frames_still_live(const struct walk *walk)
{
	const struct unwinder *unwinder = &walk->unwinding->unwinder;
	const struct unwind_registers *registers = &walk->snapshot->registers;
	size_t nr = unwinder->callers.nr;

	for (size_t i = nr - MIN(nr, CHECKED_FRAMES); i < nr; i++) {
		u64 slot = unwinder->callers.v[i].slot, word;
		u64 at = slot - registers->values[registers->abi->sp];

		if (slot && (!read_late_word(walk, slot, &word) || at > walk->snapshot->size ||
			     walk->snapshot->size - at < sizeof(word) ||
			     memcmp(&word, walk->snapshot->bytes + at, sizeof(word)) != 0))
			return false;
	}
	return true;
}

/* Where in the kernel's walk the callers that we lack begin, or 0. Go's collector needs it. */
static size_t find_walked_rest(struct walk *walk)
{
	const struct unwinder *unwinder = &walk->unwinding->unwinder;
	const struct stack_snapshot *snapshot = walk->snapshot;
	const struct frame_rule *rule;
	size_t times = 0;
	u64 last;

	if (!unwinder->callers.nr || snapshot->nr_walked >= MOST_WALKED)
		return 0;
	last = vec_last(&unwinder->callers)->return_address;
	rule = rule_at(walk, last - 1);
	if (!rule || (rule->kind != FRAME_UNKNOWN && rule->kind != FRAME_INNERMOST))
		return 0;
	vec_for_each(caller, &unwinder->callers)
		times += caller->return_address == last;
	for (size_t i = FIRST_WALKED_CALLER; i + 1 < snapshot->nr_walked; i++) {
		if (snapshot->walked[i] == last && !--times)
			return i + 1;
	}
	return 0;
}

/* False if the walk strays from the code. */
static bool add_walked_rest(const struct walk *walk, u64_vec *callers)
{
	for (size_t i = walk->walked_rest; i < walk->snapshot->nr_walked; i++) {
		if (!code_map_region(walk->map, walk->snapshot->walked[i]))
			return false;
		vec_push(callers, walk->snapshot->walked[i]);
	}
	return true;
}

/*
 * What lies beyond the snapshot is read from the running thread, some milliseconds late. Outer
 * frames change slowly, so that is right as long as the thread has not left the snapshot's.
 */
static bool read_word(void *context, u64 address, u64 *word)
{
	struct walk *walk = context;

	if (walk->map->ended || walk->snapshot->registers.abi->word_size != sizeof(*word))
		return false;
	if (!walk->has_looked) {
		walk->has_looked = true;
		walk->walked_rest = find_walked_rest(walk);
		walk->frames_live = !walk->walked_rest && frames_still_live(walk);
		walk->nr_sure = walk->unwinding->unwinder.callers.nr;
	}
	return walk->frames_live && read_late_word(walk, address, word);
}

struct callers unwinding_callers(struct unwinding *unwinding, struct sampled_thread *thread,
				 const struct stack_snapshot *snapshot, u64 pc, u64 time)
{
	struct sampled_process *process = sampled_process_of(thread);
	struct walk walk = { unwinding, &process->process.map, snapshot, .time = time };
	struct unwind_program program = { .rule_at = rule_at,
					  .read_word = read_word,
					  .context = &walk };
	struct unwinder *unwinder = &unwinding->unwinder;
	struct unwind_registers registers;
	bool is_whole;

	if (!snapshot)
		return (struct callers){ 0 };
	if (frame_tables_are_many(&unwinding->tables)) {
		unwinder_free(unwinder);
		frame_tables_free(&unwinding->tables);
	}
	walk.process = process->number;
	program.version = walk.version = walk.process << 32 | walk.map->files_gone;
	registers = snapshot->registers;
	registers.pc = pc ?: registers.pc;
	is_whole = unwind(unwinder, &program, &registers,
			  (struct stack_copy){ snapshot->bytes, snapshot->size }, MAX_CALLERS);
	/* Late frames that lead nowhere are likely to be the remains of other calls. */
	if (!is_whole && walk.has_looked && unwinder->callers.nr < MAX_CALLERS)
		unwinder->callers.nr = walk.nr_sure;
	vec_reserve(&unwinding->callers, MAX_CALLERS);
	unwinding->callers.nr = 0;
	vec_for_each(caller, &unwinder->callers)
		vec_push(&unwinding->callers, caller->return_address);
	if (!is_whole && walk.walked_rest)
		is_whole = add_walked_rest(&walk, &unwinding->callers);
	return (struct callers){ unwinding->callers.v, unwinding->callers.nr, !is_whole };
}

void unwinding_free(struct unwinding *unwinding)
{
	unwinder_free(&unwinding->unwinder);
	frame_tables_free(&unwinding->tables);
	vec_free(&unwinding->callers);
	free(unwinding->pages);
}
