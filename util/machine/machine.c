// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/machine/machine.h"

#include <stdio.h>

#include "util/machine/maps.h"
#include "util/sym/binary.h"

/* How many earlier pieces a new anonymous map is compared with. */
#define MAX_PIECES_KEPT 16

struct process {
	struct space *space;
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
	arena_free(&machine->pool.arena);
	hash_free(&machine->threads);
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
	hash_get(&machine->threads, tid)->thread = thread;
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
		add_user_map(machine, machine_thread(machine, mmap->pid, mmap->tid)->process, map);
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

size_t machine_read_code(const struct machine *machine, const struct space *space, u64 address,
			 u64 time, u8 *buf, size_t size)
{
	const struct facts *facts = machine->maker.header->facts;
	const struct map *map = space_find(space, address);
	size_t got = 0;

	if (map && map->kind != MAP_KIND_ANONYMOUS) {
		u64 elf_address = binary_address(map->binary, map_offset(map, address));
		const u8 *code = binary_code(map->binary, elf_address, &got);

		got = MIN(got, size);
		if (got)
			memcpy(buf, code, got);
	}
	return got || !facts ? got : read_kept_code(facts, space, map, address, time, buf, size);
}
