/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory that the recorder shares with a program, by System V IPC. */
#ifndef BRPERF_SOFT_TRACE_SEGMENT_H
#define BRPERF_SOFT_TRACE_SEGMENT_H

#include <sys/types.h>

#include "util/base/types.h"

/*
 * A program attaches it by its id, so no descriptor is involved. It is marked as removed from the
 * start, and goes when its last mapping does.
 */
struct segment {
	int id;
	u8 *memory;
	u64 size;
};

#define HUGE_PAGE_SIZE ((u64)2 << 20)

/* For the thread @tid to attach: it is that one's user's, and in its IPC namespace. */
bool segment_create(struct segment *segment, pid_t tid, u64 size);
void segment_close(struct segment *segment);
/* Whether a mapping with this @path is of such a segment. Its inode is then the id. */
bool segment_is_named(const char *path);
/* How many mappings it has, in all processes; 0 if that cannot be told. */
unsigned int segment_nr_mappings(pid_t tid, int id);

#endif
