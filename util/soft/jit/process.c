// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/process.h"

void process_init(struct process *process, pid_t pid, struct objects *objects,
		  const struct workspace_kind *kind)
{
	*process = (struct process){ .kind = kind };
	code_map_init(&process->map, pid, objects);
}

void process_free(struct process *process)
{
	vec_for_each(workspace, &process->workspaces) {
		workspace_close(*workspace);
		free(*workspace);
	}
	vec_free(&process->workspaces);
	code_map_free(&process->map);
}

static bool outlines_code_at(struct code_map *map, u64 pc)
{
	const struct readable_span *span;

	code_map_outline(map);
	span = span_around(map->spans.v, MIN(map->spans.nr, MAX_SPANS), pc);
	return span && span->kind != SPAN_DATA;
}

/* The thread is running there, so a refusal must not rest on an old or failed read of procfs. */
bool process_can_translate(struct process *process, u64 pc)
{
	if (outlines_code_at(&process->map, pc))
		return true;
	process->map.maps_outdated = true;
	return outlines_code_at(&process->map, pc);
}

bool workspace_is_mapped_in(const struct workspace *workspace, pid_t tid)
{
	const struct code_cache *cache = &workspace->cache;
	u64 cookie;

	return workspace->segment.memory &&
	       code_map_read(&(struct code_map){ .reader = tid },
			     cache->slot_address + offsetof(struct slot, cookie), &cookie,
			     sizeof(cookie)) == sizeof(cookie) &&
	       cookie == cache->slot->cookie;
}

bool process_is_mapped_in(const struct process *process, pid_t tid)
{
	vec_for_each(workspace, &process->workspaces) {
		if (workspace_is_mapped_in(*workspace, tid))
			return true;
	}
	return false;
}
