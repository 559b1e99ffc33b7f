// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/explain.h"

#include <math.h>

#include "util/base/text.h"
#include "util/explain/callers.h"
#include "util/explain/iteration.h"
#include "util/explain/run-time.h"

#define LEAST_SHARE 0.02 /* of the time in the code that was asked for */
#define MOST_UNEXPLAINED 5

/* The surer and more particular causes come first, as they take their time first. */
static const struct rule {
	const char *kind;
	program_rule *of_program;
	group_rule *of_group;
	loop_rule *of_loop;
} rules[] = {
	{ "unoptimised", .of_program = find_unoptimised },
	{ "atomic", .of_group = find_atomics },
	{ "division", .of_group = find_division },
	{ "memory", .of_group = find_memory_stalls },
	{ "dependency", .of_loop = find_dependency },
	{ "short-loop", .of_loop = find_short_loop },
	{ "mispredict", .of_group = find_mispredicts },
	{ "indirect-call", .of_program = find_indirect_calls },
	{ "call-overhead", .of_program = find_call_overhead },
	{ "scalar", .of_loop = find_scalar_loop },
	{ "footprint", .of_program = find_footprint },
	{ "kernel", .of_program = find_kernel_time },
	{ "waiting", .of_program = find_waiting },
};

const char *basis_name(enum basis basis)
{
	static const char *const names[] = { "measured", "estimated", "modelled" };

	return names[basis];
}

void explain_prepare(struct profile_config *config)
{
	config->ranges = config->hits = config->stack_tallies = true;
	config->without_edges = false;
}

static void apply_to_loop(const struct rule *rule, struct inquiry *inquiry, size_t index)
{
	struct hot_code *code = &inquiry->code;
	const struct loop *loop = &code->loops.list.v[index];
	struct iteration iteration;

	if (iteration_through(&iteration, code, loop->header))
		rule->of_loop(inquiry, &code->groups.v[index], loop, &iteration);
	iteration_free(&iteration);
}

static void apply(const struct rule *rule, struct inquiry *inquiry)
{
	const struct hot_code *code = &inquiry->code;

	inquiry->kind = rule->kind;
	if (rule->of_program)
		rule->of_program(inquiry);
	for (size_t i = 0; i < code->groups.nr; i++) {
		const struct hot_group *group = &code->groups.v[i];

		/* Some of a branch's cost shows in the group that it leads to. */
		if (group->time < inquiry->least / 2)
			continue;
		if (rule->of_group)
			rule->of_group(inquiry, group);
		if (rule->of_loop && i < code->loops.list.nr)
			apply_to_loop(rule, inquiry, i);
	}
}

static double wanted_time(const struct inquiry *inquiry)
{
	const struct hot_code *code = &inquiry->code;
	double time = 0;

	if (!inquiry->config->symbols.nr)
		return code->time;
	vec_for_each(function, &code->functions) {
		if (inquiry_wants(inquiry, hot_code_start(code, function->first)))
			time += function->time;
	}
	return time;
}

static void name_place(struct finding *finding)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	struct place place = finding->place;
	const struct symbol *symbol = place_symbol(place);
	size_t nr = place_frames(place, frames);

	finding->symbol = symbol ? symbol_name(place.binary, symbol) : NULL;
	place_own_line(place, &finding->source);
	if (nr > 1)
		finding->inlined = frames[0];
}

static void finding_free(struct finding *finding)
{
	vec_for_each(evidence, &finding->evidence)
		vec_free(&evidence->listing);
	vec_free(&finding->evidence);
	vec_free(&finding->blocks);
	vec_free(&finding->other_places);
}

static struct source_line innermost_line(const struct finding *finding)
{
	return finding->inlined.source.line ? finding->inlined.source : finding->source;
}

static bool are_copies(const struct finding *a, const struct finding *b)
{
	struct source_line one = innermost_line(a), other = innermost_line(b);

	return one.line && a->summary == b->summary && one.file == other.file &&
	       one.line == other.line && (a->inlined.source.line || a->symbol == b->symbol);
}

/* One change mends every inlined or unrolled copy of a line, so they make one finding. */
static void join_copies(struct inquiry *inquiry)
{
	typeof(inquiry->explanation->findings) *findings = &inquiry->explanation->findings;

	for (size_t i = 0; i < findings->nr; i++) {
		struct finding *first = &findings->v[i];

		for (size_t j = i + 1; j < findings->nr; j++) {
			struct finding *copy = &findings->v[j];

			if (!are_copies(first, copy))
				continue;
			add_evidence(inquiry, first, copy->basis,
				     "%.1f%% is in another copy, in %s at %s:%u", copy->share,
				     function_text(inquiry, copy->place),
				     path_basename(copy->source.file ?: "?"), copy->source.line);
			vec_push(&first->other_places, copy->place);
			first->share += copy->share;
			first->bound = fmin(first->bound + copy->bound, inquiry->code.time);
			vec_for_each(block, &copy->blocks)
				vec_push(&first->blocks, *block);
			finding_free(copy);
			vec_remove(findings, j--);
		}
	}
}

static int findings_by_share(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return COMPARE(b->share, a->share) ?: place_order(a->place, b->place);
}

static int unexplained_by_share(const void *left, const void *right)
{
	const struct unexplained *a = left, *b = right;

	return COMPARE(b->share, a->share) ?: place_order(a->place, b->place);
}

static void list_unexplained(struct inquiry *inquiry, double wanted)
{
	struct explanation *explanation = inquiry->explanation;
	const struct hot_code *code = &inquiry->code;
	double left = 0;

	vec_for_each(function, &code->functions) {
		struct unexplained one = { .place = hot_code_start(code, function->first) };

		if (!function->time || !inquiry_wants(inquiry, one.place))
			continue;
		for (u32 node = function->first; node < function->end; node++)
			one.share += code->blocks.v[node].unclaimed;
		left += one.share;
		if (one.share >= wanted * LEAST_SHARE / 2)
			vec_push(&explanation->unexplained, one);
	}
	vec_sort(&explanation->unexplained, unexplained_by_share);
	explanation->unexplained.nr = MIN(explanation->unexplained.nr, MOST_UNEXPLAINED);
	if (!inquiry->config->symbols.nr) {
		left = 100;
		vec_for_each(finding, &explanation->findings)
			left -= finding->share;
	}
	explanation->unexplained_share = fmax(left, 0);
}

static void note_unknown_symbols(struct inquiry *inquiry)
{
	const struct hot_code *code = &inquiry->code;

	vec_for_each(name, &inquiry->config->symbols) {
		bool ran = false;

		vec_for_each(function, &code->functions) {
			const struct block *block = flow_block(&code->loops.flow, function->first);

			ran |= block->symbol &&
			       symbol_has_name(block->key.binary, block->symbol, *name);
		}
		if (!ran)
			notes_add(
				&inquiry->explanation->notes,
				"no function '%s' is in the stacks; 'brperf report' lists those that ran",
				*name);
	}
}

static void note_what_is_lacking(struct inquiry *inquiry)
{
	struct notes *notes = &inquiry->explanation->notes;
	struct hot_code *code = &inquiry->code;

	if (!code->stacks && inquiry->explanation->asleep_share < 50)
		notes_add(
			notes,
			"without stacks of all branches the code cannot be judged; record with no -e, or with -j any");
	if (code->stacks && !code->has_cycles)
		notes_add(
			notes,
			"the stacks have no cycles, so stalls on memory and chains are not looked for; 'brperf record --engine soft' estimates them");
	vec_for_each(function, &code->functions) {
		struct binary *binary = hot_code_start(code, function->first).binary;

		if (function->time < inquiry->least || hot_code_insns(code, function->first).nr)
			continue;
		notes_add(notes, "only the branches of %s are judged: %s", binary_label(binary),
			  (binary ? binary_problem(binary) : NULL) ?:
								     "there is no x86 code for it");
	}
}

struct explanation *explain_profile(const struct profile *profile,
				    const struct explain_config *config)
{
	static const struct explain_config defaults;
	struct explanation *explanation = xcalloc(1, sizeof(*explanation));
	struct inquiry inquiry = { .explanation = explanation,
				   .config = config ?: &defaults,
				   .printer = insn_printer_new(INSN_SYNTAX_ATT) };
	double wanted;

	hot_code_build(&inquiry.code, profile, divide_run_time(profile, explanation),
		       inquiry.config->only_hot_functions);
	explanation->has_time = inquiry.code.has_time || explanation->seconds > 0;
	wanted = wanted_time(&inquiry);
	inquiry.least = fmax(wanted * LEAST_SHARE, 1e-6);
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		apply(&rules[i], &inquiry);
	vec_sort(&explanation->findings, findings_by_share);
	vec_for_each(finding, &explanation->findings)
		name_place(finding);
	join_copies(&inquiry);
	vec_sort(&explanation->findings, findings_by_share);
	vec_for_each(finding, &explanation->findings)
		add_library_callers(&inquiry, finding);
	list_unexplained(&inquiry, wanted);
	note_unknown_symbols(&inquiry);
	note_what_is_lacking(&inquiry);
	hot_code_free(&inquiry.code);
	insn_printer_free(inquiry.printer);
	return explanation;
}

void explanation_free(struct explanation *explanation)
{
	if (!explanation)
		return;
	vec_for_each(finding, &explanation->findings)
		finding_free(finding);
	vec_free(&explanation->findings);
	vec_free(&explanation->unexplained);
	notes_free(&explanation->notes);
	arena_free(&explanation->arena);
	free(explanation);
}

double finding_speedup(const struct finding *finding)
{
	return finding->bound < 100 ? 100 / (100 - finding->bound) : INFINITY;
}

bool finding_concerns(const struct finding *finding, struct range_key code)
{
	u64 start = code.start == NO_START ? code.end : code.start;

	vec_for_each(block, &finding->blocks) {
		if (block->binary == code.binary && block->start <= code.end && block->end >= start)
			return true;
	}
	return false;
}

bool finding_is_at(const struct finding *finding, struct place place)
{
	vec_for_each(other, &finding->other_places) {
		if (other->binary == place.binary && other->address == place.address)
			return true;
	}
	return finding->place.binary == place.binary && finding->place.address == place.address;
}
