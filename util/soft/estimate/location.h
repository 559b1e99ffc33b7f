/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names for instructions that hold across processes and runs. */
#ifndef BRPERF_SOFT_ESTIMATE_LOCATION_H
#define BRPERF_SOFT_ESTIMATE_LOCATION_H

#include "util/base/hash.h"
#include "util/base/intern.h"
#include "util/data/facts.h"

/* An instruction's name in every process and run: an object's number above its offset. */
typedef u64 location_t;

#define LOCATION_OFFSET_BITS 48
#define NO_LOCATION UINT64_MAX

static inline location_t location_of(u32 object, u64 offset)
{
	return (u64)object << LOCATION_OFFSET_BITS | (offset & (BIT(LOCATION_OFFSET_BITS) - 1));
}

static inline u32 location_object(location_t location)
{
	return location >> LOCATION_OFFSET_BITS;
}

static inline u64 location_offset(location_t location)
{
	return location & (BIT(LOCATION_OFFSET_BITS) - 1);
}

struct object {
	struct {
		const char *path;
		u64 pid; /* 0 unless the code has no file */
	} key;
};

struct objects {
	HASH(struct object) table;
	struct strings paths;
};

/* Past the last number that a location can hold, objects share it. */
static inline u32 objects_number(struct objects *objects, const char *path, u32 pid)
{
	struct object *object = hash_get(&objects->table,
					 { strings_intern(&objects->paths, path), pid });

	return MIN(object - objects->table.v, UINT16_MAX - 1);
}

static inline void objects_free(struct objects *objects)
{
	hash_free(&objects->table);
	strings_free(&objects->paths);
}

#endif
