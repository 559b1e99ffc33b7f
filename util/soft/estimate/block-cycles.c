// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/estimate/block-cycles.h"

#include <math.h>

#include "util/base/sort.h"

/*
 * What is known of a block before its timer samples. Without it, most rare blocks would cost 0 and
 * a few a lot. Nearly all cost about the program's mean for each instruction, but one that waits
 * for memory may cost a hundred times that. Within each kind, costs are distributed exponentially.
 */
static const struct kind {
	double share, cost;
} kinds[] = { { 0.965, 0.75 }, { 0.034, 5 }, { 0.001, 60 } };

/* From one cut to the next. A cut is where a range starts, or just after where one ends. */
struct segment {
	double executions, entered; /* in all, and by a branch */
	double executions_error;
	double cycles_before;
	float ns, samples; /* once the skid is undone */
	float arrival_ns, arrival_samples; /* at its first instruction: spent on what came before */
	float cycles;
	u32 first, last; /* its instructions, from its start */
	u32 instructions;
	s32 ranges;
	u32 bursts; /* its differences wrap around */
};

/* An edge's three cuts. */
enum cut { CUT_START, CUT_AFTER, CUT_TARGET, NR_CUTS };

struct segments {
	struct segment *v;
	size_t nr, cap;
	u32 *of_cut; /* the segment that starts at each cut of each edge */
	u64_vec starts;
};

/* The cuts in 64 bytes of code. There are far fewer of these to sort than cuts. */
struct cut_line {
	u64 key;
	u64 mask;
	u32 first_segment;
};

struct cut_lines {
	HASH(struct cut_line) table;
};

/* The segment that @location is in, or NULL. */
static struct segment *segment_at(const struct segments *segments, location_t location)
{
	size_t after = vec_bisect(&segments->starts, start, *start <= location);

	return after ? &segments->v[after - 1] : NULL;
}

static struct segment *segment_of(const struct evidence *evidence, const struct segments *segments,
				  const struct range_edge *edge, enum cut cut)
{
	return &segments->v[segments->of_cut[(edge - evidence->edges.v) * NR_CUTS + cut]];
}

static location_t start_of(const struct segments *segments, const struct segment *segment)
{
	return segments->starts.v[segment - segments->v];
}

/* Gives the number of its line, above its place there. */
static u32 mark_cut(struct cut_lines *lines, location_t location)
{
	struct cut_line *line = hash_get(&lines->table, location / 64);

	line->mask |= BIT(location % 64);
	return (line - lines->table.v) * 64 + location % 64;
}

static u64 key_of_line(const void *number, void *context)
{
	return ((struct cut_lines *)context)->table.v[*(const u32 *)number].key;
}

static void list_starts(struct cut_lines *lines, u64_vec *starts)
{
	u32_vec order = { 0 };

	vec_for_each(line, &lines->table)
		vec_push(&order, order.nr);
	vec_sort_by_key(&order, .key = key_of_line, .context = lines);
	vec_for_each(number, &order) {
		struct cut_line *line = &lines->table.v[*number];

		line->first_segment = starts->nr;
		for (u64 mask = line->mask; mask; mask &= mask - 1)
			vec_push(starts, line->key * 64 + __builtin_ctzll(mask));
	}
	vec_free(&order);
}

static void cut(const struct evidence *evidence, struct segments *segments)
{
	u32 *cuts = xcalloc(evidence->edges.nr * NR_CUTS, sizeof(*cuts));
	struct cut_lines lines = { 0 };

	segments->of_cut = cuts;
	vec_for_each(edge, &evidence->edges) {
		cuts[CUT_START] = mark_cut(&lines, edge->key.start);
		cuts[CUT_AFTER] = mark_cut(&lines, edge->key.end + 1);
		cuts[CUT_TARGET] = mark_cut(&lines, edge->key.target);
		cuts += NR_CUTS;
	}
	list_starts(&lines, &segments->starts);
	for (u32 *cut = segments->of_cut; cut < cuts; cut++) {
		const struct cut_line *line = &lines.table.v[*cut / 64];

		*cut = line->first_segment +
		       __builtin_popcountll(line->mask & (BIT(*cut % 64) - 1));
	}
	hash_free(&lines.table);
	vec_extend(segments, segments->starts.nr);
}

static void find_instructions(const struct evidence *evidence, struct segment *segment,
			      location_t start, location_t end)
{
	for (location_t location = start; location < end;
	     location = ALIGN_DOWN(location, 64) + 64) {
		const struct instruction_starts *starts = hash_find(&evidence->starts,
								    location / 64);
		u64 mask = starts ? starts->mask >> location % 64 : 0;

		if (end - location < 64)
			mask &= BIT(end - location) - 1;
		if (!mask)
			continue;
		if (!segment->instructions)
			segment->first = location - start + __builtin_ctzll(mask);
		segment->last = location - start + 63 - __builtin_clzll(mask);
		segment->instructions += __builtin_popcountll(mask);
	}
}

/* As differences at the cuts, and then their running sums. */
static void count_executions(const struct evidence *evidence, struct segments *segments)
{
	vec_for_each(edge, &evidence->edges) {
		struct segment *first = segment_of(evidence, segments, edge, CUT_START);
		struct segment *after = segment_of(evidence, segments, edge, CUT_AFTER);

		first->executions += edge->count;
		after->executions -= edge->count;
		/* Ranges that overlap come in the same bursts, so their errors add up. */
		first->executions_error += edge->count_error;
		after->executions_error -= edge->count_error;
		first->bursts += edge->bursts;
		after->bursts -= edge->bursts;
		first->ranges += edge->count > 0;
		after->ranges -= edge->count > 0;
		first->entered += edge->count;
	}
	vec_for_each(segment, segments) {
		if (segment > segments->v) {
			segment->executions += segment[-1].executions;
			segment->executions_error += segment[-1].executions_error;
			segment->bursts += segment[-1].bursts;
			segment->ranges += segment[-1].ranges;
		}
		if (segment->ranges)
			find_instructions(evidence, segment, start_of(segments, segment),
					  start_of(segments, segment + 1));
		else
			segment->executions = 0;
	}
}

/*
 * A timer interrupt waits for the slow instruction to finish, and so names the one after it. For
 * the first of a segment that is one of its predecessors, each in proportion to its count.
 */
static void attribute_time(const struct evidence *evidence, struct segments *segments)
{
	vec_for_each(time, &evidence->times) {
		struct segment *segment = segment_at(segments, time->key);

		if (!segment || !segment->instructions)
			continue;
		if (time->key <= start_of(segments, segment) + segment->first) {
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

static void undo_skid(const struct evidence *evidence, struct segments *segments)
{
	double *arrivals = xcalloc(segments->nr, sizeof(*arrivals));

	vec_for_each(edge, &evidence->edges)
		arrivals[segment_of(evidence, segments, edge, CUT_TARGET) - segments->v] +=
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
	vec_for_each(edge, &evidence->edges) {
		const struct segment *target = segment_of(evidence, segments, edge, CUT_TARGET);

		if (target->arrival_ns && edge->count)
			hand_back(target, segment_of(evidence, segments, edge, CUT_AFTER) - 1,
				  edge->count / arrivals[target - segments->v]);
	}
	free(arrivals);
}

/* The posterior mean of a block's cost, against the one at which it has @expected samples. */
static double relative_cost(double samples, double expected)
{
	double dearest = 1 / (1 / kinds[ARRAY_SIZE(kinds) - 1].cost + expected);
	double sum = 0, weights = 0;

	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		double per_sample = 1 / (1 / kind->cost + expected);
		double weight = kind->share * per_sample / kind->cost *
				(samples > 0 ? pow(per_sample / dearest, samples) : 1);

		sum += weight * per_sample;
		weights += weight;
	}
	return (samples + 1) * sum / weights;
}

static void divide(const struct evidence *evidence, struct segments *segments)
{
	double sample_ns = evidence->timer_samples ? evidence->user_ns / evidence->timer_samples :
						     1e9;
	double cycles_per_ns = evidence->facts.cycles_per_ns;
	double instructions = 0, instruction_ns = 1 / cycles_per_ns, sum = 0;

	vec_for_each(segment, segments)
		instructions += segment->executions * segment->instructions;
	if (instructions > 0 && evidence->user_ns > 0)
		instruction_ns = evidence->user_ns / instructions;

	vec_for_each(segment, segments) {
		double usual_ns = instruction_ns * segment->instructions;

		segment->cycles_before = sum;
		if (!segment->instructions)
			continue;
		segment->cycles = usual_ns * cycles_per_ns *
				  relative_cost(segment->ns / sample_ns,
						MAX(segment->executions, 0) * usual_ns / sample_ns);
		sum += segment->cycles;
	}
}

static void state_blocks(struct evidence *evidence, const struct segments *segments)
{
	vec_reserve(&evidence->facts.blocks, segments->nr);
	vec_for_each(segment, segments) {
		location_t start = start_of(segments, segment);

		if (!segment->instructions)
			continue;
		*vec_add(&evidence->facts.blocks) = (struct fact_block){
			.object = location_object(start),
			.instructions = segment->instructions,
			.start = location_offset(start + segment->first),
			.end = location_offset(start + segment->last),
			.timer_samples = lroundf(segment->samples),
			.bursts = MIN((u64)segment->bursts, evidence->facts.bursts),
			.executions = MAX(segment->executions, 0),
			.executions_error = segment->executions > 0 ? MAX(segment->executions_error,
									  0) / segment->executions :
								      0,
			.cycles = MAX(segment->cycles, 0.0f),
		};
	}
}

static void state_edge(struct facts *facts, const struct range_edge *edge)
{
	double per_modelled = edge->modelled ? edge->count / edge->modelled : 0;

	*vec_add(&facts->edges) = (struct fact_edge){
		.object = location_object(edge->key.start),
		.target_object = location_object(edge->key.target),
		.start = location_offset(edge->key.start),
		.end = location_offset(edge->key.end),
		.target = location_offset(edge->key.target),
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

static void cost_edges(struct evidence *evidence, struct segments *segments)
{
	cut(evidence, segments);
	count_executions(evidence, segments);
	attribute_time(evidence, segments);
	undo_skid(evidence, segments);
	divide(evidence, segments);
	vec_for_each(edge, &evidence->edges) {
		edge->cycles = segment_of(evidence, segments, edge, CUT_AFTER)->cycles_before -
			       segment_of(evidence, segments, edge, CUT_START)->cycles_before;
	}
}

static void segments_free(struct segments *segments)
{
	free(segments->of_cut);
	vec_free(&segments->starts);
	vec_free(segments);
}

void estimate_edge_cycles(struct evidence *evidence)
{
	struct segments segments = { 0 };

	cost_edges(evidence, &segments);
	segments_free(&segments);
}

void estimate_cycles(struct evidence *evidence)
{
	struct facts *facts = &evidence->facts;
	struct segments segments = { 0 };

	cost_edges(evidence, &segments);
	vec_for_each(edge, &evidence->edges) {
		if (facts->exact && edge->count)
			state_edge(facts, edge);
	}
	vec_for_each(object, &evidence->objects.table)
		vec_push(&facts->objects, { object->key.path, object->key.pid });
	state_blocks(evidence, &segments);
	vec_sort(&facts->code, compare_code);
	facts->timer_samples = evidence->timer_samples;
	segments_free(&segments);
}
