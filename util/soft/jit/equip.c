// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/equip.h"

#include <unistd.h>

#include "util/soft/jit/entry.h"
#include "util/soft/trace/inject.h"
#include "util/soft/trace/task-status.h"

/* Under a tighter limit, our addresses might be what the program later lacks. */
#define ADDRESS_SPACE_MARGIN 16
#define LOWEST_PIE BIT(40)
#define GAP_BELOW_PROGRAM ((u64)64 * MIB)

/*
 * Near a position-independent program, its RIP-relative operands stay within reach. Another must
 * have room for its heap, so the place is then below its libraries.
 */
static struct shared_file preferred_place(const struct code_map *map, u64 size)
{
	vec_for_each(region, &map->regions) {
		u64 end = ALIGN_DOWN(region->image - GAP_BELOW_PROGRAM, HUGE_PAGE_SIZE);

		if (region->image >= LOWEST_PIE)
			return (struct shared_file){ .executable = end - size,
						     .writable = end - 2 * size };
	}
	return (struct shared_file){ 0 };
}

enum skip equip_process(struct engine *engine, struct thread *thread)
{
	struct code *code = thread->code;
	struct injection injection = { .tid = thread->tid, .map = &code->map };
	u64 size = shared_file_size(&engine->workspace_plan);
	struct shared_file file = preferred_place(&code->map, size);

	if (task_is_confined(thread->tid))
		return SKIP_SECCOMP;
	if (task_locks_memory(thread->tid) ||
	    task_has_limited_address_space(thread->tid, ADDRESS_SPACE_MARGIN * size))
		return SKIP_NO_CACHE;
	if (inject_mapping(&injection, size, &file)) {
		workspaces_open(&code->workspaces, &engine->workspace_plan, file);
		close(file.fd);
	}
	if (!injection.left)
		return code_is_equipped(code) ? SKIP_NONE : SKIP_NO_CACHE;
	engine->has_unhandled = injection.stop.tid > 0;
	engine->unhandled = injection.stop;
	return SKIP_THREAD_LEFT;
}
