// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/space.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/text.h"

#define PAGE 4096
#define PAGEMAP_PRESENT BIT(63)
#define PAGEMAP_SWAPPED BIT(62)
#define PAGEMAP_FILE BIT(61)
#define RSEQ_CS_ALIGNMENT 32
#define RSEQ_LONGEST_SECTION 4096
#define LOWEST_MAPPING 0x10000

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

static void free_regions(struct space *space)
{
	vec_for_each(region, &space->regions)
		vec_free(&region->functions);
	vec_free(&space->regions);
}

void space_close(struct space *space)
{
	if (space->memory >= 0)
		close(space->memory);
	free_regions(space);
	proc_maps_free(&space->maps);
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

u64 space_address(const struct space *space, spot_t spot)
{
	vec_for_each(region, &space->regions) {
		u64 into = spot_offset(spot) - region->offset;

		if (region->object == spot_object(spot) && into < region->end - region->start)
			return region->start + into;
	}
	return 0;
}

int space_open_program(const struct space *space)
{
	return open_proc(space->reader, "exe", O_RDONLY);
}

static void distrust(struct space *space, struct region *region)
{
	if (!region->relied_on)
		return;
	vec_push(&space->reused, { region->start, region->end });
	region->relied_on = false;
	region->may_change = true;
	space->translation_outdated = true;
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
			old->functions = (u64_vec){ 0 };
			old->relied_on = false;
			old->translated = false;
		} else if (old && covers(old, &region)) {
			region.translated = old->translated;
		} else if (space->on_new_map) {
			space->on_new_map(space->context, space, map);
		}
		vec_push(&fresh, region);
	}

	vec_for_each(gone, &space->regions) {
		distrust(space, gone);
		space->translation_outdated |= gone->translated && was_revoked(space, gone);
	}
	free_regions(space);
	space->regions = fresh;
}

void space_note_change(struct space *space, u64 start, u64 size, bool executable)
{
	if (space->ended)
		return;
	space->maps_outdated |= executable;
	vec_for_each(region, &space->regions) {
		if (region->start < start + size && start < region->end) {
			distrust(space, region);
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
			distrust(space, region);
	}
}

void space_rely_on(struct space *space, struct region *region)
{
	region->translated = true;
	if (region->relied_on || region->may_change)
		return;
	region->may_change = spans_overlap(&space->reused, region->start, region->end) ||
			     was_written(space, region);
	region->relied_on = !region->may_change;
}

void space_note_rseq(struct space *space, u64 address)
{
	struct {
		u32 version, flags;
		u64 start, size, abort;
	} section;

	if (address < LOWEST_MAPPING || address % RSEQ_CS_ALIGNMENT ||
	    space_read(space, address, &section, sizeof(section)) != sizeof(section))
		return;
	if (!section.version && section.size && section.size <= RSEQ_LONGEST_SECTION &&
	    space_region(space, section.start) && space_region(space, section.abort) &&
	    !spans_overlap(&space->restartable, section.start, section.start + 1))
		vec_push(&space->restartable, { section.start, section.start + section.size });
}
