/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_TRACE_CODE_MAP_H
#define BRPERF_SOFT_TRACE_CODE_MAP_H

#include "util/record/proc.h"
#include "util/soft/estimate/location.h"
#include "util/soft/x86/layout.h"

struct span {
	u64 start, end;
};

typedef VEC(struct span) span_vec;

/* An executable mapping. */
struct region {
	u64 start, end, offset, inode;
	u64 image; /* where its file's ELF header is mapped, or 0 */
	u32 object;
	u32 prot;
	bool has_file; /* one that holds this code, for views to read */
	bool may_change; /* so its translation must check it */
	bool relied_on; /* the agent has been told that it will not */
};

/* The code of a traced process. */
struct code_map {
	pid_t pid;
	pid_t reader; /* a thread of it that lives; its leader may not */
	int memory;
	struct objects *objects;
	VEC(struct region) regions;
	struct proc_maps maps; /* as last read */
	span_vec reused; /* addresses that have held other code */
	span_vec restartable; /* rseq critical sections */
	VEC(struct readable_span) spans; /* as code_map_outline() left them */
	u32 spans_version;
	u32 files_gone; /* regions, whose addresses another file may take */
	bool ended; /* by an exec, so procfs tells of another program */
	bool maps_outdated, spans_outdated;
	bool translation_outdated;
	void (*on_new_map)(void *context, const struct code_map *map,
			   const struct proc_map *mapping);
	void *context;
};

/* Fails, with errno set, if the process is gone or not ours to read. Close it all the same. */
int code_map_open(struct code_map *map, pid_t pid, struct objects *objects);
void code_map_close(struct code_map *map);

/* Gives how many bytes could be read. */
size_t code_map_read(const struct code_map *map, u64 address, void *buf, size_t size);
bool code_map_write(const struct code_map *map, u64 address, const void *data, size_t size);

/* Reads the maps again. This moves the regions. */
void code_map_refresh(struct code_map *map);
/* The program has mapped, unmapped or reprotected these addresses. */
void code_map_note_change(struct code_map *map, u64 start, u64 size, bool executable);
/* Without such news: looks for any sign that code which we rely on has changed. */
void code_map_inspect(struct code_map *map);

/* NULL if there is no code at @address, as far as the last refresh knows. */
struct region *code_map_region(const struct code_map *map, u64 address);
location_t code_map_locate(const struct code_map *map, u64 address);
/* Brings the spans up to date, and from then on relies on the code that seems fixed. */
void code_map_outline(struct code_map *map);

/* If a struct rseq_cs lies at @address, keeps its section from being translated. */
void code_map_note_rseq(struct code_map *map, u64 address);
bool spans_overlap(const span_vec *spans, u64 start, u64 end);

#endif
