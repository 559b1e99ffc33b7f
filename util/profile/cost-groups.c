// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/cost-groups.h"

#include "util/base/intern.h"
#include "util/base/parallel.h"
#include "util/base/sort.h"
#include "util/profile/code-reader.h"

#define LINE_AXES (COST_BY_LINE | COST_BY_INNERMOST_LINE | COST_BY_INLINED_CHAIN)
#define TALLIES_PER_JOB 1024

struct group_slot {
	struct group_slot_key {
		const struct binary *binary;
		const char *label, *comm;
		u64 function, lines;
		u32 tid, cpu;
	} key;
	u32 index; /* in the list, plus one */
	double hottest;
};

struct lines_at {
	struct place key;
	u64 hash;
};

struct instruction_passes {
	struct {
		struct place place;
		u64 group;
	} key;
	double passes;
};

struct grouper {
	const struct cost_tally *tallies;
	size_t nr_tallies;
	HASH(struct instruction_passes) instructions;
	const struct profile *profile;
	const struct profile_event *event;
	const struct cost_grouping *request;
	struct cost_groups *groups;
	u32 *lengths; /* of each tally's code, in instructions, where that is to be decoded */
	HASH(struct group_slot) slots;
	HASH(struct lines_at) lines;
	struct strings labels;
	struct place latest; /* the tallies come by place */
	const struct symbol *symbol;
	const char *label;
	u64 start;
};

/* A range without a start is taken for the commonest that ends at its branch. */
static struct range_key code_of(const struct profile_event *event, const struct cost_tally *tally)
{
	struct range_key code = tally->key.code;
	const struct range *ranges;
	u64 most = 0;
	size_t nr;

	if (code.start != NO_START)
		return code;
	ranges = profile_ranges_in(event, code.binary, code.end, code.end + 1, &nr);
	for (size_t i = 0; i < nr && ranges[i].key.start != NO_START; i++) {
		if (ranges[i].stats.count > most)
			code.start = ranges[i].key.start;
		most = MAX(most, ranges[i].stats.count);
	}
	return code;
}

static bool needs_decoding(const struct cost_tally *tally)
{
	return tally->cost.passes > 0 && tally->cost.instructions <= 0;
}

/* Until then, a range's paired instructions are its timed passes. */
static struct cost with_length(const struct cost_tally *tally, size_t length)
{
	struct cost cost = tally->cost;

	if (needs_decoding(tally)) {
		cost.instructions = cost.passes * (double)length;
		cost.paired_instructions *= (double)length;
		cost.paired_cycles = length ? cost.cycles : 0;
	}
	return cost;
}

/* A stack does not tell which branch that it passed missed: most likely one that misses when taken.
 */
static double blame_for_misses(const struct profile_event *event, const struct binary *binary,
			       u64 branch)
{
	size_t nr;
	const struct range *ranges = profile_ranges_in(event, binary, branch, branch + 1, &nr);
	double blame = 1;

	for (size_t i = 0; i < nr; i++)
		blame += ranges[i].stats.mispredicts;
	return blame;
}

void cost_by_instruction(const struct profile *profile, const struct profile_event *event,
			 const struct cost_tally *tally, instruction_cost_vec *parts)
{
	const struct range_key range = code_of(event, tally);
	const struct code_reader code = code_reader_of(profile, event, range.binary);
	double branches = 0, last_misses;
	struct insn insn;
	struct cost whole;

	parts->nr = 0;
	for (u64 at = range.start; tally->cost.passes > 0 && at >= range.start && at <= range.end &&
				   code_decode(&code, at, &insn);
	     at += insn.length) {
		vec_push(parts, { .address = at });
		if (at < range.end && insn.kind == INSN_CONDITIONAL)
			vec_last(parts)->cost.misses = blame_for_misses(event, range.binary, at);
		branches += vec_last(parts)->cost.misses;
	}
	if (!parts->nr || vec_last(parts)->address != range.end) {
		parts->nr = 0;
		vec_push(parts, { range.end, with_length(tally, 0) });
		return;
	}
	whole = with_length(tally, parts->nr);
	last_misses = branches > 0 ? MIN(tally->mispredicts, whole.misses) : whole.misses;
	vec_for_each(part, parts) {
		double blame = part->cost.misses;

		cost_add_part(&part->cost, &whole, 1 / (double)parts->nr);
		part->cost.passes = whole.passes;
		part->cost.unstacked = whole.unstacked;
		part->cost.misses = blame > 0 ? (whole.misses - last_misses) * blame / branches : 0;
	}
	vec_last(parts)->cost.misses = last_misses;
}

static void measure_tallies(void *context, size_t job, unsigned int worker)
{
	struct grouper *grouper = context;
	const struct profile_event *event = grouper->event;
	size_t end = MIN((job + 1) * TALLIES_PER_JOB, grouper->nr_tallies);

	for (size_t i = job * TALLIES_PER_JOB; i < end; i++) {
		const struct cost_tally *tally = &grouper->tallies[i];
		struct range_key range;
		struct code_reader code;

		if (tally->filtered_out || !needs_decoding(tally))
			continue;
		range = code_of(event, tally);
		code = code_reader_of(grouper->profile, event, range.binary);
		grouper->lengths[i] = code_nr_instructions(&code, range.start, range.end);
	}
}

static void move_to(struct grouper *grouper, const struct range_key *code)
{
	struct place end = range_end(code);
	const struct symbol *symbol = place_symbol(end);
	u64 first = MIN(code->start, code->end);
	bool same_binary = grouper->label && end.binary == grouper->latest.binary;

	if (symbol)
		grouper->start = symbol->start;
	else if (!same_binary || grouper->symbol || first > grouper->latest.address + STRETCH_GAP)
		grouper->start = first;
	if (!same_binary)
		grouper->label = strings_intern(&grouper->labels, binary_label(end.binary));
	grouper->symbol = symbol;
	grouper->latest = end;
}

static u64 hash_of_line(u64 state, const struct source_line *line)
{
	const char *file = line->file ?: "";

	return hash_mix(hash_mix(state, hash_bytes(file, strlen(file))), line->line);
}

/* 0 for code that has no line. */
static u64 lines_at(struct grouper *grouper, struct place place)
{
	unsigned int axes = grouper->request->axes;
	struct lines_at *known = hash_get(&grouper->lines, place);
	struct source_frame frames[MAX_SOURCE_FRAMES];
	struct source_line line;

	if (known->hash)
		return known->hash;
	if (axes & COST_BY_LINE && place_own_line(place, &line))
		known->hash = hash_of_line(known->hash, &line);
	if (axes & COST_BY_INNERMOST_LINE && place_line(place, &line))
		known->hash = hash_of_line(known->hash, &line);
	for (size_t i = axes & COST_BY_INLINED_CHAIN ? place_frames(place, frames) : 0; i--;)
		known->hash = hash_of_line(known->hash, &frames[i].source);
	return known->hash;
}

static void add_cost(struct grouper *grouper, const struct cost_tally *tally, struct place place,
		     const struct cost *cost)
{
	unsigned int axes = grouper->request->axes;
	u64 lines = axes & LINE_AXES ? lines_at(grouper, place) : 0;
	bool by_function = axes & COST_BY_FUNCTION || (axes & LINE_AXES && !lines);
	const struct thread *thread = tally->key.thread;
	struct group_slot *slot = hash_get(
		&grouper->slots, { .binary = by_function ? place.binary : NULL,
				   .label = axes & COST_BY_BINARY ? grouper->label : NULL,
				   .comm = axes & COST_BY_COMM ? tally->key.comm : NULL,
				   .function = by_function ? grouper->start : 0,
				   .lines = lines,
				   .tid = axes & COST_BY_THREAD && thread ? thread->tid : NO_PID,
				   .cpu = axes & COST_BY_CPU ? (u32)tally->key.cpu : 0 });
	double heat = cost->cycles > 0 ? cost->cycles : cost->ns;
	bool is_new = !slot->index;
	struct cost_group *group;
	u64 start;

	if (is_new) {
		vec_extend(&grouper->groups->list, 1);
		slot->index = grouper->groups->list.nr;
	}
	group = &grouper->groups->list.v[slot->index - 1];
	start = grouper->symbol ? grouper->start : MIN(tally->key.code.start, place.address);
	if (!is_new && !grouper->symbol && !group->symbol)
		group->start = start = MIN(start, group->start);
	if (is_new || heat > slot->hottest) {
		slot->hottest = heat;
		*group = (struct cost_group){ .cost = group->cost,
					      .place = place,
					      .comm = tally->key.comm,
					      .thread = thread,
					      .cpu = tally->key.cpu,
					      .symbol = grouper->symbol,
					      .start = start };
	}
	cost_add(&group->cost, cost);
	cost_add(&grouper->groups->total, cost);
	if (axes & LINE_AXES && cost->passes > 0)
		hash_get(&grouper->instructions, { place, slot->index - 1 })->passes +=
			cost->passes;
}

static void add_tally(struct grouper *grouper, const struct cost_tally *tally,
		      instruction_cost_vec *parts)
{
	struct place end = range_end(&tally->key.code);
	struct cost cost;

	if (tally->filtered_out) {
		if (!grouper->request->relative)
			cost_add(&grouper->groups->total, &tally->cost);
		return;
	}
	move_to(grouper, &tally->key.code);
	if (grouper->request->hide_unresolved && !grouper->symbol)
		return;
	if (grouper->lengths) {
		cost = with_length(tally, grouper->lengths[tally - grouper->tallies]);
		add_cost(grouper, tally, end, &cost);
		return;
	}
	cost_by_instruction(grouper->profile, grouper->event, tally, parts);
	vec_for_each(part, parts)
		add_cost(grouper, tally, (struct place){ end.binary, part->address }, &part->cost);
}

static void prefetch_lines(const struct grouper *grouper)
{
	VEC(struct place) places = { 0 };

	for (size_t i = 0; i < grouper->nr_tallies; i++) {
		if (!grouper->tallies[i].filtered_out)
			vec_push(&places, range_end(&grouper->tallies[i].key.code));
	}
	places_prefetch_own_lines(places.v, places.nr);
	vec_free(&places);
}

static bool starts_line(struct place place)
{
	struct source_line line, before;

	return !place_own_line((struct place){ place.binary, place.address - 1 }, &before) ||
	       !place_own_line(place, &line) || line.file != before.file ||
	       line.line != before.line;
}

/* A loop that was inlined runs more often than the line that calls it. */
static void count_executions(struct grouper *grouper)
{
	struct cost_group *groups = grouper->groups->list.v;
	const struct instruction_passes **first = xcalloc(grouper->groups->list.nr + 1,
							  sizeof(void *));
	bool by_caller = !(grouper->request->axes &
			   (COST_BY_INNERMOST_LINE | COST_BY_INLINED_CHAIN));

	vec_for_each(instruction, &grouper->instructions) {
		size_t i = instruction->key.group;

		if (!by_caller || !place_is_inlined(instruction->key.place))
			groups[i].executions = MAX(groups[i].executions, instruction->passes);
		else if (!first[i] || place_order(instruction->key.place, first[i]->key.place) < 0)
			first[i] = instruction;
	}
	for (size_t i = 0; i < grouper->groups->list.nr; i++) {
		if (first[i] && groups[i].executions <= 0 && starts_line(first[i]->key.place))
			groups[i].executions = first[i]->passes;
	}
	free(first);
}

static u64 key_of_group(const void *group, void *total)
{
	return descending_key(cost_share(&((const struct cost_group *)group)->cost, total));
}

static int compare_groups(const void *left, const void *right, void *context)
{
	const struct cost_group *a = left, *b = right;

	return COMPARE(b->cost.instructions, a->cost.instructions)	   ?:
		       place_order(a->place, b->place)			   ?:
		       owner_order(a->comm, a->thread, b->comm, b->thread) ?:
									     COMPARE(a->cpu, b->cpu);
}

void cost_groups_build(struct cost_groups *groups, const struct profile *profile,
		       const struct profile_event *event, const struct cost_grouping *grouping)
{
	struct grouper grouper = {
		.profile = profile, .event = event, .request = grouping, .groups = groups
	};
	instruction_cost_vec parts = { 0 };

	*groups = (struct cost_groups){ 0 };
	grouper.tallies = event->costs.v;
	grouper.nr_tallies = event->costs.nr;
	if (grouping->end)
		grouper.tallies = profile_costs_in(event, grouping->binary, grouping->start,
						   grouping->end, &grouper.nr_tallies);
	else if (!grouping->relative)
		groups->total = event->others.cost;
	if (grouping->axes & LINE_AXES) {
		prefetch_lines(&grouper);
	} else {
		grouper.lengths = xcalloc(grouper.nr_tallies + 1, sizeof(*grouper.lengths));
		parallel_for(grouper.nr_tallies / TALLIES_PER_JOB + 1, measure_tallies, &grouper);
	}
	for (size_t i = 0; i < grouper.nr_tallies; i++)
		add_tally(&grouper, &grouper.tallies[i], &parts);
	count_executions(&grouper);
	vec_sort_by_key(&groups->list, key_of_group, compare_groups, &groups->total);
	free(grouper.lengths);
	hash_free(&grouper.slots);
	hash_free(&grouper.lines);
	hash_free(&grouper.instructions);
	strings_free(&grouper.labels);
	vec_free(&parts);
}

void cost_groups_free(struct cost_groups *groups)
{
	vec_free(&groups->list);
}
