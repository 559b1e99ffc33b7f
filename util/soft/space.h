/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_SPACE_H
#define BRPERF_SOFT_SPACE_H

#include "util/record/proc.h"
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
	bool translated;
	bool relied_on; /* there is a translation that does not */

	u64_vec functions; /* where they start, in order */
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
	bool ended; /* by an exec, so procfs tells of another program */
	bool maps_outdated;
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
/* The reverse; 0 if the process has no such code. */
u64 space_address(const struct space *space, spot_t spot);
/* Gives a descriptor of its executable, or -1. */
int space_open_program(const struct space *space);
/* Call before translating from it: settles region->may_change. */
void space_rely_on(struct space *space, struct region *region);

/* If a struct rseq_cs lies at @address, keeps its section from being translated. */
void space_note_rseq(struct space *space, u64 address);
bool spans_overlap(const span_vec *spans, u64 start, u64 end);

#endif
