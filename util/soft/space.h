/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_SPACE_H
#define BRPERF_SOFT_SPACE_H

#include "util/record/proc.h"
#include "util/soft/layout.h"
#include "util/soft/objects.h"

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
struct space {
	pid_t pid;
	pid_t reader; /* a thread of it that lives; its leader may not */
	int memory;
	struct objects *objects;
	VEC(struct region) regions;
	struct proc_maps maps; /* as last read */
	span_vec reused; /* addresses that have held other code */
	span_vec restartable; /* rseq critical sections */
	VEC(struct readable_span) spans; /* as space_outline() left them */
	u32 spans_version;
	u32 files_gone; /* regions, whose addresses another file may take */
	bool ended; /* by an exec, so procfs tells of another program */
	bool maps_outdated, spans_outdated;
	bool translation_outdated;
	void (*on_new_map)(void *context, const struct space *space, const struct proc_map *map);
	void *context;
};

/* Fails, with errno set, if the process is gone or not ours to read. Close it all the same. */
int space_open(struct space *space, pid_t pid, struct objects *objects);
void space_close(struct space *space);

/* Gives how many bytes could be read. */
size_t space_read(const struct space *space, u64 address, void *buf, size_t size);
bool space_write(const struct space *space, u64 address, const void *data, size_t size);

/* Reads the maps again. This moves the regions. */
void space_refresh(struct space *space);
/* The program has mapped, unmapped or reprotected these addresses. */
void space_note_change(struct space *space, u64 start, u64 size, bool executable);
/* Without such news: looks for any sign that code which we rely on has changed. */
void space_inspect(struct space *space);

/* NULL if there is no code at @address, as far as the last refresh knows. */
struct region *space_region(const struct space *space, u64 address);
spot_t space_spot(const struct space *space, u64 address);
/* Brings the spans up to date, and from then on relies on the code that seems fixed. */
void space_outline(struct space *space);

/* If a struct rseq_cs lies at @address, keeps its section from being translated. */
void space_note_rseq(struct space *space, u64 address);
bool spans_overlap(const span_vec *spans, u64 start, u64 end);

#endif
