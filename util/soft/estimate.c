// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/estimate.h"

#include <math.h>

#include "util/base/sort.h"

/*
 * A block with few timer samples is drawn toward the program's mean cycles per instruction, as if
 * that had been seen in this many samples. Without it most rare blocks would cost 0 and a few a
 * lot.
 */
#define PRIOR_SAMPLES 1.0

/* From one cut to the next. A cut is where a range starts, or just after where one ends. */
struct segment {
	spot_t start;
	spot_t first, last; /* its instructions */
	double executions, entered; /* in all, and by a branch */
	double ns, samples; /* once the skid is undone */
	double arrival_ns,
		arrival_samples; /* at its first instruction: spent on what came before */
	double cycles, cycles_before;
	s64 bursts, ranges;
	u32 instructions;
};

/* An edge's three cuts. */
enum cut { CUT_START, CUT_AFTER, CUT_TARGET, NR_CUTS };

struct segments {
	struct segment *v;
	size_t nr, cap;
	u32 *of_cut; /* the segment that starts at each cut of each edge */
	u64_vec starts; /* again, as they are quicker to search */
};

struct numbered_cut {
	spot_t spot;
	u64 number;
};

static u64 spot_of_cut(const void *cut, void *context)
{
	return ((const struct numbered_cut *)cut)->spot;
}

/* The segment that @spot is in, or NULL. */
static struct segment *segment_at(const struct segments *segments, spot_t spot)
{
	size_t after = vec_bisect(&segments->starts, start, *start <= spot);

	return after ? &segments->v[after - 1] : NULL;
}

static struct segment *segment_of(const struct tally *tally, const struct segments *segments,
				  const struct edge *edge, enum cut cut)
{
	return &segments->v[segments->of_cut[(edge - tally->edges.v) * NR_CUTS + cut]];
}

static void cut(const struct tally *tally, struct segments *segments)
{
	VEC(struct numbered_cut) cuts = { 0 };

	vec_reserve(&cuts, tally->edges.nr * NR_CUTS);
	vec_for_each(edge, &tally->edges) {
		vec_push(&cuts, { edge->key.start, cuts.nr });
		vec_push(&cuts, { edge->key.end + 1, cuts.nr });
		vec_push(&cuts, { edge->key.target, cuts.nr });
	}
	vec_sort_by_key(&cuts, .key = spot_of_cut);
	segments->of_cut = xcalloc(cuts.nr, sizeof(*segments->of_cut));
	vec_for_each(cut, &cuts) {
		if (!segments->starts.nr || *vec_last(&segments->starts) != cut->spot)
			vec_push(&segments->starts, cut->spot);
		segments->of_cut[cut->number] = segments->starts.nr - 1;
	}
	vec_free(&cuts);
	vec_extend(segments, segments->starts.nr);
	vec_for_each(segment, segments)
		segment->start = segments->starts.v[segment - segments->v];
}

static void find_instructions(const struct tally *tally, struct segment *segment)
{
	for (spot_t spot = segment->start; spot < segment[1].start;
	     spot = ALIGN_DOWN(spot, 64) + 64) {
		const struct instruction_starts *starts = hash_find(&tally->starts, spot / 64);
		u64 mask = starts ? starts->mask >> spot % 64 : 0;

		if (segment[1].start - spot < 64)
			mask &= BIT(segment[1].start - spot) - 1;
		if (!mask)
			continue;
		if (!segment->instructions)
			segment->first = spot + __builtin_ctzll(mask);
		segment->last = spot + 63 - __builtin_clzll(mask);
		segment->instructions += __builtin_popcountll(mask);
	}
}

/* As differences at the cuts, and then their running sums. */
static void count_executions(const struct tally *tally, struct segments *segments)
{
	vec_for_each(edge, &tally->edges) {
		struct segment *first = segment_of(tally, segments, edge, CUT_START);
		struct segment *after = segment_of(tally, segments, edge, CUT_AFTER);

		first->executions += edge->count;
		after->executions -= edge->count;
		first->bursts += edge->bursts;
		after->bursts -= edge->bursts;
		first->ranges += edge->count > 0;
		after->ranges -= edge->count > 0;
		first->entered += edge->count;
	}
	vec_for_each(segment, segments) {
		if (segment > segments->v) {
			segment->executions += segment[-1].executions;
			segment->bursts += segment[-1].bursts;
			segment->ranges += segment[-1].ranges;
		}
		if (segment->ranges)
			find_instructions(tally, segment);
		else
			segment->executions = 0;
	}
}

/*
 * A timer interrupt waits for the slow instruction to finish, and so names the one after it. For
 * the first of a segment that is one of its predecessors, each in proportion to its count.
 */
static void attribute_time(const struct tally *tally, struct segments *segments)
{
	vec_for_each(time, &tally->times) {
		struct segment *segment = segment_at(segments, time->key);

		if (!segment || !segment->instructions)
			continue;
		if (time->key <= segment->first) {
			segment->arrival_ns += time->ns;
			segment->arrival_samples += time->samples;
		} else {
			segment->ns += time->ns;
			segment->samples += time->samples;
		}
	}
}

static void hand_back(const struct segment *to, struct segment *from, double share)
{
	from->ns += to->arrival_ns * share;
	from->samples += to->arrival_samples * share;
}

static void undo_skid(const struct tally *tally, struct segments *segments)
{
	double *arrivals = xcalloc(segments->nr, sizeof(*arrivals));

	vec_for_each(edge, &tally->edges)
		arrivals[segment_of(tally, segments, edge, CUT_TARGET) - segments->v] +=
			edge->count;
	vec_for_each(segment, segments) {
		double fallen_in = segment->executions - segment->entered;
		double *total = &arrivals[segment - segments->v];
		struct segment *before = segment;

		if (!segment->arrival_ns)
			continue;
		if (fallen_in <= segment->executions * 1e-9)
			fallen_in = 0;
		while (fallen_in && before > segments->v && !(--before)->instructions)
			;
		*total += fallen_in;
		hand_back(segment, before, *total ? fallen_in / *total : 1);
	}
	vec_for_each(edge, &tally->edges) {
		const struct segment *target = segment_of(tally, segments, edge, CUT_TARGET);

		if (target->arrival_ns && edge->count)
			hand_back(target, segment_of(tally, segments, edge, CUT_AFTER) - 1,
				  edge->count / arrivals[target - segments->v]);
	}
	free(arrivals);
}

static void divide(const struct tally *tally, struct segments *segments)
{
	double cycles_per_ns = tally->facts.cycles_per_ns;
	double instructions = 0, prior_cycles, per_instruction = 1, sum = 0;

	vec_for_each(segment, segments)
		instructions += segment->executions * segment->instructions;
	if (instructions > 0 && tally->user_ns > 0)
		per_instruction = tally->user_ns * cycles_per_ns / instructions;
	prior_cycles = PRIOR_SAMPLES * cycles_per_ns *
		       (tally->timer_samples ? tally->user_ns / tally->timer_samples : 1e9);

	vec_for_each(segment, segments) {
		segment->cycles_before = sum;
		if (!segment->instructions)
			continue;
		segment->cycles = (segment->ns * cycles_per_ns + prior_cycles) /
				  (segment->executions +
				   prior_cycles / (per_instruction * segment->instructions));
		sum += segment->cycles;
	}
}

static void state_blocks(struct tally *tally, const struct segments *segments)
{
	vec_for_each(segment, segments) {
		if (!segment->instructions)
			continue;
		*vec_add(&tally->facts.blocks) = (struct fact_block){
			.object = spot_object(segment->first),
			.instructions = segment->instructions,
			.start = spot_offset(segment->first),
			.end = spot_offset(segment->last),
			.timer_samples = lround(segment->samples),
			.bursts = MIN((u64)segment->bursts, tally->facts.bursts),
			.executions = MAX(segment->executions, 0),
			.cycles = MAX(segment->cycles, 0),
		};
	}
}

static void state_edge(struct facts *facts, const struct edge *edge)
{
	double per_modelled = edge->modelled ? edge->count / edge->modelled : 0;

	*vec_add(&facts->edges) = (struct fact_edge){
		.object = spot_object(edge->key.start),
		.target_object = spot_object(edge->key.target),
		.start = spot_offset(edge->key.start),
		.end = spot_offset(edge->key.end),
		.target = spot_offset(edge->key.target),
		.count = edge->count,
		.mispredicts = edge->mispredicts * per_modelled,
		.misses = edge->misses * per_modelled,
		.instructions = edge->instructions,
		.branches = edge->nr_not_taken + 1,
		.loads = edge->loads,
		.stores = edge->stores,
		.type = edge->type,
	};
}

static int compare_code(const void *left, const void *right)
{
	const struct fact_code *a = left, *b = right;

	return COMPARE(a->pid, b->pid)		       ?:
		       COMPARE(a->address, b->address) ?:
							 COMPARE(a->time, b->time);
}

void estimate_cycles(struct tally *tally)
{
	struct facts *facts = &tally->facts;
	struct segments segments = { 0 };

	cut(tally, &segments);
	count_executions(tally, &segments);
	attribute_time(tally, &segments);
	undo_skid(tally, &segments);
	divide(tally, &segments);

	vec_for_each(edge, &tally->edges) {
		edge->cycles = segment_of(tally, &segments, edge, CUT_AFTER)->cycles_before -
			       segment_of(tally, &segments, edge, CUT_START)->cycles_before;
		if (facts->exact && edge->count)
			state_edge(facts, edge);
	}
	vec_for_each(object, &tally->objects.table)
		vec_push(&facts->objects, { object->key.path, object->key.pid });
	state_blocks(tally, &segments);
	vec_sort(&facts->code, compare_code);
	facts->timer_samples = tally->timer_samples;
	free(segments.of_cut);
	vec_free(&segments.starts);
	vec_free(&segments);
}
