// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample-maker.h"

#include "util/data/writer.h"

#define MOST_CYCLES UINT16_MAX
#define FRACTION_BITS 16
#define PREFETCH_AHEAD 8

/* What all the hops of a step have in common. */
struct ready_step {
	struct branch_entry entry;
	u32 counts[NR_COUNTERS];
	u32 cycles; /* with FRACTION_BITS */
	bool passes; /* the filter */
};

static void make_ready(const struct sample_maker *maker, const struct draft_step *step,
		       struct ready_step *ready)
{
	const struct edge *edge = &maker->tally->edges.v[step->edge];
	const struct soft_events *events = maker->events;

	*ready = (struct ready_step){
		.entry = { .from = step->from, .to = step->to },
		.cycles = CLAMP((double)edge->cycles, 0, MOST_CYCLES - 1) * BIT(FRACTION_BITS),
		.passes = soft_events_pass(events, edge),
	};
	ready->entry.type = events->saves_type ? edge->type : 0;
	if (events->attrs[0].branch_sample_type & PERF_SAMPLE_BRANCH_PRIV_SAVE)
		ready->entry.priv = PERF_BR_PRIV_USER;
	for (int counter = 0; counter < NR_COUNTERS; counter++)
		ready->counts[counter] = edge_count_of(edge, counter);
}

static void prepare_steps(struct sample_maker *maker, const struct draft *draft)
{
	vec_reserve(&maker->steps, draft->steps.nr);
	for (size_t i = 0; i < draft->steps.nr; i++) {
		size_t ahead = MIN(i + PREFETCH_AHEAD, draft->steps.nr - 1);
		const struct edge *edge = &maker->tally->edges.v[draft->steps.v[ahead].edge];

		__builtin_prefetch(&edge->cycles);
		__builtin_prefetch(&edge->type);
		make_ready(maker, &draft->steps.v[i], &maker->steps.v[i]);
	}
}

struct entries {
	struct branch_entry branches[STACK_DEPTH];
	u64 counters[STACK_DEPTH];
	u32 counts[STACK_DEPTH][NR_COUNTERS];
	size_t nr;
};

/* The newest first. An entry also has the counts of the hops before it that did not pass. */
static void gather(struct sample_maker *maker, const struct draft_hop *hops, size_t nr_hops,
		   struct entries *entries)
{
	const struct soft_events *events = maker->events;
	bool has_estimates = maker->knows_cycles && events->all_types;
	/* Whole words, as a store to a bit-field would stall the copy that follows. */
	const struct branch_entry verdicts[] = { { .predicted = events->has_flags },
						 { .mispred = events->has_flags } };
	const struct branch_entry cycle = { .cycles = has_estimates && events->has_cycles };
	struct random random = maker->random;
	size_t nr = 0;

	while (nr_hops--) {
		struct draft_hop hop = hops[nr_hops];
		const struct ready_step *step = &maker->steps.v[hop.step];
		/* Dithered, so that averages hold. */
		u32 cycles = (step->cycles + (u16)random_u64(&random)) >> FRACTION_BITS;

		if (nr && !step->passes) {
			for (int counter = 0; counter < NR_COUNTERS; counter++)
				entries->counts[nr - 1][counter] += step->counts[counter];
			entries->counts[nr - 1][COUNTER_MISSES] += hop.misses;
			continue;
		}
		entries->branches[nr] = step->entry;
		entries->branches[nr].flags = step->entry.flags | verdicts[hop.mispredicted].flags |
					      cycles * cycle.flags;
		memcpy(entries->counts[nr], step->counts, sizeof(step->counts));
		entries->counts[nr][COUNTER_MISSES] = hop.misses;
		if (has_estimates)
			entries->counts[nr][COUNTER_CYCLES] = cycles;
		nr++;
	}
	entries->nr = nr;
	maker->random = random;
}

/* Puts @event in each entry's counters, and gives its sum. */
static u64 fill_counter(const struct soft_events *events, size_t event, struct entries *entries)
{
	u64 sum = 0, most = BIT(events->counter_width) - 1;
	u32 shift = event * events->counter_width;
	enum counter counter = events->counters[event];

	for (size_t i = 0; i < entries->nr; i++) {
		sum += entries->counts[i][counter];
		entries->counters[i] |= MIN(entries->counts[i][counter], most) << shift;
	}
	return sum;
}

/* @sample has its thread, time and address. */
static void complete_and_write(struct sample_maker *maker, struct sample *sample,
			       struct entries *entries, double weight, struct writer *writer)
{
	const struct soft_events *events = maker->events;
	struct read_value reads[SOFT_MAX_EVENTS];

	memset(entries->counters, 0, sizeof(entries->counters));
	for (size_t i = 0; i < events->nr; i++) {
		u64 count = random_round(&maker->random,
					 (double)fill_counter(events, i, entries) * weight);

		/* The leader must move, or readers take the sample for idle. */
		if (!i)
			sample->period = count = MAX(count, 1);
		maker->totals[i] += count;
		reads[i] = (struct read_value){ .value = maker->totals[i], .id = events->ids[i] };
	}
	sample->nr_branches = entries->nr;
	sample->branches = entries->branches;
	sample->counters = events->counter_width ? entries->counters : NULL;
	sample->nr_reads = events->nr;
	sample->reads = reads;
	writer_sample(writer, sample);
	sample->reads = NULL;
}

void sample_maker_write(struct sample_maker *maker, const struct draft *draft, double weight,
			struct writer *writer)
{
	const struct draft_hop *hops = draft->hops.v;
	struct sample sample = { .cpumode = PERF_RECORD_MISC_USER,
				 .pid = draft->origin.pid,
				 .tid = draft->origin.tid,
				 .time = draft->origin.time };
	struct entries entries;

	prepare_steps(maker, draft);
	vec_for_each(stack, &draft->stacks) {
		sample.ip = draft->steps.v[hops[stack->nr_hops - 1].step].to;
		for (maker->owed += stack->weight / weight; maker->owed >= 1; maker->owed--) {
			gather(maker, hops, stack->nr_hops, &entries);
			complete_and_write(maker, &sample, &entries, weight, writer);
		}
		hops += stack->nr_hops;
		sample.time++;
	}
}

void sample_maker_free(struct sample_maker *maker)
{
	vec_free(&maker->steps);
}
