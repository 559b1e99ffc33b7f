/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The executed instructions, by category, extension and vector width. */
#ifndef BRPERF_EXPLAIN_MIX_H
#define BRPERF_EXPLAIN_MIX_H

#include "util/explain/footprint.h"

/* Each instruction is in one class of each aspect, but for memory, where it may be in none. */
enum mix_aspect { MIX_CATEGORY, MIX_EXTENSION, MIX_WIDTH, MIX_MEMORY, NR_MIX_ASPECTS };

struct mix_class {
	const char *key; /* its name */
	double instructions;
};

/* Of a program, a binary or a function. */
struct mix {
	struct mix_key {
		struct binary *binary;
		const struct symbol *symbol;
	} key;
	double instructions;
	HASH(struct mix_class) classes[NR_MIX_ASPECTS]; /* the largest first; not for look-up */
	struct footprint footprint;
};

enum mix_scope { MIX_OF_PROGRAM, MIX_BY_BINARY, MIX_BY_FUNCTION };

struct mixes {
	HASH(struct mix) list; /* the largest first; not for look-up */
	double instructions;
	double passes, undecoded_passes; /* through blocks; the latter lack x86 code */
};

/* For the whole run if the event has executions; else for its stacks. It needs config.ranges. */
void mixes_build(struct mixes *mixes, const struct profile *profile,
		 const struct profile_event *event, enum mix_scope scope);
void mixes_free(struct mixes *mixes);

#endif
