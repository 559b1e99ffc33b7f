/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the unwind table of each file that the running program has mapped. */
#ifndef BRPERF_SOFT_DECODE_FRAME_TABLES_H
#define BRPERF_SOFT_DECODE_FRAME_TABLES_H

#include <time.h>

#include "util/soft/trace/code-map.h"
#include "util/sym/frame-table.h"

struct table_of_file {
	struct {
		u64 device, inode, size, changed_ns;
	} key;
	struct frame_table *table; /* may be NULL */
};

struct table_of_object {
	struct {
		u64 version, object;
	} key;
	struct frame_table *table; /* may be NULL */
};

/* Zeroed is empty. */
struct frame_tables {
	HASH(struct table_of_file) files;
	HASH(struct table_of_object) objects;
	struct frame_table *vdso;
	time_t began;
};

/* NULL if it has none. @version tells apart the maps in which one path may mean different files. */
struct frame_table *frame_tables_find(struct frame_tables *tables, const struct code_map *map,
				      u64 version, const struct code_region *region);
/* A build runs thousands of programs once. Then it is time to free all, and start again. */
bool frame_tables_are_many(const struct frame_tables *tables);
void frame_tables_free(struct frame_tables *tables);

#endif
