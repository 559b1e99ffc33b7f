/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives code on both sides of a diff one function, also where it has moved. */
#ifndef BRPERF_PROFILE_DIFF_NAMES_H
#define BRPERF_PROFILE_DIFF_NAMES_H

#include "util/profile/diff.h"

struct function_namer *namer_new(struct diff *diff);
void namer_free(struct function_namer *namer);

/* Whether the other side ran this very build. */
bool namer_is_shared(struct function_namer *namer, enum side side, struct binary *binary);
/* Equal for binaries that are the same build. */
u64 build_hash(struct binary *binary);

/* These add to diff->functions what is not there yet. */
struct diff_function *namer_function_at(struct function_namer *namer, enum side side,
					struct place place);
/* For time that is in no code, such as "[kernel]". */
struct diff_function *namer_special(struct function_namer *namer, const char *name);

/*
 * Call the first for all code of both sides with its share, and then the second. From then on, a
 * function that one build inlines and the other does not has its inlined code too.
 */
void namer_weigh_inlining(struct function_namer *namer, enum side side, struct place place,
			  double share);
void namer_settle_inlining(struct function_namer *namer);

#endif
