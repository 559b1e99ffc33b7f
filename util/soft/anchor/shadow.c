// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/anchor/shadow.h"

#include <sys/mman.h>
#include <unistd.h>

#include "util/soft/jit/inject.h"
#include "util/soft/jit/mappings.h"
#include "util/soft/trace/task-status.h"

#define PAGE 4096
#define LOWEST_ADDRESS MIB
#define FARTHEST_CPU_NUMBER (64 * KIB) /* from the thread pointer */

static u64 counters_size(const struct shadow_header *header)
{
	return header->cpu_number_at ? ANCHORS_PER_SHADOW / COUNTERS_PER_BANK * BANK_ALIGNMENT :
				       PAGE;
}

static void put_at(struct shadow *shadow, struct code_span text, s64 shift)
{
	shadow->header.shift = shift;
	shadow->start = text.start + shift - SHADOW_HEADER_SIZE;
	shadow->end = text.end + shift + PAGE;
	shadow->header.counters = ALIGN_DOWN(shadow->start - counters_size(&shadow->header),
					     BANK_ALIGNMENT);
}

/* With a gap on each side, so that the kernel merges it with nothing. */
static bool has_room(const struct shadow *shadow, const struct proc_maps *maps)
{
	size_t next = vec_bisect(maps, mapping, mapping->end < shadow->header.counters);

	return shadow->header.counters >= LOWEST_ADDRESS && shadow->header.counters < shadow->end &&
	       next < maps->nr && maps->v[next].start > shadow->end;
}

/* Above a library is the room for the stack, and above a program that for its heap. */
static bool find_room(struct shadow *shadow, const struct tracee *tracee,
		      struct shadow_request request)
{
	const struct proc_maps *maps = &tracee->process->map.maps;
	u64 heap = task_heap_start(tracee->tid);
	s64 farthest = SHADOW_FARTHEST_STEP -
		       (s64)(request.text.end - request.text.start) / SHADOW_STEP;

	for (s64 step = 1; step <= farthest; step++) {
		put_at(shadow, request.text, -step * SHADOW_STEP);
		if (request.text.start > (u64)step * SHADOW_STEP && has_room(shadow, maps) &&
		    (shadow->end < heap || shadow->start > heap + UINT32_MAX))
			return true;
	}
	for (s64 step = 1; step <= farthest && request.text.end < heap; step++) {
		put_at(shadow, request.text, step * SHADOW_STEP);
		if (has_room(shadow, maps) &&
		    (shadow->end < heap || (step == farthest && request.may_block_heap)))
			return true;
	}
	return false;
}

static struct injected_call map_call(u64 start, u64 size, int protection)
{
	return (struct injected_call){
		CALL_MMAP,
		{ start, size, protection,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, UINT32_MAX }
	};
}

static enum skip map_both(struct shadow *shadow, struct tracee *tracee)
{
	enum { CODE, COUNTERS = 2, NR_CALLS = 4 };
	const u64 starts[] = { [CODE] = shadow->start, [COUNTERS] = shadow->header.counters };
	const u64 sizes[] = {
		[CODE] = shadow->end - shadow->start, [COUNTERS] = counters_size(&shadow->header)
	};
	const struct injected_call calls[NR_CALLS] = {
		map_call(starts[CODE], sizes[CODE], PROT_READ | PROT_EXEC),
		{ CALL_MADVISE, { CALL_LAST_MAPPING, sizes[CODE], MADV_DONTDUMP } },
		map_call(starts[COUNTERS], sizes[COUNTERS], PROT_READ | PROT_WRITE),
		{ CALL_MADVISE, { CALL_LAST_MAPPING, sizes[COUNTERS], MADV_DONTDUMP } },
	};
	u64 results[NR_CALLS], unused;
	enum skip skip = inject_calls(tracee, calls, NR_CALLS, results);

	tracee->process->map.maps_outdated = true;
	if (skip)
		return skip;
	if (results[CODE] == starts[CODE] && results[COUNTERS] == starts[COUNTERS] &&
	    code_map_write(&tracee->process->map, shadow->start, &shadow->header,
			   sizeof(shadow->header)))
		return SKIP_NONE;
	for (int part = CODE; part <= COUNTERS && !skip; part += COUNTERS) {
		if (!call_failed(results[part]))
			skip = inject_calls(tracee,
					    &(struct injected_call){
						    CALL_MUNMAP, { results[part], sizes[part] } },
					    1, &unused);
	}
	return skip ?: SKIP_NO_CACHE;
}

enum skip shadow_map(struct shadow *shadow, struct tracee *tracee,
		     const struct registers *registers, struct shadow_request request)
{
	/* The C library has the kernel keep the number in its thread's storage, for rseq. */
	s64 cpu_number_at = (s64)(tracee->rseq_area - registers->fs_base);

	*shadow = (struct shadow){ .header = { .magic = SHADOW_MAGIC, .owner = getpid() } };
	if (request.is_threaded) {
		if (!tracee->rseq_area || !cpu_number_at ||
		    llabs(cpu_number_at) > (s64)FARTHEST_CPU_NUMBER)
			return SKIP_NO_CACHE;
		shadow->header.cpu_number_at = (s32)cpu_number_at;
	}
	code_map_refresh(&tracee->process->map);
	if (!find_room(shadow, tracee, request) ||
	    !mappings_can_spare(tracee->tid, shadow->end - shadow->header.counters))
		return SKIP_NO_CACHE;
	return map_both(shadow, tracee);
}

/* Through one descriptor, which an exec would leave with the old memory. */
static int open_memory(const struct shadow *shadow, const struct code_map *map)
{
	int memory = code_map_open_memory(map);
	struct shadow_header now;
	size_t size = offsetof(struct shadow_header, owner);

	if (pread(memory, &now, size, (off_t)shadow->start) == (ssize_t)size &&
	    !memcmp(&now, &shadow->header, size))
		return memory;
	close(memory);
	return -1;
}

static bool write_to(int memory, u64 address, const void *data, size_t size)
{
	return pwrite(memory, data, size, (off_t)address) == (ssize_t)size;
}

enum skip shadow_unmap(const struct shadow *shadow, struct tracee *tracee)
{
	const struct injected_call calls[] = {
		{ CALL_MUNMAP, { shadow->start, shadow->end - shadow->start } },
		{ CALL_MUNMAP, { shadow->header.counters, counters_size(&shadow->header) } },
	};
	int memory = open_memory(shadow, &tracee->process->map);
	u64 results[ARRAY_SIZE(calls)];

	if (memory < 0)
		return SKIP_NONE;
	close(memory);
	return inject_calls(tracee, calls, ARRAY_SIZE(calls), results);
}

static void note_patch(const struct shadow *shadow, struct code_map *map, struct long_branch branch)
{
	long_branch_shift(&branch, shadow->header.shift);
	vec_push(&map->patches, { branch.site + branch.size - 1, branch.bytes[branch.size - 1] });
}

bool shadow_adopt(struct shadow *shadow, struct code_map *map, const struct code_region *region)
{
	struct shadow_header *header = &shadow->header;

	*shadow = (struct shadow){ .start = region->mapping.start, .end = region->mapping.end };
	if (code_map_read(map, shadow->start, header, sizeof(*header)) != sizeof(*header) ||
	    header->magic != SHADOW_MAGIC ||
	    (header->owner != getpid() && task_lives(header->owner)))
		return false;
	header->owner = getpid();
	code_map_write(map, shadow->start + offsetof(struct shadow_header, owner), &header->owner,
		       sizeof(header->owner));
	while (shadow->nr_anchors < ANCHORS_PER_SHADOW && header->sites[shadow->nr_anchors]) {
		u64 site = header->sites[shadow->nr_anchors];
		struct anchor *anchor = &shadow->anchors[shadow->nr_anchors++];
		u8 code[X86_LONGEST_INSN];

		if (!long_branch_decode(&anchor->branch, code,
					code_map_read(map, site, code, sizeof(code)), site))
			continue;
		anchor->is_placed = anchor->branch.target - shadow->start <
				    shadow->end - shadow->start;
		if (anchor->is_placed)
			long_branch_shift(&anchor->branch, -header->shift);
		note_patch(shadow, map, anchor->branch);
	}
	return true;
}

struct anchor *shadow_anchor_for(struct shadow *shadow, struct code_map *map,
				 const struct long_branch *branch)
{
	u32 number = shadow->nr_anchors;
	u8 stub[ANCHOR_STUB_SIZE];
	bool is_written;
	int memory;

	for (struct anchor *anchor = shadow->anchors; anchor < shadow->anchors + number; anchor++) {
		if (anchor->branch.site == branch->site)
			return anchor;
		if (llabs((s64)(anchor->branch.target - branch->target)) < ANCHOR_STUB_SIZE)
			return NULL;
	}
	if (number == ANCHORS_PER_SHADOW)
		return NULL;
	memory = open_memory(shadow, map);
	is_written = write_to(memory, branch->target + shadow->header.shift, stub,
			      anchor_stub_assemble(stub, &shadow->header, number, branch)) &&
		     write_to(memory,
			      shadow->start + offsetof(struct shadow_header, sites) +
				      number * sizeof(u64),
			      &branch->site, sizeof(u64));
	close(memory);
	if (!is_written)
		return NULL;
	note_patch(shadow, map, *branch);
	shadow->anchors[shadow->nr_anchors++] = (struct anchor){ .branch = *branch };
	return &shadow->anchors[number];
}

static bool redirect(const struct shadow *shadow, const struct code_map *map,
		     const struct anchor *anchor, bool to_stub)
{
	struct long_branch from = anchor->branch, to = from;
	int memory = open_memory(shadow, map);
	u8 now[X86_LONGEST_INSN];
	bool is_done;

	long_branch_shift(to_stub ? &to : &from, shadow->header.shift);
	is_done = from.size && pread(memory, now, from.size, (off_t)from.site) == from.size &&
		  !memcmp(now, from.bytes, from.size) &&
		  write_to(memory, to.site + to.size - 1, &to.bytes[to.size - 1], 1);
	close(memory);
	return is_done;
}

bool shadow_place(const struct shadow *shadow, const struct code_map *map, struct anchor *anchor)
{
	anchor->is_placed = redirect(shadow, map, anchor, true);
	return anchor->is_placed;
}

void shadow_withdraw(const struct shadow *shadow, const struct code_map *map, struct anchor *anchor)
{
	redirect(shadow, map, anchor, false);
	anchor->is_placed = false;
}

bool shadow_read_hits(struct shadow *shadow, const struct code_map *map)
{
	long nr_cpus = shadow->header.cpu_number_at ? sysconf(_SC_NPROCESSORS_CONF) : 1;
	size_t size = MIN(nr_cpus, BANK_MOST_CPUS) * BANK_BYTES_PER_CPU;
	u64 hits[ANCHORS_PER_SHADOW] = { 0 }, *bank = xmalloc(size), magic = 0;
	bool is_whole = true;

	for (u32 first = 0; first < shadow->nr_anchors && is_whole; first += COUNTERS_PER_BANK) {
		is_whole = code_map_read(map, shadow_counter(&shadow->header, first), bank, size) ==
			   size;
		for (size_t i = 0; is_whole && i < size / sizeof(*bank); i++)
			hits[first + i % COUNTERS_PER_BANK] += bank[i];
	}
	free(bank);
	/* Still there afterwards, so those were not another program's bytes. */
	code_map_read(map, shadow->start, &magic, sizeof(magic));
	if (!is_whole || magic != SHADOW_MAGIC)
		return false;
	for (u32 i = 0; i < shadow->nr_anchors; i++)
		shadow->anchors[i].hits = hits[i];
	return true;
}
