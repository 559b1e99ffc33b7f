// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/commons.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/soft/discover.h"

#define MOST_COMMONS 32
#define MOST_NEEDED 80

static struct region *program_code(struct space *space, const struct stat *program)
{
	vec_for_each(region, &space->regions) {
		if (region->inode == program->st_ino && region->start <= INT32_MAX) {
			space_rely_on(space, region);
			return region->may_change ? NULL : region;
		}
	}
	return NULL;
}

static struct common *find_or_add(common_vec *commons, const struct common *wanted)
{
	vec_for_each(known, commons) {
		struct common *common = *known;

		if (!memcmp(&common->program, &wanted->program, sizeof(wanted->program)) &&
		    common->home.start == wanted->home.start &&
		    common->home.end == wanted->home.end &&
		    common->home.offset == wanted->home.offset) {
			common->used_at = wanted->used_at;
			return common->is_spoilt ? NULL : common;
		}
	}
	if (commons->nr < MOST_COMMONS) {
		vec_push(commons, xmemdup(wanted, sizeof(*wanted)));
		(*vec_last(commons))->home.fd = fcntl(wanted->home.fd, F_DUPFD_CLOEXEC, 0);
	}
	return NULL;
}

struct common *commons_find(common_vec *commons, struct space *space)
{
	int fd = space_open_program(space);
	const struct region *code;
	struct common *common = NULL;
	struct stat st;

	if (fd < 0)
		return NULL;
	code = fstat(fd, &st) < 0 || space->restartable.nr ? NULL : program_code(space, &st);
	if (code) {
		const struct common wanted = {
			.program = { st.st_dev, st.st_ino, st.st_size, st.st_ctim.tv_sec,
				     st.st_ctim.tv_nsec },
			.home = { .start = code->start,
				  .end = code->end,
				  .offset = code->offset,
				  .fd = fd },
			.fd = -1,
			.used_at = monotonic_ns(),
		};

		common = find_or_add(commons, &wanted);
	}
	close(fd);
	return common;
}

static void common_free(struct common *common)
{
	path_settle(&common->reader);
	cache_free(common->cache);
	hash_free(&common->needed);
	vec_free(&common->home.functions);
	close(common->home.fd);
	close(common->fd);
	free(common);
}

void commons_expire(common_vec *commons, u64 time)
{
	for (size_t i = commons->nr; i--;) {
		if (!commons->v[i]->users && commons->v[i]->used_at < time) {
			common_free(commons->v[i]);
			vec_remove(commons, i);
		}
	}
}

/*
 * The file is the recorder's, and each process opens it only to read. So none can change what
 * another runs, unless it could do that through the recorder anyway.
 */
bool common_path(struct common *common, const struct space *space, char *path, size_t size)
{
	struct stat ours, theirs;
	char as_they_see_it[128];

	if (common->fd < 0)
		common->fd = memfd_create("brperf", MFD_CLOEXEC);
	if (common->fd < 0 || ftruncate(common->fd, GUARD_SIZE + CACHE_SIZE) < 0)
		return false;
	snprintf(path, size, "/proc/%d/fd/%d", getpid(), common->fd);
	snprintf(as_they_see_it, sizeof(as_they_see_it), "/proc/%d/root%s", space->reader, path);
	return !fstat(common->fd, &ours) && !stat(as_they_see_it, &theirs) &&
	       ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

void common_note_need(struct common *common, const struct space *space, u64 pc)
{
	const struct region *region = space_region(space, pc);

	if (region && region->has_file && !home_holds(&common->home, pc) &&
	    common->needed.nr < MOST_NEEDED)
		hash_get(&common->needed, space_spot(space, pc));
}

void common_provide(const struct common *common, struct cache *cache)
{
	vec_for_each(needed, &common->needed) {
		u64 pc = space_address(cache->space, needed->key);
		const struct block *block = pc ? discover_quickly(cache, pc) : NULL;

		if (block)
			cache_publish(cache, block);
	}
}
