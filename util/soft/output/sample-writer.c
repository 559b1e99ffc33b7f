// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/output/sample-writer.h"

#include "util/data/writer.h"

#define MOST_CYCLES UINT16_MAX
#define FRACTION_BITS 16
#define PREFETCH_AHEAD 8

/* What all the branches of a step have in common. */
struct ready_step {
	struct branch_entry entry;
	u32 counts[NR_SOFT_COUNTERS];
	u32 cycles; /* with FRACTION_BITS */
	bool passes; /* the filter */
};

static void make_ready(const struct sample_writer *samples, const struct pending_step *step,
		       struct ready_step *ready)
{
	const struct range_edge *edge = &samples->evidence->edges.v[step->edge];
	const struct soft_events *events = samples->events;

	*ready = (struct ready_step){
		.entry = { .from = step->from, .to = step->to },
		.cycles = CLAMP((double)edge->cycles, 0, MOST_CYCLES - 1) * BIT(FRACTION_BITS),
		.passes = soft_events_pass(events, edge),
	};
	ready->entry.type = events->saves_type || !events->has_stacks ? edge->type : 0;
	if (events->attrs[0].branch_sample_type & PERF_SAMPLE_BRANCH_PRIV_SAVE)
		ready->entry.priv = PERF_BR_PRIV_USER;
	for (int counter = 0; counter < NR_SOFT_COUNTERS; counter++)
		ready->counts[counter] = edge_count_of(edge, counter);
}

static void prepare_steps(struct sample_writer *samples, const struct pending_stacks *pending)
{
	vec_reserve(&samples->steps, pending->steps.nr);
	for (size_t i = 0; i < pending->steps.nr; i++) {
		size_t ahead = MIN(i + PREFETCH_AHEAD, pending->steps.nr - 1);
		const struct range_edge *edge =
			&samples->evidence->edges.v[pending->steps.v[ahead].edge];

		__builtin_prefetch(&edge->cycles);
		__builtin_prefetch(&edge->type);
		make_ready(samples, &pending->steps.v[i], &samples->steps.v[i]);
	}
}

struct entries {
	struct branch_entry branches[STACK_DEPTH];
	u64 counters[STACK_DEPTH];
	u32 counts[STACK_DEPTH][NR_SOFT_COUNTERS];
	size_t nr;
};

/* The newest first. An entry also has the counts of the branches before it that did not pass. */
static void gather(struct sample_writer *samples, const struct pending_branch *branches,
		   size_t nr_branches, struct entries *entries)
{
	const struct soft_events *events = samples->events;
	bool has_estimates = samples->knows_cycles && events->all_types;
	/* Whole words, as a store to a bit-field would stall the copy that follows. */
	const struct branch_entry verdicts[] = { { .predicted = events->has_flags },
						 { .mispred = events->has_flags } };
	const struct branch_entry cycle = { .cycles = has_estimates && events->has_cycles };
	struct random random = samples->random;
	size_t nr = 0;

	while (nr_branches--) {
		struct pending_branch branch = branches[nr_branches];
		const struct ready_step *step = &samples->steps.v[branch.step];
		/* Dithered, so that averages hold. */
		u32 cycles = (step->cycles + (u16)random_u64(&random)) >> FRACTION_BITS;

		if (nr && !step->passes) {
			for (int counter = 0; counter < NR_SOFT_COUNTERS; counter++)
				entries->counts[nr - 1][counter] += step->counts[counter];
			entries->counts[nr - 1][SOFT_MISSES] += branch.misses;
			continue;
		}
		entries->branches[nr] = step->entry;
		entries->branches[nr].flags = step->entry.flags |
					      verdicts[branch.mispredicted].flags |
					      cycles * cycle.flags;
		memcpy(entries->counts[nr], step->counts, sizeof(step->counts));
		entries->counts[nr][SOFT_MISSES] = branch.misses;
		if (has_estimates)
			entries->counts[nr][SOFT_CYCLES] = cycles;
		nr++;
	}
	entries->nr = nr;
	samples->random = random;
}

/* Puts @event in each entry's counters, and gives its sum. */
static u64 fill_counter(const struct soft_events *events, size_t event, struct entries *entries)
{
	u64 sum = 0, most = BIT(events->counter_width) - 1;
	u32 shift = event * events->counter_width;
	enum soft_counter counter = events->counters[event];

	for (size_t i = 0; i < entries->nr; i++) {
		sum += entries->counts[i][counter];
		entries->counters[i] |= MIN(entries->counts[i][counter], most) << shift;
	}
	return sum;
}

/* Adds @sum to the event's, and gives by how much the periods so far fall short of that. */
static u64 count_due(struct sample_writer *samples, size_t event, double sum)
{
	u64 due;

	samples->sums[event] += sum;
	due = (u64)(samples->sums[event] * (samples->scales[event] ?: 1) + 0.5);
	return due - MIN(due, samples->totals[event]);
}

/* @later are the branches from the sample's address on, newest first. */
static void give_callers(struct sample_writer *samples, struct sample *sample,
			 const struct branch_entry *later, size_t nr_later, struct writer *writer)
{
	if (!writer)
		return;
	if (samples->events->attrs[0].sample_type & PERF_SAMPLE_CALLCHAIN)
		context_writer_attach(&samples->contexts, later, nr_later, sample);
	else if (samples->knows_cycles && samples->events->has_stacks)
		context_writer_announce(&samples->contexts, sample, samples->timer, writer);
}

/* One for each event, at the end of a range that is drawn by its share of that event. */
static void write_plain_samples(struct sample_writer *samples, struct sample sample,
				struct entries *entries, double weight, struct writer *writer)
{
	const struct soft_events *events = samples->events;

	for (size_t i = 0; i < events->nr; i++) {
		enum soft_counter counter = events->counters[i];
		u64 sum = 0, drawn;
		size_t at = 0;

		for (size_t entry = 0; entry < entries->nr; entry++)
			sum += entries->counts[entry][counter];
		sample.period = sum ? count_due(samples, i, (double)sum * weight) : 0;
		if (!sample.period)
			continue;
		samples->totals[i] += sample.period;
		for (drawn = random_below(&samples->random, sum);
		     drawn >= entries->counts[at][counter];)
			drawn -= entries->counts[at++][counter];
		sample.ip = entries->branches[at].from;
		sample.id = events->ids[i];
		give_callers(samples, &sample, entries->branches, at + 1, writer);
		if (writer)
			writer_sample(writer, &sample);
	}
}

/* @sample has its thread, time and address. */
static void complete_and_write(struct sample_writer *samples, struct sample *sample,
			       struct entries *entries, double weight, struct writer *writer)
{
	const struct soft_events *events = samples->events;
	struct read_value reads[SOFT_MAX_EVENTS];

	memset(entries->counters, 0, sizeof(entries->counters));
	for (size_t i = 0; i < events->nr; i++) {
		u64 count = count_due(samples, i,
				      (double)fill_counter(events, i, entries) * weight);

		/* The leader must move, or readers take the sample for idle. */
		if (!i)
			sample->period = count = MAX(count, 1);
		samples->totals[i] += count;
		reads[i] = (struct read_value){ .value = samples->totals[i], .id = events->ids[i] };
	}
	sample->nr_branches = entries->nr;
	sample->branches = entries->branches;
	sample->counters = events->counter_width ? entries->counters : NULL;
	sample->nr_reads = events->nr;
	sample->reads = reads;
	give_callers(samples, sample, NULL, 0, writer);
	if (writer)
		writer_sample(writer, sample);
	sample->reads = NULL;
}

void sample_writer_write(struct sample_writer *samples, const struct pending_stacks *pending,
			 double weight, struct writer *writer)
{
	const struct pending_branch *branches = pending->branches.v;
	struct sample sample = { .cpumode = PERF_RECORD_MISC_USER,
				 .pid = pending->origin.pid,
				 .tid = pending->origin.tid,
				 .cpu = pending->origin.cpu,
				 .time = pending->origin.time };
	struct entries entries;

	prepare_steps(samples, pending);
	context_writer_begin(&samples->contexts, pending->calls.nr ? pending->calls.v : NULL);
	vec_for_each(stack, &pending->stacks) {
		sample.ip = pending->steps.v[branches[stack->nr_branches - 1].step].to;
		samples->contexts.current = stack->context;
		for (samples->owed += stack->weight / weight; samples->owed >= 1; samples->owed--) {
			gather(samples, branches, stack->nr_branches, &entries);
			if (!samples->events->has_stacks)
				write_plain_samples(samples, sample, &entries, weight, writer);
			else
				complete_and_write(samples, &sample, &entries, weight, writer);
		}
		branches += stack->nr_branches;
		sample.time++;
	}
}

void sample_writer_free(struct sample_writer *samples)
{
	vec_free(&samples->steps);
	context_writer_free(&samples->contexts);
}
