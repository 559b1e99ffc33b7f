/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes maps of records: it works out what a path names, and finds the binary for it. */
#ifndef BRPERF_MACHINE_MAPS_H
#define BRPERF_MACHINE_MAPS_H

#include "util/base/intern.h"
#include "util/machine/machine.h"
#include "util/sym/jit.h"

struct path_info {
	const char *key;
	u32 build_id; /* its index in the header's, plus 1 */
	struct build_id content_id;
};

struct object_index {
	struct {
		const char *path;
		uintptr_t pid;
	} key;
	int index;
};

/* Zeroed, with the first two set, is empty. */
struct map_maker {
	const struct header *header;
	struct binaries *binaries;
	struct strings strings;
	struct arena arena;
	VEC(struct map *) maps;
	HASH(struct path_info) paths;
	size_t nr_build_ids_seen;
	HASH(struct object_index) objects;
	bool has_facts;
};

/* NULL if the record maps nothing. */
struct map *make_user_map(struct map_maker *maker, const struct record *record);
struct map *make_kernel_map(struct map_maker *maker, const struct record *record);
struct map *make_ksymbol_map(struct map_maker *maker, const struct record_ksymbol *ksymbol);
struct map *make_jit_map(struct map_maker *maker, u32 pid, const struct jit_change *change);

/* A stream may bring its facts last. */
void map_maker_take_facts(struct map_maker *maker);
void map_maker_free(struct map_maker *maker);

#endif
