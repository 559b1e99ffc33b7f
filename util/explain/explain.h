/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why the hot code is slow: a ranked list of findings, each with its evidence and advice. */
#ifndef BRPERF_EXPLAIN_EXPLAIN_H
#define BRPERF_EXPLAIN_EXPLAIN_H

#include "util/profile/profile.h"

/*
 *	explain_prepare(&config), read the profile, explain_profile(), explanation_free().
 *
 * Shares are in percent of all the time: on a CPU in user space or the kernel, and asleep. No time
 * is in two findings. All text is untrusted, as it holds names from the recording.
 */

enum basis { BASIS_MEASURED, BASIS_ESTIMATED, BASIS_MODELLED };

/* "measured", "estimated", "modelled". */
const char *basis_name(enum basis basis);

struct finding_evidence {
	enum basis basis;
	const char *text;
	string_vec listing; /* instructions or call stacks to show below it; often empty */
};

#define MAX_ADVICE 2

struct finding {
	const char *kind; /* "memory", "short-loop" */
	const char *summary; /* one sentence, without a full stop */

	struct place place; /* the instruction; no binary if it is about the whole program */
	VEC(struct place) other_places; /* its other branches, or inlined copies */
	const char *symbol; /* NULL if there is none */
	struct source_line source; /* in that function itself; line 0 if unknown */
	struct source_frame inlined; /* the innermost inlined function there; or zeroes */
	VEC(struct range_key) blocks; /* the code that it is about */

	double share; /* the time at stake */
	enum basis basis; /* of @share */
	double bound; /* the time of all the code concerned, so no cure gains more */
	VEC(struct finding_evidence) evidence;
	const char *advice[MAX_ADVICE]; /* the second may be NULL */
};

/* Time in a function for which no rule has a cause. */
struct unexplained {
	struct place place; /* its first instruction that was seen */
	double share;
};

struct explanation {
	VEC(struct finding) findings; /* the largest share first */
	VEC(struct unexplained) unexplained; /* likewise; only the largest */
	double unexplained_share; /* of all that no finding has */
	double seconds; /* what the shares are of; 0 if unknown */
	double kernel_share, asleep_share;
	bool has_time; /* false: shares are of executed instructions */
	struct notes notes;
	struct arena arena;
};

/* Zeroed is the default. */
struct explain_config {
	string_vec symbols; /* only these functions; none: all */
	/* Faster on a large program, for views that show findings beside code. Has no footprint. */
	bool only_hot_functions;
	bool measure; /* run the hot blocks alone, for their cost with warm caches */
};

/* Adds what the rules need to the configuration of a profile that is yet to be read. */
void explain_prepare(struct profile_config *config);
/* It borrows from the profile. @config may be NULL. */
struct explanation *explain_profile(const struct profile *profile,
				    const struct explain_config *config);
void explanation_free(struct explanation *explanation);

/* The factor by which the program would be faster without all of finding->bound; may be infinite.
 */
double finding_speedup(const struct finding *finding);
bool finding_is_at(const struct finding *finding, struct place place);
/* Whether it is about some of @code. */
bool finding_concerns(const struct finding *finding, struct range_key code);

#endif
