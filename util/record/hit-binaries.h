/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the binaries that have samples, for their build-ids and the cache. */
#ifndef BRPERF_RECORD_HIT_BINARIES_H
#define BRPERF_RECORD_HIT_BINARIES_H

#include "util/record/host.h"

/*
 * Which binaries have samples. Addresses are only noted as they come, and matched with the maps at
 * the end, so the order of the records does not matter and the file need not be read again.
 */
struct hit_binaries;

struct hit_binaries *hit_binaries_new(void);
void hit_binaries_free(struct hit_binaries *binaries);

/* Opens the file at once, while its container exists and before it can be rebuilt. */
void hit_binaries_add_map(struct hit_binaries *binaries, const struct record_mmap *map);
void hit_binaries_add_fork(struct hit_binaries *binaries, u32 pid, u32 parent);
void hit_binaries_add_address(struct hit_binaries *binaries, u32 pid, u64 address);
void hit_binaries_add_sample(struct hit_binaries *binaries, const struct sample *sample);

/* Puts their build-ids and names into @header, and if @cache, the binaries into the build-id cache.
 */
void hit_binaries_finish(struct hit_binaries *binaries, const kernel_module_vec *modules,
			 struct header *header, bool cache, struct notes *notes);

/* The file behind a running process's map, or -1. An older file passes even under another inode. */
int open_mapped_file(const struct record_mmap *map, time_t unchanged_since);

#endif
