// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: replay [-v] TRUTH RUN...
 *
 * Runs the estimator again on what `record --dump-evidence` has saved, and compares each RUN with
 * the TRUTH that --exact saved. So a change to the estimator can be judged on the same evidence.
 */
#include <math.h>
#include <stdio.h>

#include "util/soft/estimate/block-cycles.h"
#include "util/soft/estimate/burst-weights.h"
#include "util/soft/estimate/evidence-dump.h"

#define HOT_SHARE 0.01

struct replayed {
	struct evidence evidence;
	struct bursts bursts;
};

struct weighed_error {
	double error, weight;
};

typedef VEC(struct weighed_error) error_vec;

static void replay(struct replayed *run, const char *path)
{
	struct error err;
	double *weights;

	*run = (struct replayed){ 0 };
	if (bursts_open(&run->bursts, &err) < 0 ||
	    evidence_restore(&run->evidence, &run->bursts, path, &err) < 0) {
		fprintf(stderr, "replay: %s\n", err.text);
		exit(1);
	}
	weights = xcalloc(run->bursts.nr + 1, sizeof(*weights));
	if (!run->evidence.facts.exact)
		weigh_bursts(&run->evidence, &run->bursts, weights);
	estimate_cycles(&run->evidence);
	free(weights);
}

static int compare_errors(const void *a, const void *b)
{
	return COMPARE(((const struct weighed_error *)a)->error,
		       ((const struct weighed_error *)b)->error);
}

static double median(error_vec *errors)
{
	double rest = 0, found = NAN;

	vec_sort(errors, compare_errors);
	vec_for_each(each, errors)
		rest += each->weight / 2;
	vec_for_each(each, errors) {
		found = rest > 0 ? each->error : found;
		rest -= each->weight;
	}
	vec_free(errors);
	return found;
}

static double total_branches(const struct evidence *evidence)
{
	double sum = 0;

	vec_for_each(edge, &evidence->edges)
		sum += edge->count * edge_count_of(edge, SOFT_BRANCHES);
	return sum;
}

/* Objects have their own numbers in each run. */
static u32 object_in(struct evidence *to, const struct evidence *from, u32 object)
{
	return objects_number(&to->objects, from->objects.table.v[object].key.path, 0);
}

static location_t location_in(struct evidence *to, const struct evidence *from, location_t location)
{
	return location_of(object_in(to, from, location_object(location)),
			   location_offset(location));
}

static double edge_overlap(struct evidence *run, const struct evidence *truth)
{
	double run_total = 0, true_total = 0, overlap = 0;
	HASH(struct range_edge) branches = { 0 };

	vec_for_each(edge, &run->edges) {
		run_total += edge->count;
		hash_get(&branches, { 0, edge->key.end, edge->key.target })->count += edge->count;
	}
	vec_for_each(edge, &truth->edges)
		true_total += edge->count;
	vec_for_each(edge, &truth->edges) {
		struct range_edge *seen = hash_get(&branches,
						   { 0, location_in(run, truth, edge->key.end),
						     location_in(run, truth, edge->key.target) });
		double common = MIN(edge->count / true_total, seen->count / run_total);

		seen->count -= common * run_total;
		overlap += common;
	}
	hash_free(&branches);
	return overlap;
}

static double executions_at(const struct facts *facts, u32 object, u64 offset)
{
	size_t i = vec_bisect(&facts->blocks, block,
			      block->object < object ||
				      (block->object == object && block->end < offset));
	const struct fact_block *block = &facts->blocks.v[i];

	return i < facts->blocks.nr && block->object == object && block->start <= offset ?
		       block->executions :
		       0;
}

static void compare(struct evidence *run, const struct evidence *truth, bool is_verbose)
{
	double all_cycles = truth->user_ns * truth->facts.cycles_per_ns, sure = 0, covered = 0;
	error_vec executions = { 0 }, cycles = { 0 }, stated = { 0 };

	vec_for_each(block, &truth->facts.blocks) {
		u32 object = object_in(run, truth, block->object);
		double share = block->executions * block->cycles / all_cycles;
		double error =
			executions_at(&run->facts, object, block->start) / block->executions - 1;

		vec_push(&executions, { fabs(error), share });
		if (is_verbose && share >= HOT_SHARE)
			printf("    %8" PRIx64
			       " %5.1f%% of the time, %7.1f cycles, executions %+6.1f%%\n",
			       block->start, 100 * share, block->cycles, 100 * error);
	}
	vec_for_each(edge, &truth->edges) {
		struct estimate estimate = { 0 };
		double share = edge->count * edge->cycles / all_cycles, error;

		if (share < HOT_SHARE / 10)
			continue;
		facts_estimate(&run->facts, object_in(run, truth, location_object(edge->key.start)),
			       location_offset(edge->key.start), location_offset(edge->key.end),
			       &estimate);
		error = fabs(estimate.cycles / edge->cycles - 1);
		if (share >= HOT_SHARE) {
			vec_push(&cycles, { error, 1 });
			vec_push(&stated, { estimate.error, 1 });
		}
		sure += estimate.sure;
		covered += estimate.sure && fabs(estimate.cycles - edge->cycles) <=
						    2 * estimate.error * estimate.cycles;
	}
	printf("%+8.1f%% %9.1f%% %6.1f%% %6.1f%% %7.0f%% %7.1f%%",
	       100 * (total_branches(run) / total_branches(truth) - 1), 100 * median(&executions),
	       100 * median(&cycles), 100 * median(&stated), 100 * covered / sure,
	       100 * edge_overlap(run, truth));
}

int main(int argc, char **argv)
{
	bool is_verbose = argc > 1 && !strcmp(argv[1], "-v");
	struct replayed truth, run;

	if (argc < 3 + is_verbose) {
		fputs("Usage: replay [-v] TRUTH RUN...\n", stderr);
		return 2;
	}
	replay(&truth, argv[1 + is_verbose]);
	puts(" branches executions  cycles  stated  covered  overlap  bursts samples anchors");
	for (int i = 2 + is_verbose; i < argc; i++) {
		replay(&run, argv[i]);
		compare(&run.evidence, &truth.evidence, is_verbose);
		printf(" %7u %7" PRIu64 " %7zu  %s\n", run.bursts.nr, run.evidence.timer_samples,
		       run.bursts.windows.nr, argv[i]);
		bursts_close(&run.bursts);
		evidence_free(&run.evidence);
	}
	bursts_close(&truth.bursts);
	evidence_free(&truth.evidence);
	return 0;
}
