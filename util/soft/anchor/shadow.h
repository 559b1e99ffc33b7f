/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The shadow of one mapping of text: its stubs, their counters, and the branches to them. */
#ifndef BRPERF_SOFT_ANCHOR_SHADOW_H
#define BRPERF_SOFT_ANCHOR_SHADOW_H

#include "util/soft/jit/process.h"
#include "util/soft/x86/anchor-stub.h"

struct anchor {
	struct long_branch branch; /* as in the file */
	bool is_placed;
	u64 hits; /* as last read */
};

struct shadow {
	struct shadow_header header;
	u64 start, end; /* of its mapping, which begins with the header */
	struct anchor anchors[ANCHORS_PER_SHADOW];
	u32 nr_anchors;
};

static inline u64 shadow_text(const struct shadow *shadow)
{
	return shadow->start + SHADOW_HEADER_SIZE - shadow->header.shift;
}

struct shadow_request {
	struct code_span text;
	bool may_block_heap; /* nothing but malloc() extends that, which has another way */
	bool is_threaded;
};

/* By way of a stopped thread. It is inherited by a fork, and left out of core dumps. */
enum skip shadow_map(struct shadow *shadow, struct tracee *tracee,
		     const struct registers *registers, struct shadow_request request);
/* No branch may lead there, and no thread be in it. */
enum skip shadow_unmap(const struct shadow *shadow, struct tracee *tracee);
/* Takes over one that a fork has copied or a dead recorder has left. False if another uses it. */
bool shadow_adopt(struct shadow *shadow, struct code_map *map, const struct code_region *region);

/* These need no stop. */

/* The anchor for @branch, which is not placed yet if it is new; NULL if there is no room. */
struct anchor *shadow_anchor_for(struct shadow *shadow, struct code_map *map,
				 const struct long_branch *branch);
/* Each does nothing if the program no longer has the shadow, or has changed the branch. */
bool shadow_place(const struct shadow *shadow, const struct code_map *map, struct anchor *anchor);
void shadow_withdraw(const struct shadow *shadow, const struct code_map *map,
		     struct anchor *anchor);
/* False if the process has gone. */
bool shadow_read_hits(struct shadow *shadow, const struct code_map *map);

#endif
