// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/loop-time.h"

#define LINE_SIZE 64
#define MOST_LOOP_EDGES 100
#define MOST_VISITS_MISSED 30
#define MOST_PACE_RATIO 1.4

double shares_add_time(struct shares *shares, location_t location, double ns)
{
	struct code_line *line = hash_find(&shares->lines, location / LINE_SIZE);

	if (!line || line->is_shared)
		return ns;
	line->kept_ns += (float)ns;
	return 0;
}

struct claim {
	bool is_loop;
	bool moves_on; /* from one loop to another */
	bool is_apart; /* all of its time has been kept for it */
	double ns, branch_ns;
};

/* An edge comes up late, and then so often that chance cannot have kept it away. */
static bool moves_on(const struct path *path)
{
	vec_for_each(step, &path->steps) {
		if (step->visits > MOST_VISITS_MISSED &&
		    (double)step->visits * step->first_visit >
			    MOST_VISITS_MISSED * (double)(path->branches.nr - step->first_visit))
			return true;
	}
	return false;
}

/* Its time would be spread over the other loop's branches. */
static bool is_in_passing(const struct code_line *line, const struct claim *claim)
{
	return claim->moves_on && line->branch_ns &&
	       MAX(claim->branch_ns / line->branch_ns, line->branch_ns / claim->branch_ns) >
		       MOST_PACE_RATIO;
}

static void claim_edge(struct shares *shares, struct range_edge *edge, struct claim *claim)
{
	claim->is_apart &= !edge->is_shared;
	if (edge->is_shared)
		return;
	edge->is_shared = !claim->is_loop;
	for (u64 key = edge->key.start / LINE_SIZE; key <= edge->key.end / LINE_SIZE; key++) {
		struct code_line *line = hash_get(&shares->lines, key);

		claim->is_apart &= !line->is_shared;
		if (is_in_passing(line, claim))
			continue;
		claim->ns += line->kept_ns;
		line->kept_ns = 0;
		line->branch_ns = (float)claim->branch_ns;
		line->is_shared |= !claim->is_loop;
	}
}

static double take(double *from, double share)
{
	double ns = *from * share;

	*from -= ns;
	return ns;
}

double shares_claim(struct shares *shares, const struct path *path, const struct burst_rate *rate,
		    double completeness, double *thread_ns)
{
	struct claim claim = { .is_loop = rate->edges <= MOST_LOOP_EDGES,
			       .branch_ns = rate->native_ns / path->branches.nr,
			       .is_apart = completeness >= 1 };
	size_t known_lines = shares->lines.nr;

	claim.moves_on = claim.is_loop && moves_on(path);
	vec_for_each(step, &path->steps) {
		if (step->edge && completeness >= 1)
			claim_edge(shares, step->edge, &claim);
	}
	if (!claim.is_loop || !claim.is_apart || shares->lines.nr != known_lines)
		claim.ns += take(thread_ns, completeness) +
			    take(&shares->orphaned_ns, completeness / 2);
	return claim.ns;
}

double shares_loop_branch_ns(const struct shares *shares, location_t location)
{
	const struct code_line *line = hash_find(&shares->lines, location / LINE_SIZE);

	return line && !line->is_shared ? line->branch_ns : 0;
}

void shares_free(struct shares *shares)
{
	hash_free(&shares->lines);
}
