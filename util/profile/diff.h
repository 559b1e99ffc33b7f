/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compares two profiles: the whole run, the functions that account for it, and their blocks. */
#ifndef BRPERF_PROFILE_DIFF_H
#define BRPERF_PROFILE_DIFF_H

#include "util/base/intern.h"
#include "util/profile/blocks.h"
#include "util/profile/runs.h"
#include "util/profile/scatter.h"

/*
 * Read each side with diff_profile_config(), set its profile, and call diff_compare().
 *
 * An amount is the mean of one run. A change is a fraction of the old total, so the functions'
 * changes add up to the total's. With diff->shares, amounts are fractions of their side's total.
 */

enum side { OLD, NEW, NR_SIDES };
enum metric { METRIC_TIME, METRIC_INSTRUCTIONS, METRIC_BRANCHES, NR_METRICS };

/* For OPT_CHOICE. */
extern const char *const metric_names[];

/* With one run on each side nothing tells this relative standard deviation of a run's time. */
#define ASSUMED_SPREAD 0.05

struct diff_config {
	enum metric metric; /* of the functions and blocks */
	bool shares; /* the runs did different amounts of work */
	double confidence; /* in (0, 1) */
};

/* What METRIC_TIME is counted in. Without any cycles, taken branches stand in. */
enum time_unit { UNIT_NS, UNIT_CYCLES, UNIT_PASSES };

struct diff_side {
	const struct profile *profile;
	struct runs runs;
	struct scatters scatters;

	const struct profile_event *event;
	struct blocks blocks; /* BLOCKS_BRANCH; none without stacks */
	double amounts[NR_METRICS]; /* before any filter by binary or symbol, and never shares */
	double samples; /* that tell where the time went */
	double spread; /* the relative standard deviation of a run's time; negative if unknown */
	double wall_ns; /* 0 if unknown */
	bool filtered; /* some of the amounts are in no function */
};

struct change {
	double amounts[NR_SIDES];
	double change, low, high; /* the last two bound its interval */
};

static inline bool change_is_real(const struct change *change)
{
	return change->low > 0 || change->high < 0;
}

enum match { MATCH_NONE, MATCH_ADDRESS, MATCH_CODE, MATCH_LINE, MATCH_SYMBOL };

enum verdict {
	VERDICT_NOISE,
	VERDICT_SAME, /* by true counts */
	VERDICT_SLOWER,
	VERDICT_FASTER,
	VERDICT_MORE, /* instructions or branches; for a block, in each pass */
	VERDICT_FEWER,
	VERDICT_MORE_OFTEN,
	VERDICT_LESS_OFTEN,
	VERDICT_NEW,
	VERDICT_VANISHED,
	VERDICT_MOVED, /* and otherwise the same */
};

/* "noise", "more-often" */
const char *verdict_name(enum verdict verdict);

static inline bool verdict_is_change(enum verdict verdict)
{
	return verdict != VERDICT_NOISE && verdict != VERDICT_SAME && verdict != VERDICT_MOVED;
}

struct block_pair {
	const struct block *blocks[NR_SIDES]; /* one may be NULL */
	struct diff_function *function;
	enum match match;
	enum verdict verdict;
	double amounts[NR_SIDES], change; /* of the metric */
	double executions[NR_SIDES]; /* in one run; 0 if unknown */
	double count_ratio; /* how many times as often it ran; 0 if unknown */
	double per_pass[NR_SIDES]; /* cycles, instructions or branches; 0 if unknown */
};

static inline const struct block *latest_block(const struct block_pair *pair)
{
	return pair->blocks[NEW] ?: pair->blocks[OLD];
}

enum move {
	MOVE_NONE,
	MOVE_RENAMED, /* from @other */
	MOVE_INLINED, /* into @other; its code there still counts as its own */
	MOVE_OUTLINED, /* out of @other, likewise */
	/* Without debug information: @other vanished from among its callees, or appeared there. */
	MOVE_ABSORBED,
	MOVE_SHED,
};

struct diff_function {
	const char *name, *binary; /* untrusted; @binary is "" for "[kernel]" and "[unsampled]" */
	struct change change; /* of the metric */
	enum verdict verdict;
	enum move move;
	const char *other;
	double amounts[NR_METRICS][NR_SIDES]; /* the instructions may be estimates, or 0 */
	struct place places[NR_SIDES]; /* of its hottest code; without a binary if there is none */
	VEC(struct block_pair *) pairs; /* the changes first; each kind by the size of the change */

	/* While it is worked out. */
	struct diff_function *merged_into;
	double hottest[NR_SIDES];
	double *by_run[NR_SIDES]; /* the weight of its samples in each run; may be NULL */
};

struct function_namer;

/* Zeroed is empty. */
struct diff {
	struct diff_config config;
	struct diff_side sides[NR_SIDES];

	bool shares; /* as asked, or because the recordings do not tell their length */
	bool counted; /* both sides have true counts */
	bool by_cycles; /* both sides' blocks have cycles */
	enum time_unit unit;
	struct change totals[NR_METRICS]; /* only the time's unless @counted; none with @shares */
	VEC(struct diff_function *) functions; /* by the size of their change */
	VEC(struct block_pair) pairs; /* first those of the new blocks, in their order */

	struct function_namer *namer;
	struct arena arena;
};

struct profile_config diff_profile_config(struct diff_side *side);
/* Fails if the recordings lack what the metric needs. Free the diff before its profiles. */
int diff_compare(struct diff *diff, const struct diff_config *config, struct error *err);
void diff_free(struct diff *diff);

static inline bool diff_assumes_spread(const struct diff *diff)
{
	return diff->sides[OLD].spread < 0 && diff->sides[NEW].spread < 0;
}

/* Whether the metric's total has grown by more than @fraction, and beyond the noise. */
bool diff_regressed(const struct diff *diff, double fraction);

/* Each is the sum of the smaller of two shares, in percent; negative if neither side has any. */
struct overlap {
	double edges, blocks, indirect_calls;
};

struct overlap diff_overlap(const struct diff *diff);

#endif
