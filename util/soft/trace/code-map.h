/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a process has code, which files that is from, and whether it may change. */
#ifndef BRPERF_SOFT_TRACE_CODE_MAP_H
#define BRPERF_SOFT_TRACE_CODE_MAP_H

#include "util/record/proc.h"
#include "util/soft/estimate/location.h"
#include "util/soft/x86/layout.h"

struct code_span {
	u64 start, end;
};

typedef VEC(struct code_span) code_span_vec;

/* An executable mapping. */
struct code_region {
	struct proc_map mapping; /* for code without a file, the offset is the address */
	u32 object;
	bool has_file; /* one that holds this code, for views to read */
	bool is_ours; /* a workspace or a shadow, of this recorder or another */
	s32 shadow_shift; /* or 0; see anchor-stub.h */
	bool may_change; /* so its translation must check it */
	bool relied_on; /* the agent has been told that it will not */
	bool is_announced; /* in the recording */
};

/* A byte of a file's code that may have been changed for an anchor. */
struct code_patch {
	u64 address;
	u8 value;
};

/* It holds no descriptor, so any thread of the recorder can use it. */
struct code_map {
	pid_t pid;
	pid_t reader; /* a thread of the process that lives; its leader may not */
	struct objects *objects;
	VEC(struct code_region) regions;
	struct proc_maps maps; /* as last read */
	code_span_vec reused; /* addresses that have held other code */
	VEC(struct code_patch) patches;
	code_span_vec restartable; /* rseq critical sections */
	VEC(struct readable_span) spans; /* as code_map_outline() left them */
	u64 refreshed_at;
	u32 spans_version;
	u32 generation; /* grows when translations are no longer right */
	u32 files_gone; /* regions, whose addresses another file may take */
	bool ended; /* by an exec, so procfs tells of another program */
	bool maps_outdated, spans_outdated;
	bool has_news; /* a region may not be announced yet */
};

void code_map_init(struct code_map *map, pid_t pid, struct objects *objects);
/* After a fork. */
void code_map_inherit(struct code_map *map, const struct code_map *parent);
void code_map_free(struct code_map *map);

/* Gives how many bytes could be read. */
size_t code_map_read(const struct code_map *map, u64 address, void *buf, size_t size);
/* /proc/PID/mem, which can write to code too. */
int code_map_open_memory(const struct code_map *map);
bool code_map_write(const struct code_map *map, u64 address, const void *data, size_t size);

/* Reads the maps again. This and the next move the regions. */
void code_map_refresh(struct code_map *map);
/* The program has mapped or reprotected memory. Its path is NULL unless it is code. */
void code_map_note_mapping(struct code_map *map, const struct proc_map *mapping);
/* The same, or it has unmapped it, and no more is known. */
void code_map_note_change(struct code_map *map, u64 start, u64 size, bool executable);
/* Looks for pages that were written to all the same, as through /proc/PID/mem. */
void code_map_look_for_writes(struct code_map *map);

/* The file of a region, by the path that the process would use. -1 if that is now another. */
int code_map_open_file(const struct code_map *map, const struct code_region *region);

/* NULL if there is no code at @address, as far as is known. */
struct code_region *code_map_region(const struct code_map *map, u64 address);
bool code_map_overlaps(const struct code_map *map, u64 start, u64 end);
location_t code_map_locate(const struct code_map *map, u64 address);
/* Brings the spans up to date, and from then on relies on the code that seems fixed. */
void code_map_outline(struct code_map *map);

/* If a struct rseq_cs lies at @address, keeps its section from being translated. */
void code_map_note_rseq(struct code_map *map, u64 address);
bool code_map_is_restartable(const struct code_map *map, u64 pc);

#endif
