/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ties a profile's binaries to the recordings that they come from. */
#ifndef BRPERF_PROFILE_RECORDINGS_H
#define BRPERF_PROFILE_RECORDINGS_H

#include "util/profile/profile.h"

struct binary_alias {
	struct binary *key;
	struct binary *same;
};

struct earlier_binary {
	u64 key; /* the hash of its build-id or path, plus one for each collision */
	struct binary *binary;
};

/* An object in the facts of a recording. */
struct fact_link {
	struct binary *binary;
	const struct facts *facts;
	u32 recording, object;
};

/* Zeroed is empty. */
struct profile_recordings {
	HASH(struct binary_alias) aliases;
	u32 last_alias;
	size_t nr_earlier; /* the aliases that finished recordings left */
	HASH(struct earlier_binary) earlier;
	size_t nr_indexed; /* of those aliases, in @earlier */
	u32 nr;
	VEC(struct fact_link) links; /* by binary */
};

/* The place of a run-time address. @map may be NULL. */
struct place recordings_place(struct profile_recordings *recordings, const struct map *map,
			      u64 address);

/* Learns of the binaries that @apart has given places in, and frees it. */
void recordings_take_binaries(struct profile_recordings *recordings,
			      struct profile_recordings *apart);

/* A map for each object in the session's facts, or NULL for one that it lacks. In @arena. */
const struct map **recordings_fact_maps(const struct session *session, struct arena *arena);

static inline u64 fact_run_time_address(const struct map *map, u64 offset)
{
	return map ? offset - map->pgoff + map->start : offset;
}

/* Call it when a recording has been read. @maps may be NULL if it has no facts. */
void recordings_end_one(struct profile_recordings *recordings, const struct facts *facts,
			const struct map *const *maps);
void recordings_free(struct profile_recordings *recordings);

#endif
