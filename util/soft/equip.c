// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/equip.h"

#include <unistd.h>

#include "util/soft/entry.h"
#include "util/soft/inject.h"
#include "util/soft/task-status.h"

/* Under a tighter limit, our addresses might be what the program later lacks. */
#define ADDRESS_SPACE_MARGIN 16
#define LOWEST_PIE BIT(40)
#define GAP_BELOW_PROGRAM ((u64)64 * MIB)

/* Near a position-independent program, its RIP-relative operands stay within reach. */
static struct shared_file preferred_place(const struct space *space, u64 size)
{
	u64 lowest = space->regions.nr ? space->regions.v[0].image : 0;

	if (lowest < LOWEST_PIE)
		return (struct shared_file){ 0 };
	return (struct shared_file){ .executable = lowest - GAP_BELOW_PROGRAM - size,
				     .writable = lowest - GAP_BELOW_PROGRAM - 2 * size };
}

enum skip equip_process(struct engine *engine, struct thread *thread)
{
	struct code *code = thread->code;
	struct injection injection = { .tid = thread->tid, .space = &code->space };
	u64 size = shared_file_size(&engine->workspace_plan);
	struct shared_file file = preferred_place(&code->space, size);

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
