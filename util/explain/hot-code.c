// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/hot-code.h"

#include <math.h>

#include "util/base/sort.h"
#include "util/explain/whole-event.h"

#define USUAL_IPC 2.0 /* where nothing tells the cycles */
#define LEAST_HOT 0.004 /* a fifth of the least finding */

static const struct profile_event *busiest_with_ranges(const struct profile *profile)
{
	const struct profile_event *best = NULL;

	vec_for_each(event, &profile->events) {
		if (event_has_stacks(*event) && event_need_ranges(*event, NULL) == 0 &&
		    (!best || (*event)->total.count > best->total.count))
			best = *event;
	}
	return best;
}

static void count_block(const struct hot_code *code, struct hot_block *block,
			const struct pass_stats *stats)
{
	if (event_counts_whole_run(code->stacks)) {
		block->passes = stats->executions;
		block->cycles = stats->run_cycles;
		return;
	}
	block->passes = (double)stats->count;
	block->cycles = block->passes * (code->has_cycles ? pass_stats_avg_cycles(stats) :
							    MAX(block->nr_insns, 1) / USUAL_IPC);
}

static void add_blocks(struct hot_code *code)
{
	const struct flow *flow = &code->loops.flow;

	for (u32 node = 0; node < flow->nodes.nr; node++) {
		const struct block *block = flow_block(flow, node);
		const struct code_reader reader = flow_code(flow, node);
		struct hot_block *hot = vec_add(&code->blocks);

		if (!node || block->key.binary != block[-1].key.binary ||
		    block->symbol != block[-1].symbol ||
		    (!block->symbol && flow->nodes.v[node].called > 0))
			vec_push(&code->functions, { .first = node });
		vec_last(&code->functions)->end = node + 1;
		hot->function = code->functions.nr - 1;
		hot->nr_insns = code_nr_instructions(&reader, block->key.start, block->key.end);
		count_block(code, hot, &block->stats);
	}
}

static void add_groups(struct hot_code *code)
{
	const struct loops *loops = &code->loops;

	vec_extend(&code->groups, loops->list.nr + code->functions.nr);
	for (u32 node = 0; node < code->blocks.nr; node++) {
		struct hot_block *block = &code->blocks.v[node];

		block->group = loops->innermost[node] != NO_LOOP ? loops->innermost[node] :
								   loops->list.nr + block->function;
		vec_push(&code->groups.v[block->group].nodes, node);
		code->groups.v[block->group].time += block->time;
	}
	vec_for_each(loop, &loops->list) {
		if (loop->parent != NO_LOOP)
			code->groups.v[loop->parent].has_inner_loops = true;
	}
}

/* From a count in the stacks, of something that happens at the end of @node. */
static double scaled(const struct hot_code *code, u32 node, double count)
{
	return count * code->blocks.v[node].passes /
	       fmax((double)flow_block(&code->loops.flow, node)->stats.count, 1);
}

static u64 target_of(const void *transfer, void *context)
{
	return ((const struct transfer *)transfer)->to;
}

static void add_edges_from(struct hot_code *code, u32 from)
{
	const struct flow *flow = &code->loops.flow;
	struct range_key range = hot_code_range(code, from);
	size_t nr;
	const struct edge *edges = profile_edges_in(code->stacks, range.binary, range.start,
						    range.end + 1, &nr);

	for (size_t i = 0; i < nr; i++) {
		u32 to = flow_node_at(flow, edges[i].key.to);

		if (to != NO_NODE &&
		    (flow->nodes.v[from].end != END_JUMP ||
		     (flow->nodes.v[from].left > 0 && flow->nodes.v[to].called > 0)))
			vec_push(&code->transfers,
				 { to, from, scaled(code, from, (double)edges[i].count) });
	}
}

static void add_transfers(struct hot_code *code)
{
	const struct flow *flow = &code->loops.flow;

	vec_for_each(arc, &flow->arcs) {
		if (arc->kind != ARC_RESUME)
			vec_push(&code->transfers,
				 { arc->to, arc->from, scaled(code, arc->from, arc->count) });
	}
	for (u32 node = 0; node < flow->nodes.nr; node++)
		add_edges_from(code, node);
	vec_sort_by_key(&code->transfers, .key = target_of);
}

struct transfers hot_code_arrivals(const struct hot_code *code, u32 node)
{
	size_t first = vec_bisect(&code->transfers, transfer, transfer->to < node), end = first;

	while (end < code->transfers.nr && code->transfers.v[end].to == node)
		end++;
	return (struct transfers){ first < end ? code->transfers.v + first : NULL, end - first };
}

/* How likely the branch of @node is to be the one that was mispredicted as it fell through. */
static double suspicion(const struct flow *flow, u32 node)
{
	const struct arcs arcs = flow_arcs_from(flow, node);
	double weight = 0;

	vec_for_each(arc, &arcs) {
		if (arc->kind == ARC_JUMP)
			weight += arc->mispredicts + arc->count / 100;
	}
	return ratio(weight, (double)flow_block(flow, node)->stats.count);
}

/* A range tells only whether its last branch missed, and how many misses it had in all. */
static void blame_misses(struct hot_code *code)
{
	const struct flow *flow = &code->loops.flow;

	vec_for_each(range, &code->widened.ranges) {
		double passed = misses_of(code->stacks, &range->stats) - range->stats.mispredicts;
		double total = 0;
		u32 first, last;

		if (range->key.start == NO_START || (passed <= 0 && !range->stats.mispredicts))
			continue;
		first = flow_node_at(flow, (struct place){ range->key.binary, range->key.start });
		last = flow_node_at(flow, range_end(&range->key));
		if (last == NO_NODE)
			continue;
		code->blocks.v[last].misses += scaled(code, last, range->stats.mispredicts);
		for (u32 node = first; passed > 0 && node < last; node++)
			total += suspicion(flow, node);
		for (u32 node = first; total > 0 && node < last; node++)
			code->blocks.v[node].misses +=
				scaled(code, node, passed * suspicion(flow, node) / total);
	}
}

double hot_code_misses_into(const struct hot_code *code, u32 node)
{
	const struct transfers arrivals = hot_code_arrivals(code, node);
	double misses = 0;

	vec_for_each(arrival, &arrivals) {
		const struct hot_block *from = &code->blocks.v[arrival->from];

		/* Each way out is missed about as often, unless it is seldom taken. */
		misses += fmin(from->misses, arrival->passes);
	}
	return misses;
}

/* An interrupt waits for the slow instruction to finish, and so names the one after it. */
static bool samples_skid(const struct hot_code *code)
{
	return !code->clock->event->attr.precise_ip;
}

static void add_time(struct hot_code *code, u32 node, const struct hit *hit, double part)
{
	code->blocks.v[node].time += part * hot_code_time_of(code, hit->period);
	code->blocks.v[node].samples += part * (double)hit->samples;
}

static void place_sample(struct hot_code *code, u32 node, const struct hit *hit)
{
	const struct transfers arrivals = hot_code_arrivals(code, node);
	double total = 0;

	if (samples_skid(code) && hit->key.address == hot_code_range(code, node).start) {
		vec_for_each(arrival, &arrivals)
			total += arrival->passes;
	}
	if (total <= 0) {
		add_time(code, node, hit, 1);
		return;
	}
	vec_for_each(arrival, &arrivals) {
		add_time(code, arrival->from, hit, arrival->passes / total);
		code->blocks.v[arrival->from].exit_time += arrival->passes / total *
							   hot_code_time_of(code, hit->period);
	}
}

static double evidence_of(const struct hot_code *code, u32 node)
{
	const struct block *block = flow_block(&code->loops.flow, node);

	return (double)(code->cycles_basis == BASIS_ESTIMATED ? block->timer_samples :
								block->stats.count);
}

static void divide_time(struct hot_code *code)
{
	double cycles = 0, time = 0;

	vec_for_each(block, &code->blocks)
		cycles += block->cycles;
	for (size_t i = 0; code->clock && i < code->clock->hits.nr; i++) {
		const struct hit *hit = &code->clock->hits.v[i];
		u32 node = flow_node_at(&code->loops.flow, hit->key);

		if (node != NO_NODE)
			place_sample(code, node, hit);
	}
	vec_for_each(block, &code->blocks) {
		if (!code->clock) {
			block->time = code->time * code->coverage * ratio(block->cycles, cycles);
			block->samples = evidence_of(code, block - code->blocks.v);
		}
		block->unclaimed = block->time;
		code->functions.v[block->function].time += block->time;
		time += block->time;
	}
	vec_for_each(block, &code->blocks) {
		if (code->stacks->cycles_source != CYCLES_MEASURED)
			block->cycles = cycles * ratio(block->time, time);
	}
}

static void state_bases(struct hot_code *code)
{
	const struct profile_event *stacks = code->stacks;
	bool in_software = stacks->cycles_source == CYCLES_ESTIMATED;

	code->has_cycles = stacks->cycles_source != CYCLES_NONE;
	code->has_time |= code->has_cycles;
	code->cycles_basis = !code->has_cycles ? BASIS_MODELLED :
			     in_software       ? BASIS_ESTIMATED :
						 BASIS_MEASURED;
	code->time_basis = code->clock ? BASIS_MEASURED : code->cycles_basis;
	code->count_basis = in_software && !stacks->exact ? BASIS_ESTIMATED : BASIS_MEASURED;
	code->miss_basis = stacks->modelled_mispredicts ? BASIS_MODELLED : BASIS_MEASURED;
}

void hot_code_build(struct hot_code *code, const struct profile *profile, double time,
		    bool only_hot_functions)
{
	const struct profile_event *clock = profile_time(profile);

	*code = (struct hot_code){ .profile = profile,
				   .stacks = busiest_with_ranges(profile),
				   .clock = clock && clock->period && clock->hits.nr ? clock : NULL,
				   .time = time,
				   .coverage = 1 };
	code->has_time = code->clock;
	if (!code->stacks)
		return;
	state_bases(code);
	code->coverage = event_widen(&code->widened, profile, code->stacks,
				     only_hot_functions ? LEAST_HOT : 0);
	loops_find(&code->loops, profile, &code->widened);
	add_blocks(code);
	add_transfers(code);
	blame_misses(code);
	divide_time(code);
	add_groups(code);
}

void hot_code_free(struct hot_code *code)
{
	vec_for_each(group, &code->groups)
		vec_free(&group->nodes);
	vec_free(&code->groups);
	loops_free(&code->loops);
	vec_free(&code->widened.ranges);
	vec_free(&code->blocks);
	vec_free(&code->transfers);
	vec_free(&code->functions);
	arena_free(&code->arena);
}

static void time_insns(const struct hot_code *code, u32 node)
{
	const struct hot_block *block = &code->blocks.v[node];
	struct range_key range = hot_code_range(code, node);
	size_t nr;
	const struct hit *hits = profile_hits_in(code->clock, range.binary, range.start,
						 range.end + 1, &nr);

	for (size_t i = 0; i < nr; i++) {
		size_t at = vec_bisect(&block->insns, insn, insn->address < hits[i].key.address);

		if (samples_skid(code) && !at--)
			continue;
		block->insns.v[at].time += hot_code_time_of(code, hits[i].period);
	}
	vec_last(&block->insns)->time += block->exit_time;
}

struct hot_insns hot_code_insns(struct hot_code *code, u32 node)
{
	struct hot_block *block = &code->blocks.v[node];
	const struct code_reader reader = flow_code(&code->loops.flow, node);
	u64 address = hot_code_range(code, node).start;

	if (block->insns.v || !block->nr_insns)
		return block->insns;
	block->insns.v = arena_array(&code->arena, block->nr_insns, sizeof(struct hot_insn));
	for (struct hot_insn *insn = block->insns.v; insn < block->insns.v + block->nr_insns;
	     insn++) {
		insn->address = address;
		if (!code_effects(&reader, address, &insn->effects))
			return block->insns;
		address += insn->effects.length;
	}
	block->insns.nr = block->nr_insns;
	if (code->clock)
		time_insns(code, node);
	return block->insns;
}

bool hot_code_branch(const struct hot_code *code, u32 node, struct insn *insn)
{
	const struct code_reader reader = flow_code(&code->loops.flow, node);

	return code_decode(&reader, hot_code_range(code, node).end, insn);
}

bool hot_code_leaves_loop(const struct hot_code *code, u32 node)
{
	const struct arcs arcs = flow_arcs_from(&code->loops.flow, node);
	u32 loop = code->loops.innermost[node];

	vec_for_each(arc, &arcs) {
		if (loop != NO_LOOP && !loop_holds(&code->loops, loop, arc->to))
			return true;
	}
	return false;
}

double loop_mean_trips(const struct loop *loop)
{
	double passages = (loop->entries + loop->exits) / 2;

	return passages > 0 ? loop->iterations / passages : INFINITY;
}
