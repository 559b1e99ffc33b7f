// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/annotation.h"

#define LEAST_SHOWN 0.0001 /* of the time, for a block that is in no stack */

/* How many instructions start at or below @address. */
static size_t instructions_upto(const struct annotation *annotation, u64 address)
{
	return vec_bisect(&annotation->instructions, line,
			  annotation->lines.v[*line].address <= address);
}

static struct annotation_line *instruction(const struct annotation *annotation, size_t number)
{
	return &annotation->lines.v[annotation->instructions.v[number]];
}

size_t annotation_line_at(const struct annotation *annotation, u64 address)
{
	size_t upto = instructions_upto(annotation, address);
	const struct annotation_line *line = upto ? instruction(annotation, upto - 1) : NULL;

	if (!line || address - line->address >= line->insn.length)
		return NO_LINE;
	return line - annotation->lines.v;
}

size_t annotation_block_at(const struct annotation *annotation, size_t line)
{
	u64 address = annotation->lines.v[line].address;

	for (size_t at = line; at < annotation->lines.nr; at++) {
		const struct annotation_line *next = &annotation->lines.v[at];

		if (next->branch &&
		    annotation->lines.v[next->branch->first_line].address <= address)
			return at;
		if (next->kind == LINE_INSTRUCTION && !insn_falls_through(&next->insn))
			break;
	}
	return NO_LINE;
}

double annotation_heat(const struct annotation *annotation, const struct annotation_line *line)
{
	const struct pass_stats *stats = line->branch ? &line->branch->block.stats : NULL;
	size_t event = annotator_time_event(annotation->annotator);

	if (annotation->total.cycles > 0)
		return stats ? cycles_spent(annotation->annotator->stacks, stats) : 0;
	if (event == NO_EVENT || !annotation->hits[event].samples)
		event = 0;
	if (annotation->hits[event].samples)
		return line->hits ? (double)line->hits[event].period : 0;
	return stats ? (double)stats->count : 0;
}

static void link_jumps(struct annotation *annotation)
{
	vec_for_each(line, &annotation->lines) {
		line->target_line = NO_LINE;
		if (line->kind == LINE_INSTRUCTION)
			vec_push(&annotation->instructions, line - annotation->lines.v);
	}
	vec_for_each(line, &annotation->lines) {
		size_t target;

		if (line->insn.kind != INSN_JUMP && line->insn.kind != INSN_CONDITIONAL)
			continue;
		target = annotation_line_at(annotation, line->insn.target);
		if (target == NO_LINE)
			continue;
		line->target_line = target;
		annotation->lines.v[target].jump_sources++;
	}
}

/* Only the recording tells where the cases of a switch begin. */
static void link_indirect_jumps(struct annotation *annotation)
{
	const struct function *function = &annotation->function;
	size_t nr;
	const struct edge *edges = profile_edges_in(annotation->annotator->stacks, function->binary,
						    function->start, function->end, &nr);

	for (size_t i = 0; i < nr; i++) {
		size_t from = annotation_line_at(annotation, edges[i].key.from.address);
		size_t to = annotation_line_at(annotation, edges[i].key.to.address);

		if (from != NO_LINE && to != NO_LINE &&
		    edges[i].key.to.binary == function->binary &&
		    annotation->lines.v[from].insn.kind == INSN_INDIRECT_JUMP)
			annotation->lines.v[to].jump_sources++;
	}
}

static void add_hits(struct annotation *annotation)
{
	const struct function *function = &annotation->function;
	size_t nr_events = annotator_nr_sampled(annotation->annotator), nr;

	annotation->hits = arena_array(&annotation->arena, nr_events, sizeof(struct event_hits));
	for (size_t event = 0; event < nr_events; event++) {
		const struct hit *hits =
			profile_hits_in(annotator_sampled(annotation->annotator, event),
					function->binary, function->start, function->end, &nr);

		for (size_t i = 0; i < nr; i++) {
			size_t at = annotation_line_at(annotation, hits[i].key.address);
			struct annotation_line *line;

			annotation->hits[event].samples += hits[i].samples;
			annotation->hits[event].period += hits[i].period;
			if (at == NO_LINE)
				continue;
			line = &annotation->lines.v[at];
			if (!line->hits)
				line->hits = arena_array(&annotation->arena, nr_events,
							 sizeof(struct event_hits));
			line->hits[event].samples += hits[i].samples;
			line->hits[event].period += hits[i].period;
		}
	}
}

struct ipc_sums {
	double instructions, cycles;
};

/* Marks the instructions of a timed range, and gives how many they are. */
static size_t cover(struct annotation *annotation, const struct range *range)
{
	size_t first = MAX(instructions_upto(annotation, range->key.start), 1) - 1;
	size_t end = instructions_upto(annotation, range->key.end);
	double cycles = cycles_spent(annotation->annotator->stacks, &range->stats);

	for (size_t i = first; i < end; i++) {
		instruction(annotation, i)->covered = true;
		instruction(annotation, i)->cycles += cycles / (double)(end - first);
	}
	return end - first;
}

/* The @ranges end at @line, and the longest comes first. */
static void add_branch(struct annotation *annotation, size_t line, const struct range *ranges,
		       size_t nr, struct ipc_sums *sums)
{
	const struct annotator *annotator = annotation->annotator;
	struct annotated_branch *branch = arena_alloc(&annotation->arena, sizeof(*branch));

	branch->block = block_of_ranges(annotator->profile, annotator->stacks, ranges, nr);
	branch->first_line = line;
	annotation->lines.v[line].branch = branch;
	pass_stats_add(&annotation->total, &branch->block.stats);
	for (const struct range *range = ranges; range < ranges + nr; range++) {
		size_t first;
		double instructions;

		if (range->key.start == NO_START)
			continue;
		first = annotation_line_at(annotation, range->key.start);
		branch->first_line = MIN(branch->first_line, first == NO_LINE ? 0 : first);
		if (range->stats.cycles <= 0)
			continue;
		instructions = (double)cover(annotation, range) * (double)range->stats.timed;
		if (first == NO_LINE || branch->ipc > 0)
			continue;
		branch->ipc = instructions / range->stats.cycles;
		sums->instructions += instructions;
		sums->cycles += range->stats.cycles;
	}
}

/* Code that is in no stack still has its time, and if a burst saw it, its average. */
static void add_unsampled(struct annotation *annotation)
{
	const struct annotator *annotator = annotation->annotator;
	const struct function *function = &annotation->function;
	size_t nr;
	const struct range *range = profile_unsampled_in(annotator->stacks, function->binary,
							 function->start, function->end, &nr);

	for (; nr--; range++) {
		size_t first = annotation_line_at(annotation, range->key.start);
		size_t last = annotation_line_at(annotation, range->key.end);
		struct annotated_branch *branch;

		if (last == NO_LINE || range->stats.run_cycles <= 0)
			continue;
		pass_stats_add(&annotation->total, &range->stats);
		cover(annotation, range);
		if (annotation->lines.v[last].branch ||
		    range->stats.run_cycles < annotator->stacks->total.run_cycles * LEAST_SHOWN)
			continue;
		branch = arena_alloc(&annotation->arena, sizeof(*branch));
		branch->block = block_of_ranges(annotator->profile, annotator->stacks, range, 1);
		branch->first_line = MIN(first, last);
		annotation->lines.v[last].branch = branch;
	}
}

static void add_branches(struct annotation *annotation)
{
	const struct function *function = &annotation->function;
	struct ipc_sums sums = { 0 };
	size_t nr, next, covered = 0;
	const struct range *ranges = profile_ranges_in(annotation->annotator->stacks,
						       function->binary, function->start,
						       function->end, &nr);

	for (size_t i = 0; i < nr; i = next) {
		size_t line = annotation_line_at(annotation, ranges[i].key.end);

		for (next = i + 1; next < nr && ranges[next].key.end == ranges[i].key.end;)
			next++;
		if (line != NO_LINE)
			add_branch(annotation, line, ranges + i, next - i, &sums);
	}
	add_unsampled(annotation);
	vec_for_each(line, &annotation->lines)
		covered += line->covered;
	annotation->ipc_coverage = percent_of(covered, annotation->instructions.nr);
	if (sums.cycles > 0)
		annotation->average_ipc = sums.instructions / sums.cycles;
}

struct annotation *annotation_new(struct annotator *annotator, const struct function *function,
				  bool with_source, struct error *err)
{
	struct annotation *annotation = xcalloc(1, sizeof(*annotation));

	annotation->annotator = annotator;
	annotation->function = *function;
	annotation->arch = annotator_code(annotator, function->binary).arch;
	if (annotation_disassemble(annotation, err) < 0) {
		annotation_free(annotation);
		return NULL;
	}
	if (with_source)
		annotation_add_source(annotation);
	link_jumps(annotation);
	link_indirect_jumps(annotation);
	add_hits(annotation);
	add_branches(annotation);
	return annotation;
}

void annotation_free(struct annotation *annotation)
{
	if (!annotation)
		return;
	vec_free(&annotation->lines);
	vec_free(&annotation->instructions);
	arena_free(&annotation->arena);
	free(annotation);
}
