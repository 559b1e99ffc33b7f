/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Address spaces: which map held an address. */
#ifndef BRPERF_MACHINE_SPACE_H
#define BRPERF_MACHINE_SPACE_H

#include "util/base/arena.h"

struct binary;

enum map_kind {
	MAP_KIND_FILE,
	MAP_KIND_ANONYMOUS, /* JIT code, the heap, a stack */
	MAP_KIND_VDSO,
	MAP_KIND_KERNEL,
	MAP_KIND_MODULE, /* or a BPF program */
};

/* It never changes, and lives as long as the machine. A part of it may be mapped over. */
struct map {
	u64 start, end; /* end is exclusive */
	u64 pgoff; /* the file offset of @start; @start itself for anonymous and kernel code */
	enum map_kind kind;
	bool executable;
	bool is_overwritten; /* one function of a JIT, whose addresses another took later */
	u32 pid; /* of the process that mapped it */
	const char *path; /* as recorded; equal paths are equal pointers */
	const char *name; /* perf's short one: "libc.so.6", "[ext4]", "[JIT] tid 7"; likewise */
	struct binary *binary; /* never NULL, although its file may be missing */
	int fact_object; /* its index in the facts, or -1 */
};

/* The file offset, or the address where there is no file: what the facts call the offset. */
static inline u64 map_offset(const struct map *map, u64 address)
{
	return address - map->start + map->pgoff;
}

/*
 * One process's maps for a stretch of time, and the kernel's. It lives as long as the machine, and
 * an address that it maps keeps its meaning for good: new maps only fill its holes, and one that
 * replaces another starts a new space, as does exec. So count by space and address while reading,
 * and resolve afterwards.
 *
 * Any thread may look up, but not while another is in session_next() or machine_process().
 */
struct space {
	u32 pid;

	struct space_node *root;
	u32 owner; /* nodes with this tag are ours alone, and change in place */
	bool in_use; /* handed out with a sample */
	const struct space *before_exec; /* until the new program first runs */
	const struct space *kernel;
};

/* The process's map, or else the kernel's, or NULL. For branches, whose mode is not known. */
const struct map *space_find(const struct space *space, u64 address);
/* Only the maps of @cpumode, as perf has it for a sample's ip and call chain. */
const struct map *space_find_in_mode(const struct space *space, u8 cpumode, u64 address);

/* The rest is for the machine. */

/* Holds the nodes of all spaces. Zeroed is empty. */
struct space_pool {
	struct arena arena;
	u32 last_owner;
};

/* Gives @to the maps of @from, in constant time. */
void space_share(struct space_pool *pool, struct space *to, struct space *from);
/* Maps [start, end), which lies inside @map, over whatever is there. */
void space_insert(struct space_pool *pool, struct space *space, u64 start, u64 end,
		  const struct map *map);

struct space_piece {
	u64 start, end;
	const struct map *map;
};

/* The lowest of the space's own pieces that ends after @address, or NULL. */
const struct space_piece *space_next_piece(const struct space *space, u64 address);

#endif
