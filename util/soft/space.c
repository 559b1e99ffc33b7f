// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/space.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/soft/rseq.h"

#define PAGE 4096
#define PAGEMAP_PRESENT BIT(63)
#define PAGEMAP_SWAPPED BIT(62)
#define PAGEMAP_FILE BIT(61)

static const struct span everywhere = { 0, UINT64_MAX };

static int open_proc(pid_t pid, const char *name, int flags)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return open(path, flags | O_CLOEXEC);
}

int space_open(struct space *space, pid_t pid, struct objects *objects)
{
	*space = (struct space){
		.pid = pid, .reader = pid, .objects = objects, .maps_outdated = true
	};
	space->memory = open_proc(pid, "mem", O_RDWR);
	return space->memory < 0 ? -1 : 0;
}

void space_close(struct space *space)
{
	if (space->memory >= 0)
		close(space->memory);
	vec_free(&space->regions);
	proc_maps_free(&space->maps);
	vec_free(&space->spans);
	vec_free(&space->reused);
	vec_free(&space->restartable);
}

size_t space_read(const struct space *space, u64 address, void *buf, size_t size)
{
	ssize_t got = pread(space->memory, buf, size, (off_t)address);

	return MAX(got, 0);
}

bool space_write(const struct space *space, u64 address, const void *data, size_t size)
{
	return pwrite(space->memory, data, size, (off_t)address) == (ssize_t)size;
}

bool spans_overlap(const span_vec *spans, u64 start, u64 end)
{
	vec_for_each(span, spans) {
		if (span->start < end && start < span->end)
			return true;
	}
	return false;
}

struct region *space_region(const struct space *space, u64 address)
{
	size_t i = vec_bisect(&space->regions, region, region->end <= address);

	return i < space->regions.nr && space->regions.v[i].start <= address ?
		       &space->regions.v[i] :
		       NULL;
}

spot_t space_spot(const struct space *space, u64 address)
{
	const struct region *region = space_region(space, address);

	return region ? spot_of(region->object, address - region->start + region->offset) : NO_SPOT;
}

/* The addresses of @changed, in @region, no longer hold the code that they did. */
static void distrust(struct space *space, struct region *region, struct span changed)
{
	if (!region->relied_on)
		return;
	vec_push(&space->reused,
		 { MAX(region->start, changed.start), MIN(region->end, changed.end) });
	region->relied_on = false;
	region->may_change = true;
	space->translation_outdated = true;
	space->spans_outdated = true;
}

static struct region describe(struct space *space, const struct proc_map *map)
{
	bool is_vdso = !strcmp(map->path, "[vdso]");
	bool anonymous = !map->inode && !is_vdso;
	bool nameless = !*map->path || starts_with(map->path, "[anon:");
	struct region region = {
		.start = map->start,
		.end = map->end,
		.offset = anonymous ? map->start : map->offset,
		.inode = map->inode,
		.image = is_vdso ? map->start : 0,
		.object = objects_number(space->objects, nameless ? "//anon" : map->path,
					 anonymous ? space->pid : 0),
		.prot = map->prot,
		.has_file = !anonymous && !map->shared,
	};

	region.may_change = !region.has_file || (map->prot & PROT_WRITE) ||
			    spans_overlap(&space->reused, map->start, map->end);
	for (const struct proc_map *before = map; map->inode && before >= space->maps.v; before--) {
		if (before->inode == map->inode && !before->offset) {
			region.image = before->start;
			break;
		}
	}
	return region;
}

static bool covers(const struct region *old, const struct region *new)
{
	return old->object == new->object && old->inode == new->inode && old->end >= new->end &&
	       old->start - old->offset == new->start - new->offset;
}

/* Checking the bytes would not notice. A JIT that makes code writable for a while is not meant. */
static bool was_revoked(const struct space *space, const struct region *region)
{
	vec_for_each(map, &space->maps) {
		if (map->start < region->end && region->start < map->end && map->prot == PROT_READ)
			return true;
	}
	return false;
}

void space_refresh(struct space *space)
{
	typeof(space->regions) fresh = { 0 };

	space->maps_outdated = false;
	if (space->ended || proc_maps_read(&space->maps, space->reader, NULL) < 0 ||
	    !space->maps.nr)
		return;
	vec_for_each(map, &space->maps) {
		struct region *old = space_region(space, map->start), region;

		if (!(map->prot & PROT_EXEC) || starts_with(map->path, "/memfd:brperf"))
			continue;
		region = describe(space, map);
		if (old && covers(old, &region) && old->start == region.start &&
		    old->end == region.end && old->prot == region.prot) {
			region = *old;
			old->relied_on = false;
			old->prot = PROT_NONE; /* it is not gone */
		} else if (!(old && covers(old, &region)) && space->on_new_map) {
			space->on_new_map(space->context, space, map);
		}
		vec_push(&fresh, region);
	}

	vec_for_each(gone, &space->regions) {
		distrust(space, gone, everywhere);
		space->translation_outdated |= gone->prot && was_revoked(space, gone);
		space->files_gone += gone->prot && gone->has_file;
	}
	vec_free(&space->regions);
	space->regions = fresh;
	space->spans_outdated = true;
}

void space_note_change(struct space *space, u64 start, u64 size, bool executable)
{
	if (space->ended)
		return;
	space->maps_outdated |= executable;
	vec_for_each(span, &space->spans)
		space->maps_outdated |= span->start < start + size && start < span->end;
	vec_for_each(region, &space->regions) {
		if (region->start < start + size && start < region->end) {
			distrust(space, region, (struct span){ start, start + size });
			space->maps_outdated = true;
		}
	}
}

/* A page of a private file mapping stops being the file's when it is written to. */
static bool was_written(const struct space *space, const struct region *region)
{
	int pagemap = region->inode ? open_proc(space->reader, "pagemap", O_RDONLY) : -1;
	bool written = false;
	u64 entries[512];

	if (pagemap < 0)
		return false;
	for (u64 page = region->start / PAGE; page < region->end / PAGE && !written;
	     page += ARRAY_SIZE(entries)) {
		size_t wanted = MIN(ARRAY_SIZE(entries), region->end / PAGE - page);
		ssize_t got = pread(pagemap, entries, wanted * sizeof(u64),
				    (off_t)(page * sizeof(u64)));

		for (ssize_t i = 0; i < got / (ssize_t)sizeof(u64); i++)
			written |= (entries[i] & (PAGEMAP_PRESENT | PAGEMAP_SWAPPED)) &&
				   !(entries[i] & PAGEMAP_FILE);
	}
	close(pagemap);
	return written;
}

void space_inspect(struct space *space)
{
	space_refresh(space);
	vec_for_each(region, &space->regions) {
		if (region->relied_on && was_written(space, region))
			distrust(space, region, everywhere);
	}
}

static enum span_kind kind_of_code(struct space *space, struct region *region)
{
	if (!region->relied_on && !region->may_change) {
		region->may_change = spans_overlap(&space->reused, region->start, region->end) ||
				     was_written(space, region);
		region->relied_on = !region->may_change;
	}
	if (region->relied_on)
		return SPAN_FIXED_CODE;
	return (region->prot & PROT_WRITE) || region->inode ? SPAN_WRITABLE_CODE :
							      SPAN_CHANGING_CODE;
}

/* All of @region but its restartable sequences. */
static void outline_code(struct space *space, struct region *region)
{
	enum span_kind kind = kind_of_code(space, region);
	u64 start = region->start;

	vec_for_each(hole, &space->restartable) {
		if (hole->start >= region->end || hole->end <= start)
			continue;
		if (start < hole->start)
			vec_push(&space->spans, { start, hole->start, kind });
		start = hole->end;
	}
	if (start < region->end)
		vec_push(&space->spans, { start, region->end, kind });
}

static bool belongs_to_code(const struct space *space, const struct proc_map *map)
{
	vec_for_each(region, &space->regions) {
		if (region->inode == map->inode)
			return map->inode && !map->shared;
	}
	return false;
}

void space_outline(struct space *space)
{
	if (space->maps_outdated)
		space_refresh(space);
	if (!space->spans_outdated)
		return;
	space->spans_outdated = false;
	space->spans_version++;
	space->spans.nr = 0;
	vec_for_each(map, &space->maps) {
		struct region *region = space_region(space, map->start);

		if (region && (map->prot & PROT_READ))
			outline_code(space, region);
		else if ((map->prot & PROT_READ) && belongs_to_code(space, map))
			vec_push(&space->spans, { map->start, map->end, SPAN_DATA });
	}
}

static int compare_spans(const void *a, const void *b)
{
	return COMPARE(((const struct span *)a)->start, ((const struct span *)b)->start);
}

void space_note_rseq(struct space *space, u64 address)
{
	struct rseq_section section;

	if (!rseq_may_lie_at(address) ||
	    space_read(space, address, &section, sizeof(section)) != sizeof(section) ||
	    !rseq_looks_right(&section) || !space_region(space, section.start) ||
	    !space_region(space, section.abort) ||
	    spans_overlap(&space->restartable, section.start, section.start + 1))
		return;
	vec_push(&space->restartable, { section.start, section.start + section.size });
	vec_sort(&space->restartable, compare_spans);
	space->translation_outdated = true;
	space->spans_outdated = true;
}
