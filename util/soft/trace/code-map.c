// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/code-map.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/soft/x86/rseq.h"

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

int code_map_open(struct code_map *map, pid_t pid, struct objects *objects)
{
	*map = (struct code_map){
		.pid = pid, .reader = pid, .objects = objects, .maps_outdated = true
	};
	map->memory = open_proc(pid, "mem", O_RDWR);
	return map->memory < 0 ? -1 : 0;
}

void code_map_close(struct code_map *map)
{
	if (map->memory >= 0)
		close(map->memory);
	vec_free(&map->regions);
	proc_maps_free(&map->maps);
	vec_free(&map->spans);
	vec_free(&map->reused);
	vec_free(&map->restartable);
}

size_t code_map_read(const struct code_map *map, u64 address, void *buf, size_t size)
{
	ssize_t got = pread(map->memory, buf, size, (off_t)address);

	return MAX(got, 0);
}

bool code_map_write(const struct code_map *map, u64 address, const void *data, size_t size)
{
	return pwrite(map->memory, data, size, (off_t)address) == (ssize_t)size;
}

bool spans_overlap(const span_vec *spans, u64 start, u64 end)
{
	vec_for_each(span, spans) {
		if (span->start < end && start < span->end)
			return true;
	}
	return false;
}

struct region *code_map_region(const struct code_map *map, u64 address)
{
	size_t i = vec_bisect(&map->regions, region, region->end <= address);

	return i < map->regions.nr && map->regions.v[i].start <= address ? &map->regions.v[i] :
									   NULL;
}

location_t code_map_locate(const struct code_map *map, u64 address)
{
	const struct region *region = code_map_region(map, address);

	return region ? location_of(region->object, address - region->start + region->offset) :
			NO_LOCATION;
}

/* The addresses of @changed, in @region, no longer hold the code that they did. */
static void distrust(struct code_map *map, struct region *region, struct span changed)
{
	if (!region->relied_on)
		return;
	vec_push(&map->reused,
		 { MAX(region->start, changed.start), MIN(region->end, changed.end) });
	region->relied_on = false;
	region->may_change = true;
	map->translation_outdated = true;
	map->spans_outdated = true;
}

static struct region describe(struct code_map *map, const struct proc_map *mapping)
{
	bool is_vdso = !strcmp(mapping->path, "[vdso]");
	bool anonymous = !mapping->inode && !is_vdso;
	bool nameless = !*mapping->path || starts_with(mapping->path, "[anon:");
	struct region region = {
		.start = mapping->start,
		.end = mapping->end,
		.offset = anonymous ? mapping->start : mapping->offset,
		.inode = mapping->inode,
		.image = is_vdso ? mapping->start : 0,
		.object = objects_number(map->objects, nameless ? "//anon" : mapping->path,
					 anonymous ? map->pid : 0),
		.prot = mapping->prot,
		.has_file = !anonymous && !mapping->shared,
	};

	region.may_change = !region.has_file || (mapping->prot & PROT_WRITE) ||
			    spans_overlap(&map->reused, mapping->start, mapping->end);
	for (const struct proc_map *before = mapping; mapping->inode && before >= map->maps.v;
	     before--) {
		if (before->inode == mapping->inode && !before->offset) {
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
static bool was_revoked(const struct code_map *map, const struct region *region)
{
	vec_for_each(mapping, &map->maps) {
		if (mapping->start < region->end && region->start < mapping->end &&
		    mapping->prot == PROT_READ)
			return true;
	}
	return false;
}

void code_map_refresh(struct code_map *map)
{
	typeof(map->regions) fresh = { 0 };

	map->maps_outdated = false;
	if (map->ended || proc_maps_read(&map->maps, map->reader, NULL) < 0 || !map->maps.nr)
		return;
	vec_for_each(mapping, &map->maps) {
		struct region *old = code_map_region(map, mapping->start), region;

		if (!(mapping->prot & PROT_EXEC) || starts_with(mapping->path, "/memfd:brperf"))
			continue;
		region = describe(map, mapping);
		if (old && covers(old, &region) && old->start == region.start &&
		    old->end == region.end && old->prot == region.prot) {
			region = *old;
			old->relied_on = false;
			old->prot = PROT_NONE; /* it is not gone */
		} else if (!(old && covers(old, &region)) && map->on_new_map) {
			map->on_new_map(map->context, map, mapping);
		}
		vec_push(&fresh, region);
	}

	vec_for_each(gone, &map->regions) {
		distrust(map, gone, everywhere);
		map->translation_outdated |= gone->prot && was_revoked(map, gone);
		map->files_gone += gone->prot && gone->has_file;
	}
	vec_free(&map->regions);
	map->regions = fresh;
	map->spans_outdated = true;
}

void code_map_note_change(struct code_map *map, u64 start, u64 size, bool executable)
{
	if (map->ended)
		return;
	map->maps_outdated |= executable;
	vec_for_each(span, &map->spans)
		map->maps_outdated |= span->start < start + size && start < span->end;
	vec_for_each(region, &map->regions) {
		if (region->start < start + size && start < region->end) {
			distrust(map, region, (struct span){ start, start + size });
			map->maps_outdated = true;
		}
	}
}

/* A page of a private file mapping stops being the file's when it is written to. */
static bool was_written(const struct code_map *map, const struct region *region)
{
	int pagemap = region->inode ? open_proc(map->reader, "pagemap", O_RDONLY) : -1;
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

void code_map_inspect(struct code_map *map)
{
	code_map_refresh(map);
	vec_for_each(region, &map->regions) {
		if (region->relied_on && was_written(map, region))
			distrust(map, region, everywhere);
	}
}

static enum span_kind kind_of_code(struct code_map *map, struct region *region)
{
	if (!region->relied_on && !region->may_change) {
		region->may_change = spans_overlap(&map->reused, region->start, region->end) ||
				     was_written(map, region);
		region->relied_on = !region->may_change;
	}
	if (region->relied_on)
		return SPAN_FIXED_CODE;
	return (region->prot & PROT_WRITE) || region->inode ? SPAN_WRITABLE_CODE :
							      SPAN_CHANGING_CODE;
}

/* All of @region but its restartable sequences. */
static void outline_code(struct code_map *map, struct region *region)
{
	enum span_kind kind = kind_of_code(map, region);
	u64 start = region->start;

	vec_for_each(hole, &map->restartable) {
		if (hole->start >= region->end || hole->end <= start)
			continue;
		if (start < hole->start)
			vec_push(&map->spans, { start, hole->start, kind });
		start = hole->end;
	}
	if (start < region->end)
		vec_push(&map->spans, { start, region->end, kind });
}

static bool belongs_to_code(const struct code_map *map, const struct proc_map *mapping)
{
	vec_for_each(region, &map->regions) {
		if (region->inode == mapping->inode)
			return mapping->inode && !mapping->shared;
	}
	return false;
}

void code_map_outline(struct code_map *map)
{
	if (map->maps_outdated)
		code_map_refresh(map);
	if (!map->spans_outdated)
		return;
	map->spans_outdated = false;
	map->spans_version++;
	map->spans.nr = 0;
	vec_for_each(mapping, &map->maps) {
		struct region *region = code_map_region(map, mapping->start);

		if (region && (mapping->prot & PROT_READ))
			outline_code(map, region);
		else if ((mapping->prot & PROT_READ) && belongs_to_code(map, mapping))
			vec_push(&map->spans, { mapping->start, mapping->end, SPAN_DATA });
	}
}

static int compare_spans(const void *a, const void *b)
{
	return COMPARE(((const struct span *)a)->start, ((const struct span *)b)->start);
}

void code_map_note_rseq(struct code_map *map, u64 address)
{
	struct rseq_section section;

	if (!rseq_may_lie_at(address) ||
	    code_map_read(map, address, &section, sizeof(section)) != sizeof(section) ||
	    !rseq_looks_right(&section) || !code_map_region(map, section.start) ||
	    !code_map_region(map, section.abort) ||
	    spans_overlap(&map->restartable, section.start, section.start + 1))
		return;
	vec_push(&map->restartable, { section.start, section.start + section.size });
	vec_sort(&map->restartable, compare_spans);
	map->translation_outdated = true;
	map->spans_outdated = true;
}
