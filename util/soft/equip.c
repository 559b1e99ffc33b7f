// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/equip.h"

#include <sys/mman.h>
#include <unistd.h>

#include "util/soft/entry.h"
#include "util/soft/inject.h"
#include "util/soft/task-status.h"

/* Under a tighter limit, our addresses might be what the program later lacks. */
#define ADDRESS_SPACE_MARGIN 16
#define LOWEST_PIE BIT(40)
#define GAP_BELOW_PROGRAM ((u64)64 * MIB)

/* Near a position-independent program, its RIP-relative operands stay within reach. */
static u64 preferred_address(const struct space *space)
{
	u64 lowest = space->regions.nr ? space->regions.v[0].image : 0;

	return lowest >= LOWEST_PIE ? lowest - GAP_BELOW_PROGRAM - CACHE_SIZE : 0;
}

static bool map_slots(struct engine *engine, struct code *code, struct injection *injection)
{
	struct mapping_request request = { .size = slots_size(engine->shape),
					   .prot = PROT_READ | PROT_WRITE };
	u64 cache_at = preferred_address(&code->space);
	struct mapped_file file;
	bool mapped;

	/* Out of the way of the program's own mappings. */
	if (cache_at)
		request.address = cache_at - GUARD_SIZE - request.size;
	if (!inject_mapping(injection, &request, &file))
		return false;
	mapped = slots_open(&code->slots, engine->shape, file);
	close(file.fd);
	return mapped;
}

static struct cache_config config_for(const struct engine *engine, struct code *code)
{
	return (struct cache_config){ .space = &code->space,
				      .shape = engine->shape,
				      .counts = engine->strategy->counts };
}

static void map_own_cache(struct engine *engine, struct code *code, struct injection *injection)
{
	struct mapping_request request = { .size = CACHE_SIZE,
					   .address = preferred_address(&code->space),
					   .prot = PROT_READ | PROT_EXEC };
	struct cache_config config = config_for(engine, code);

	if (!inject_mapping(injection, &request, &config.file))
		return;
	code->cache = cache_new(&config);
	close(config.file.fd);
}

static void join_common(struct engine *engine, struct code *code, struct injection *injection)
{
	struct common *common = commons_find(&engine->commons, &code->space);
	struct cache_config config = config_for(engine, code);
	char path[INJECT_LONGEST_PATH];
	struct mapping_request request = { .path = path,
					   .size = CACHE_SIZE,
					   .prot = PROT_READ | PROT_EXEC };

	if (!common || !common_path(common, &code->space, path, sizeof(path)))
		return;
	request.exactly_there = common->cache;
	request.address = common->cache ? common->cache->code_address : 0;
	if (!inject_mapping(injection, &request, &config.file))
		return;
	if (!common->cache) {
		config.file.fd = common->fd;
		config.home = &common->home;
		common->cache = cache_new(&config);
		common->reader.tally = engine->tally;
	}
	if (!common->cache)
		return;
	common->users++;
	code->common = common;
	code->cache = common->cache;
	common_provide(common, code_cache(code));
}

enum skip equip_process(struct engine *engine, struct thread *thread)
{
	struct code *code = thread->code;
	struct injection injection = { .tid = thread->tid, .space = &code->space };
	u64 size = CACHE_SIZE + slots_size(engine->shape);

	if (task_is_confined(thread->tid))
		return SKIP_SECCOMP;
	if (task_locks_memory(thread->tid) ||
	    task_has_limited_address_space(thread->tid, ADDRESS_SPACE_MARGIN * size))
		return SKIP_NO_CACHE;
	if (map_slots(engine, code, &injection)) {
		/* A count that must be whole cannot give up on a process that changes its code. */
		if (engine->strategy->counts)
			join_common(engine, code, &injection);
		if (!code->cache && !injection.left)
			map_own_cache(engine, code, &injection);
	}
	if (!injection.left)
		return code->cache ? SKIP_NONE : SKIP_NO_CACHE;
	engine->has_unhandled = injection.stop.tid > 0;
	engine->unhandled = injection.stop;
	return SKIP_THREAD_LEFT;
}
