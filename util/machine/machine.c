// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/machine/machine.h"

#include <stdio.h>
#include <time.h>

#include "util/machine/maps.h"
#include "util/machine/runtimes.h"

/* How many earlier pieces a new anonymous map is compared with. */
#define MAX_PIECES_KEPT 16

/* The share of all samples from which JIT code without names is worth a word. */
#define HOT_JIT_PERCENT 5

/* Of a process that has made code. */
struct process_jit {
	struct process *process;
	struct binary *binary;
	u64 samples; /* in that code */
	bool changes_sought, lacks_clock;
	const struct jit_change *changes; /* those yet to come */
	size_t nr_changes;
};

struct process {
	struct space *space;
	struct process_jit *jit; /* or NULL */
};

struct thread_slot {
	u32 key;
	struct thread *thread;
};

struct machine {
	struct map_maker maker;
	struct space_pool pool;
	struct space kernel;
	bool has_kernel_image;
	HASH(struct thread_slot) threads;
	struct thread *last_thread;
	VEC(struct process_jit *) jits;
};

struct machine *machine_new(const struct header *header, struct binaries *binaries)
{
	struct machine *machine = xcalloc(1, sizeof(*machine));
	struct thread *idle;

	machine->maker.header = header;
	machine->maker.binaries = binaries;
	map_maker_take_facts(&machine->maker);
	idle = machine_thread(machine, 0, 0);
	idle->comm = strings_intern(&machine->maker.strings, "swapper");
	idle->comm_known = true;
	return machine;
}

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
	map_maker_free(&machine->maker);
	vec_for_each(slot, &machine->threads)
		vec_free(&slot->thread->context.callers);
	arena_free(&machine->pool.arena);
	hash_free(&machine->threads);
	vec_free(&machine->jits);
	free(machine);
}

/* With the maps of @from, unless it is NULL. */
static struct space *new_space(struct machine *machine, u32 pid, struct space *from)
{
	struct space *space = arena_alloc(&machine->pool.arena, sizeof(*space));

	space->pid = pid;
	space->kernel = &machine->kernel;
	space->owner = ++machine->pool.last_owner;
	if (from) {
		space_share(&machine->pool, space, from);
		space->before_exec = from->before_exec;
	}
	return space;
}

static struct thread *find_thread(const struct machine *machine, u32 tid)
{
	const struct thread_slot *slot = hash_find(&machine->threads, tid);

	return slot ? slot->thread : NULL;
}

static struct thread *add_thread(struct machine *machine, u32 pid, u32 tid, struct process *process)
{
	struct thread *thread = arena_alloc(&machine->pool.arena, sizeof(*thread));
	struct thread_slot *slot;
	char name[16];

	if (!process) {
		process = arena_alloc(&machine->pool.arena, sizeof(*process));
		process->space = new_space(machine, pid, NULL);
	}
	snprintf(name, sizeof(name), ":%d", (int)tid);
	thread->pid = pid;
	thread->tid = tid;
	thread->comm = strings_intern(&machine->maker.strings, name);
	thread->process = process;
	slot = hash_get(&machine->threads, tid);
	if (slot->thread)
		vec_free(&slot->thread->context.callers);
	slot->thread = thread;
	machine->last_thread = thread;
	return thread;
}

static struct process *process_of(struct machine *machine, u32 pid)
{
	struct thread *leader = find_thread(machine, pid);

	if (!leader || (leader->pid != pid && leader->pid != NO_PID))
		leader = add_thread(machine, pid, pid, NULL);
	return leader->process;
}

static struct thread *new_thread(struct machine *machine, u32 pid, u32 tid)
{
	bool leads = pid == tid || pid == NO_PID;

	return add_thread(machine, pid, tid, leads ? NULL : process_of(machine, pid));
}

struct thread *machine_thread(struct machine *machine, u32 pid, u32 tid)
{
	struct thread *thread = machine->last_thread;

	if (!thread || thread->tid != tid)
		thread = find_thread(machine, tid);
	if (!thread)
		return new_thread(machine, pid, tid);
	if (unlikely(thread->pid == NO_PID && pid != NO_PID)) {
		thread->pid = pid;
		thread->process = process_of(machine, pid);
	}
	return machine->last_thread = thread;
}

/* The process's space, or a successor if samples already rely on what is about to change. */
static struct space *space_to_change(struct machine *machine, struct process *process)
{
	if (process->space->in_use)
		process->space = new_space(machine, process->space->pid, process->space);
	return process->space;
}

static void add_kernel_image(struct machine *machine, const struct map *map)
{
	struct space modules = { 0 };
	const struct space_piece *piece;

	/* Its stated end may lie beyond the modules, which may have come first. */
	space_share(&machine->pool, &modules, &machine->kernel);
	space_insert(&machine->pool, &machine->kernel, map->start, map->end, map);
	for (u64 at = 0; !machine->has_kernel_image && (piece = space_next_piece(&modules, at));
	     at = piece->end)
		space_insert(&machine->pool, &machine->kernel, piece->start, piece->end,
			     piece->map);
	machine->has_kernel_image = true;
}

const struct space *machine_enter(struct machine *machine, struct thread *thread, u8 cpumode)
{
	struct space *space = thread->process->space;

	if (unlikely(space->before_exec && cpumode == PERF_RECORD_MISC_USER)) {
		space = space_to_change(machine, thread->process);
		space->before_exec = NULL;
	}
	space->in_use = true;
	return space;
}

static void process_comm(struct machine *machine, const struct record_comm *comm)
{
	struct thread *thread = machine_thread(machine, comm->pid, comm->tid);
	struct space *old = thread->process->space;

	thread->comm = strings_intern(&machine->maker.strings, comm->name);
	thread->comm_known = true;
	if (comm->exec && old->root) {
		thread->process->space = new_space(machine, old->pid, NULL);
		thread->process->space->before_exec = old;
	}
}

static void process_fork(struct machine *machine, const struct record *record)
{
	const struct record_task *task = &record->task;
	struct thread *parent = machine_thread(machine, task->ppid, task->ptid), *child;

	/* Its tid was used again, and we missed the records that would have told. */
	if (parent->pid != task->ppid)
		parent = new_thread(machine, task->ppid, task->ptid);
	child = new_thread(machine, task->pid, task->tid);
	if (parent->comm_known) {
		child->comm = parent->comm;
		child->comm_known = true;
	}
	if (task->pid == task->tid && task->pid != task->ppid &&
	    !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
		space_share(&machine->pool, child->process->space, parent->process->space);
}

static bool means_the_same(const struct map *a, const struct map *b)
{
	return a->binary == b->binary && a->path == b->path &&
	       a->start - a->pgoff == b->start - b->pgoff;
}

/*
 * A program that moves its text onto huge pages maps anonymous memory right over it. A JIT that
 * takes over the addresses of an unloaded library seldom fits inside its text.
 */
static bool is_remapped_text(const struct space_piece *old, const struct map *map)
{
	u64 huge_page = 2 << 20;

	return map->kind == MAP_KIND_ANONYMOUS && map->executable &&
	       old->map->kind == MAP_KIND_FILE && old->map->executable &&
	       map->start >= ALIGN_DOWN(old->map->start, huge_page) &&
	       map->end - 1 <= ((old->map->end - 1) | (huge_page - 1)) &&
	       ((map->start >= old->map->start && map->end <= old->map->end) ||
		!((map->start | map->end) % huge_page));
}

static void add_user_map(struct machine *machine, struct process *process, const struct map *map)
{
	struct space *space = process->space;
	const struct space_piece *old = space_next_piece(space, map->start);
	bool replaces = false;

	if (old && old->start <= map->start && old->end >= map->end &&
	    means_the_same(old->map, map))
		return;
	for (int seen = 0; old && old->start < map->end && !replaces;
	     old = space_next_piece(space, old->end)) {
		if (is_remapped_text(old, map))
			return;
		replaces = !means_the_same(old->map, map) || ++seen == MAX_PIECES_KEPT;
	}
	old = space->before_exec ? space_next_piece(space->before_exec, map->start) : NULL;
	if (replaces || (old && old->start < map->end))
		space = space_to_change(machine, process);
	space_insert(&machine->pool, space, map->start, map->end, map);
}

static void note_jit(struct machine *machine, struct process *process, const struct map *map)
{
	if (process->jit || binary_kind(map->binary) != BINARY_JIT || !map->executable)
		return;
	process->jit = arena_alloc(&machine->pool.arena, sizeof(*process->jit));
	*process->jit = (struct process_jit){ .process = process, .binary = map->binary };
	vec_push(&machine->jits, process->jit);
}

/* The kernel reports a JIT's memory anew at each change of protection, and the code stays. */
static void add_jit_memory(struct machine *machine, struct process *process, const struct map *map)
{
	VEC(struct space_piece) staying = { 0 };

	for (const struct space_piece *old = space_next_piece(process->space, map->start);
	     old && old->start < map->end; old = space_next_piece(process->space, old->end))
		if (old->map->is_overwritten)
			vec_push(&staying, *old);
	add_user_map(machine, process, map);
	vec_for_each(piece, &staying)
		space_insert(&machine->pool, space_to_change(machine, process), piece->start,
			     piece->end, piece->map);
	vec_free(&staying);
}

static void process_user_map(struct machine *machine, struct process *process,
			     const struct map *map)
{
	note_jit(machine, process, map);
	if (map->kind == MAP_KIND_ANONYMOUS && process->jit && process->jit->changes)
		add_jit_memory(machine, process, map);
	else
		add_user_map(machine, process, map);
}

/* A stream may be live, and then its jitdump is still being written. */
static void seek_jit_changes(struct machine *machine, struct process_jit *jit, u32 pid,
			     const struct perf_event_attr *attr)
{
	const struct header *header = machine->maker.header;
	bool is_timed;

	if ((header->is_pipe && !header->names) ||
	    !binaries_have_jit_dump(machine->maker.binaries, pid))
		return;
	jit->changes_sought = true;
	jit->changes = binary_jit_changes(jit->binary, &jit->nr_changes, &is_timed);
	if (is_timed && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC)
		return;
	jit->lacks_clock = jit->nr_changes;
	jit->changes = NULL;
	jit->nr_changes = 0;
}

void machine_follow_jit(struct machine *machine, struct thread *thread, const struct sample *sample)
{
	struct process *process = thread->process;
	struct process_jit *jit = process->jit;
	const struct map *map;

	if (likely(!jit))
		return;
	map = space_find(process->space, sample->ip);
	jit->samples += map && map->kind == MAP_KIND_ANONYMOUS;
	if (!jit->changes_sought)
		seek_jit_changes(machine, jit, thread->pid, &sample->event->attr);
	for (; jit->nr_changes && jit->changes->time <= sample->time;
	     jit->changes++, jit->nr_changes--) {
		map = space_find(process->space, jit->changes->start);
		if (!map || map->kind == MAP_KIND_ANONYMOUS)
			add_user_map(machine, process,
				     make_jit_map(&machine->maker, thread->pid, jit->changes));
	}
}

void machine_add_notes(struct machine *machine, u64 nr_samples, struct notes *notes)
{
	u64 unnamed = 0;

	vec_for_each(each, &machine->jits) {
		struct process_jit *jit = *each;

		if (jit->lacks_clock)
			notes_add(
				notes,
				"a JIT used addresses more than once, and the recording's clock is "
				"not its jitdump's, so the last function at each gets all "
				"samples; record with -k mono");
		if (!jit->samples || binary_state(jit->binary) == BINARY_FOUND)
			continue;
		unnamed += jit->samples;
		if (unnamed * 100 >= nr_samples * HOT_JIT_PERCENT)
			notes_add(notes, "hot code that was made at run time has no names: %s",
				  runtime_naming_advice(jit->process->space));
	}
}

static void add_kernel_map(struct machine *machine, const struct map *map)
{
	if (map && map->kind == MAP_KIND_KERNEL)
		add_kernel_image(machine, map);
	else if (map)
		space_insert(&machine->pool, &machine->kernel, map->start, map->end, map);
}

static void process_mmap(struct machine *machine, const struct record *record)
{
	const struct record_mmap *mmap = &record->mmap;
	u8 cpumode = record->sample.cpumode;
	const struct map *map;

	if (cpumode == PERF_RECORD_MISC_KERNEL)
		add_kernel_map(machine, make_kernel_map(&machine->maker, record));
	else if (cpumode != PERF_RECORD_MISC_GUEST_KERNEL &&
		 (map = make_user_map(&machine->maker, record)))
		process_user_map(machine, machine_thread(machine, mmap->pid, mmap->tid)->process,
				 map);
}

/* A thread's EXIT changes nothing: samples may still follow it. */
void machine_process(struct machine *machine, const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		process_mmap(machine, record);
		break;
	case PERF_RECORD_COMM:
		process_comm(machine, &record->comm);
		break;
	case PERF_RECORD_FORK:
		process_fork(machine, record);
		break;
	case PERF_RECORD_KSYMBOL:
		if (!(record->ksymbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
			add_kernel_map(machine,
				       make_ksymbol_map(&machine->maker, &record->ksymbol));
		break;
	case PERF_RECORD_HEADER_EVENT_TYPE:
		map_maker_take_facts(&machine->maker);
		break;
	default:
		break;
	}
}

size_t machine_nr_maps(const struct machine *machine)
{
	return machine->maker.maps.nr;
}

const struct map *machine_map(const struct machine *machine, size_t index)
{
	return machine->maker.maps.v[index];
}

static size_t read_kept_code(const struct facts *facts, const struct space *space,
			     const struct map *map, u64 address, u64 time, u8 *buf, size_t size)
{
	size_t got = facts_read_code(facts, space->pid, address, time, buf, size);

	/* What was generated before a fork is kept under the parent. */
	return got || !map ? got : facts_read_code(facts, map->pid, address, time, buf, size);
}

static size_t read_binary(const struct map *map, u64 address, u8 *buf, size_t size)
{
	size_t got;
	const u8 *code = binary_code(map->binary,
				     binary_address(map->binary, map_offset(map, address)), &got);

	if (got)
		memcpy(buf, code, MIN(got, size));
	return MIN(got, size);
}

size_t machine_read_code(const struct machine *machine, const struct space *space, u64 address,
			 u64 time, u8 *buf, size_t size)
{
	const struct facts *facts = machine->maker.header->facts;
	const struct map *map = space_find(space, address);
	bool is_generated = !map || map->kind == MAP_KIND_ANONYMOUS;
	size_t got = is_generated ? 0 : read_binary(map, address, buf, size);

	/* A JIT patches its code, so what ran is better than what it logged. */
	if (!got && facts)
		got = read_kept_code(facts, space, map, address, time, buf, size);
	return got || !map ? got : read_binary(map, address, buf, size);
}
