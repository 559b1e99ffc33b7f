// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/mappings.h"

#include <sys/mman.h>
#include <sys/shm.h>

#include "util/soft/jit/inject.h"
#include "util/soft/trace/task-status.h"

/* Under a tighter limit, our addresses might be what the program later lacks. */
#define ADDRESS_SPACE_MARGIN 32
#define LOWEST_PIE BIT(40)
#define GAP_BELOW_PROGRAM ((u64)64 * MIB)
#define STREAM_BYTES_PER_LOG_ENTRY 8
#define MOST_FAILED_MAPPINGS 3

/*
 * Gives the end of @size free bytes. Near a position-independent program, its RIP-relative operands
 * stay within reach. Another must have room for its heap, so the place is then below its libraries.
 */
static u64 find_place(const struct proc_maps *maps, u64 size)
{
	size_t i = 0;
	u64 end;

	while (i < maps->nr && (maps->v[i].start < LOWEST_PIE || !maps->v[i].inode ||
				segment_is_named(maps->v[i].path)))
		i++;
	if (i == maps->nr)
		i = vec_bisect(maps, mapping, mapping->start < LOWEST_PIE);
	if (i == maps->nr)
		return 0;
	end = ALIGN_DOWN(maps->v[i].start - GAP_BELOW_PROGRAM, HUGE_PAGE_SIZE);
	while (i--) {
		if (maps->v[i].start < end && maps->v[i].end > end - size)
			end = ALIGN_DOWN(maps->v[i].start, HUGE_PAGE_SIZE);
	}
	return end;
}

static const struct workspace *workspace_with(const struct process *process, u64 id)
{
	vec_for_each(workspace, &process->workspaces) {
		if ((*workspace)->segment.memory && (u64)(*workspace)->segment.id == id)
			return *workspace;
	}
	return NULL;
}

/* Nobody else has it mapped, so its recorder has gone. */
static bool is_abandoned(const struct tracee *tracee, u64 id)
{
	unsigned int here = 0;

	vec_for_each(mapping, &tracee->process->map.maps)
		here += segment_is_named(mapping->path) && mapping->inode == id;
	return segment_nr_mappings(tracee->tid, (int)id) == here;
}

static bool is_unused(const struct tracee *tracee, u64 id, const struct workspace *only)
{
	const struct workspace *workspace = workspace_with(tracee->process, id);

	if (!workspace)
		return tracee->process->may_reclaim && is_abandoned(tracee, id);
	return only ? workspace == only : !workspace->is_taken;
}

/* By the maps, as the program may have put something else at our addresses. */
static enum skip unmap_unused(struct tracee *tracee, const struct workspace *only)
{
	struct code_map *map = &tracee->process->map;
	VEC(struct injected_call) calls = { 0 };
	u64 results[CALL_STUB_MOST_CALLS];
	enum skip skip = SKIP_NONE;

	code_map_refresh(map);
	vec_for_each(mapping, &map->maps) {
		if (segment_is_named(mapping->path) && is_unused(tracee, mapping->inode, only))
			vec_push(&calls, { CALL_MUNMAP,
					   { mapping->start, mapping->end - mapping->start } });
	}
	for (size_t i = 0; i < calls.nr && !skip; i += CALL_STUB_MOST_CALLS)
		skip = inject_calls(tracee, calls.v + i, MIN(calls.nr - i, CALL_STUB_MOST_CALLS),
				    results);
	vec_free(&calls);
	map->maps_outdated = true;
	return skip;
}

enum skip mappings_remove(struct tracee *tracee)
{
	return unmap_unused(tracee, NULL);
}

static enum skip attach(struct tracee *tracee, struct workspace *workspace,
			const struct shape *shape)
{
	u64 size = shape->size, room = ALIGN_UP(size, HUGE_PAGE_SIZE), id = workspace->segment.id;
	u64 end = find_place(&tracee->process->map.maps, 2 * room);
	enum { MAP_TO_RUN, MAP_TO_WRITE = 4, NR_CALLS = 7 };
	const struct injected_call no_fork = { CALL_MADVISE,
					       { CALL_LAST_MAPPING, size, MADV_DONTFORK } };
	const struct injected_call no_dump = { CALL_MADVISE,
					       { CALL_LAST_MAPPING, size, MADV_DONTDUMP } };
	const struct injected_call calls[NR_CALLS] = {
		{ CALL_SHMAT, { id, end - room, SHM_RDONLY | SHM_EXEC } },
		no_fork,
		no_dump,
		{ CALL_MUNMAP, { CALL_LAST_MAPPING, shape_executable_start(shape) } },
		{ CALL_SHMAT, { id, end - 2 * room } },
		no_fork,
		no_dump,
	};
	u64 results[NR_CALLS];
	enum skip skip = end ? inject_calls(tracee, calls, NR_CALLS, results) : SKIP_NO_CACHE;

	if (skip)
		return skip;
	workspace->executable = results[MAP_TO_RUN];
	workspace->writable = results[MAP_TO_WRITE];
	return call_failed(workspace->executable) || call_failed(workspace->writable) ?
		       SKIP_NO_CACHE :
		       SKIP_NONE;
}

static enum skip replace(struct tracee *tracee, struct workspace *workspace, struct shape shape)
{
	enum skip skip = unmap_unused(tracee, workspace);

	workspace_close(workspace);
	if (skip)
		return skip;
	if (!segment_create(&workspace->segment, tracee->tid, shape.size))
		return SKIP_NO_CACHE;
	skip = attach(tracee, workspace, &shape);
	if (skip) {
		workspace_close(workspace);
		return skip;
	}
	workspace_set_up(workspace, shape);
	workspace->generation = tracee->process->map.generation;
	return SKIP_NONE;
}

bool mappings_can_spare(pid_t tid, u64 size)
{
	return !task_locks_memory(tid) &&
	       task_spare_address_space(tid) >= ADDRESS_SPACE_MARGIN * size;
}

enum skip mappings_replace(struct tracee *tracee, struct workspace *workspace, u32 stream_size)
{
	struct process *process = tracee->process;
	const struct workspace_kind *kind = process->kind;
	struct shape shape = shape_for(CLAMP(stream_size / STREAM_BYTES_PER_LOG_ENTRY,
					     kind->shortest_log, kind->longest_log),
				       stream_size, kind->second);
	enum skip skip = process->refusal;

	if (!skip && task_is_confined(tracee->tid))
		skip = process->refusal = SKIP_SECCOMP;
	if (!skip && !mappings_can_spare(tracee->tid, shape.size))
		skip = process->refusal = SKIP_NO_CACHE;
	if (skip)
		return skip;
	skip = replace(tracee, workspace, shape);
	process->nr_mappings++;
	if (skip && skip != SKIP_THREAD_LEFT && ++process->failed_mappings == MOST_FAILED_MAPPINGS)
		process->refusal = skip;
	return skip;
}
