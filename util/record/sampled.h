/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_RECORD_SAMPLED_H
#define BRPERF_RECORD_SAMPLED_H

#include "util/record/host.h"

/*
 * Which binaries have samples. Addresses are only noted as they come, and matched with the maps at
 * the end, so the order of the records does not matter and the file need not be read again.
 */
struct sampled;

struct sampled *sampled_new(void);
void sampled_free(struct sampled *sampled);

/* Opens the file at once, while its container exists and before it can be rebuilt. */
void sampled_add_map(struct sampled *sampled, const struct record_mmap *map);
void sampled_add_fork(struct sampled *sampled, u32 pid, u32 parent);
void sampled_add_address(struct sampled *sampled, u32 pid, u64 address);
void sampled_add_sample(struct sampled *sampled, const struct sample *sample);

/* Puts their build-ids into @header, and if @cache, the binaries into the build-id cache. */
void sampled_finish(struct sampled *sampled, const kernel_module_vec *modules,
		    struct header *header, bool cache, struct notes *notes);

#endif
