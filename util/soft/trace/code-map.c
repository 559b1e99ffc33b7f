// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/code-map.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/soft/trace/segment.h"
#include "util/soft/x86/anchor-stub.h"
#include "util/soft/x86/rseq.h"

#define PAGE 4096
#define PAGEMAP_PRESENT BIT(63)
#define PAGEMAP_SWAPPED BIT(62)
#define PAGEMAP_FILE BIT(61)

static const struct code_span everywhere = { 0, UINT64_MAX };

static int open_proc(pid_t pid, const char *name, int flags)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return open(path, flags | O_CLOEXEC);
}

void code_map_init(struct code_map *map, pid_t pid, struct objects *objects)
{
	*map = (struct code_map){
		.pid = pid, .reader = pid, .objects = objects, .maps_outdated = true
	};
}

void code_map_free(struct code_map *map)
{
	vec_free(&map->regions);
	proc_maps_free(&map->maps);
	vec_free(&map->spans);
	vec_free(&map->patches);
	vec_free(&map->reused);
	vec_free(&map->restartable);
}

size_t code_map_read(const struct code_map *map, u64 address, void *buf, size_t size)
{
	ssize_t got = process_vm_readv(map->reader, &(struct iovec){ buf, size }, 1,
				       &(struct iovec){ (void *)(uintptr_t)address, size }, 1, 0);

	return MAX(got, 0);
}

int code_map_open_memory(const struct code_map *map)
{
	return open_proc(map->reader, "mem", O_RDWR);
}

bool code_map_write(const struct code_map *map, u64 address, const void *data, size_t size)
{
	int memory = code_map_open_memory(map);
	bool wrote = pwrite(memory, data, size, (off_t)address) == (ssize_t)size;

	close(memory);
	return wrote;
}

static bool spans_overlap(const code_span_vec *spans, u64 start, u64 end)
{
	vec_for_each(span, spans) {
		if (span->start < end && start < span->end)
			return true;
	}
	return false;
}

struct code_region *code_map_region(const struct code_map *map, u64 address)
{
	size_t i = vec_bisect(&map->regions, region, region->mapping.end <= address);

	return i < map->regions.nr && map->regions.v[i].mapping.start <= address ?
		       &map->regions.v[i] :
		       NULL;
}

bool code_map_overlaps(const struct code_map *map, u64 start, u64 end)
{
	size_t i = vec_bisect(&map->regions, region, region->mapping.end <= start);

	return i < map->regions.nr && map->regions.v[i].mapping.start < end;
}

location_t code_map_locate(const struct code_map *map, u64 address)
{
	const struct code_region *region = code_map_region(map, address);

	return region ? location_of(region->object,
				    address - region->mapping.start + region->mapping.offset) :
			NO_LOCATION;
}

/* The addresses of @changed, in @region, no longer hold the code that they did. */
static void distrust(struct code_map *map, struct code_region *region, struct code_span changed)
{
	if (!region->relied_on)
		return;
	vec_push(&map->reused, { MAX(region->mapping.start, changed.start),
				 MIN(region->mapping.end, changed.end) });
	region->relied_on = false;
	region->may_change = true;
	map->generation++;
	map->spans_outdated = true;
}

/* A JIT may map a memfd or a file twice, to write its code and to run it. */
static bool is_generated(const struct code_map *map, const struct proc_map *mapping)
{
	bool starts_memfd = starts_with(mapping->path, "/memfd:") &&
			    (!mapping->offset || mapping->offset == mapping->start);
	char magic[SELFMAG] = "";

	if (!mapping->inode)
		return !mapping->is_moved_text && strcmp(mapping->path, "[vdso]") != 0;
	if (!(mapping->shared || starts_memfd) || segment_is_named(mapping->path))
		return false;
	code_map_read(map, mapping->start - mapping->offset, magic, SELFMAG);
	return memcmp(magic, ELFMAG, SELFMAG) != 0;
}

static s32 shadow_shift(const struct code_map *map, const struct proc_map *mapping)
{
	const struct code_region *known = code_map_region(map, mapping->start);
	struct shadow_header header = { 0 };

	if (mapping->inode || mapping->prot != (PROT_READ | PROT_EXEC))
		return 0;
	if (known && known->mapping.start == mapping->start && known->mapping.end == mapping->end)
		return known->shadow_shift;
	code_map_read(map, mapping->start, &header, offsetof(struct shadow_header, counters));
	return header.magic == SHADOW_MAGIC ? (s32)header.shift : 0;
}

static struct code_region describe(struct code_map *map, const struct proc_map *mapping)
{
	bool anonymous = is_generated(map, mapping);
	bool nameless = !*mapping->path || starts_with(mapping->path, "[anon:");
	struct code_region region = {
		.mapping = *mapping,
		.has_file = !anonymous && !mapping->shared && !mapping->is_moved_text,
		.shadow_shift = shadow_shift(map, mapping),
	};
	const char *path;

	region.is_ours = region.shadow_shift || segment_is_named(mapping->path);
	path = nameless || region.is_ours ? "//anon" : mapping->path;
	map->has_news = true;
	region.object = objects_number(map->objects, path, anonymous ? map->pid : 0);
	region.mapping.path = strings_intern(&map->objects->paths, path);
	if (anonymous)
		region.mapping.offset = mapping->start;
	region.may_change = !region.has_file || (mapping->prot & PROT_WRITE) ||
			    spans_overlap(&map->reused, mapping->start, mapping->end);
	return region;
}

void code_map_inherit(struct code_map *map, const struct code_map *parent)
{
	vec_for_each(region, &parent->regions) {
		if (region->shadow_shift)
			vec_push(&map->regions, *region);
		else if (!region->is_ours)
			vec_push(&map->regions, describe(map, &region->mapping));
	}
}

/* Not by its path, which the kernel's records and procfs spell differently under a chroot. */
static bool covers(const struct code_region *old, const struct code_region *new)
{
	const struct proc_map *a = &old->mapping, *b = &new->mapping;

	return a->inode == b->inode && old->has_file == new->has_file && a->end >= b->end &&
	       a->start - a->offset == b->start - b->offset;
}

/* Checking the bytes would not notice. A JIT that makes code writable for a while is not meant. */
static bool was_revoked(const struct code_map *map, const struct code_region *region)
{
	vec_for_each(mapping, &map->maps) {
		if (mapping->start < region->mapping.end && region->mapping.start < mapping->end &&
		    mapping->prot == PROT_READ)
			return true;
	}
	return false;
}

void code_map_refresh(struct code_map *map)
{
	typeof(map->regions) fresh = { 0 };

	map->maps_outdated = false;
	map->refreshed_at = monotonic_ns();
	if (map->ended || proc_maps_read(&map->maps, map->reader, NULL) < 0 || !map->maps.nr)
		return;
	vec_for_each(mapping, &map->maps) {
		struct code_region *old = code_map_region(map, mapping->start), region;

		if (!(mapping->prot & PROT_EXEC))
			continue;
		region = describe(map, mapping);
		if (old && covers(old, &region)) {
			region.object = old->object;
			region.mapping.path = old->mapping.path;
			region.is_announced = old->is_announced;
		}
		if (old && covers(old, &region) && old->mapping.start == mapping->start &&
		    old->mapping.end == mapping->end && old->mapping.prot == mapping->prot) {
			region = *old;
			old->relied_on = false;
			old->mapping.prot = PROT_NONE; /* it is not gone */
		}
		vec_push(&fresh, region);
	}

	vec_for_each(gone, &map->regions) {
		distrust(map, gone, everywhere);
		map->generation += gone->mapping.prot && was_revoked(map, gone);
		map->files_gone += gone->mapping.prot && gone->has_file;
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
		if (region->mapping.start < start + size && start < region->mapping.end) {
			distrust(map, region, (struct code_span){ start, start + size });
			map->maps_outdated = true;
		}
	}
}

/* Takes the addresses from @start to @end out of the regions, and gives the index of the gap. */
static size_t make_gap(struct code_map *map, u64 start, u64 end)
{
	size_t i = vec_bisect(&map->regions, region, region->mapping.end <= start);

	while (i < map->regions.nr && map->regions.v[i].mapping.start < end) {
		struct code_region head = map->regions.v[i], tail = head;

		vec_remove(&map->regions, i);
		map->files_gone += head.has_file;
		if (head.mapping.start < start) {
			head.mapping.end = start;
			*vec_insert(&map->regions, i) = head;
			i++;
		}
		if (tail.mapping.end > end) {
			tail.mapping.offset += end - tail.mapping.start;
			tail.mapping.start = end;
			*vec_insert(&map->regions, i) = tail;
		}
	}
	return i;
}

/* The region is known at once, as the process may be gone before procfs can be asked. */
void code_map_note_mapping(struct code_map *map, const struct proc_map *mapping)
{
	struct code_region *old = code_map_region(map, mapping->start), region;
	size_t gap;

	code_map_note_change(map, mapping->start, mapping->end - mapping->start, mapping->path);
	if (!mapping->path)
		return;
	region = describe(map, mapping);
	if (old && covers(old, &region))
		return;
	gap = make_gap(map, mapping->start, mapping->end);
	*vec_insert(&map->regions, gap) = region;
}

int code_map_open_file(const struct code_map *map, const struct code_region *region)
{
	char path[PATH_MAX];
	struct stat st;

	snprintf(path, sizeof(path), "/proc/%d/root%s", map->reader, region->mapping.path);
	if (stat(path, &st) < 0 || !S_ISREG(st.st_mode) || st.st_ino != region->mapping.inode)
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Anchors, ours or an earlier recorder's, leave a page that is no longer the file's. */
static bool equals_file(const struct code_map *map, const struct code_region *region, int file,
			u64 page)
{
	u8 memory[PAGE], original[PAGE] = { 0 };

	if (code_map_read(map, page, memory, PAGE) != PAGE ||
	    pread(file, original, PAGE,
		  (off_t)(page - region->mapping.start + region->mapping.offset)) <= 0)
		return false;
	vec_for_each(patch, &map->patches) {
		if (patch->address - page < PAGE && memory[patch->address - page] == patch->value)
			original[patch->address - page] = patch->value;
	}
	return !memcmp(memory, original, PAGE);
}

/* A page of a private file mapping stops being the file's when it is written to. */
static bool was_written(const struct code_map *map, int pagemap, const struct code_region *region)
{
	bool written = false;
	u64 entries[512];
	int file = -1;

	if (!region->mapping.inode)
		return false;
	for (u64 page = region->mapping.start / PAGE; page < region->mapping.end / PAGE && !written;
	     page += ARRAY_SIZE(entries)) {
		size_t wanted = MIN(ARRAY_SIZE(entries), region->mapping.end / PAGE - page);
		ssize_t got = pread(pagemap, entries, wanted * sizeof(u64),
				    (off_t)(page * sizeof(u64)));

		for (ssize_t i = 0; i < got / (ssize_t)sizeof(u64) && !written; i++) {
			if (!(entries[i] & (PAGEMAP_PRESENT | PAGEMAP_SWAPPED)) ||
			    (entries[i] & PAGEMAP_FILE))
				continue;
			if (file < 0)
				file = code_map_open_file(map, region);
			written = !equals_file(map, region, file, (page + i) * PAGE);
		}
	}
	if (file >= 0)
		close(file);
	return written;
}

void code_map_look_for_writes(struct code_map *map)
{
	int pagemap = open_proc(map->reader, "pagemap", O_RDONLY);

	vec_for_each(region, &map->regions) {
		if (region->relied_on && was_written(map, pagemap, region))
			distrust(map, region, everywhere);
	}
	close(pagemap);
}

static enum span_kind kind_of_code(struct code_map *map, struct code_region *region)
{
	if (!region->relied_on && !region->may_change) {
		int pagemap = open_proc(map->reader, "pagemap", O_RDONLY);

		region->may_change = spans_overlap(&map->reused, region->mapping.start,
						   region->mapping.end) ||
				     was_written(map, pagemap, region);
		close(pagemap);
		region->relied_on = !region->may_change;
	}
	if (region->relied_on)
		return SPAN_FIXED_CODE;
	return (region->mapping.prot & PROT_WRITE) || region->mapping.inode ? SPAN_WRITABLE_CODE :
									      SPAN_CHANGING_CODE;
}

/* All of @region but its restartable sequences. */
static void outline_code(struct code_map *map, struct code_region *region)
{
	enum span_kind kind = kind_of_code(map, region);
	u64 start = region->mapping.start;

	vec_for_each(hole, &map->restartable) {
		if (hole->start >= region->mapping.end || hole->end <= start)
			continue;
		if (start < hole->start)
			vec_push(&map->spans, { start, hole->start, kind, 0 });
		start = hole->end;
	}
	if (start < region->mapping.end)
		vec_push(&map->spans, { start, region->mapping.end, kind, 0 });
}

static bool belongs_to_code(const struct code_map *map, const struct proc_map *mapping)
{
	vec_for_each(region, &map->regions) {
		if (region->mapping.inode == mapping->inode)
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
		struct code_region *region = code_map_region(map, mapping->start);

		if (region && region->shadow_shift)
			vec_push(&map->spans,
				 { mapping->start, mapping->end, SPAN_DATA, region->shadow_shift });
		if (region && region->is_ours)
			continue;
		if (region && (mapping->prot & PROT_READ))
			outline_code(map, region);
		else if ((mapping->prot & PROT_READ) && belongs_to_code(map, mapping))
			vec_push(&map->spans, { mapping->start, mapping->end, SPAN_DATA, 0 });
	}
}

static int compare_spans(const void *a, const void *b)
{
	return COMPARE(((const struct code_span *)a)->start, ((const struct code_span *)b)->start);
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
	map->generation++;
	map->spans_outdated = true;
}

bool code_map_is_restartable(const struct code_map *map, u64 pc)
{
	return spans_overlap(&map->restartable, pc, pc + 1);
}
