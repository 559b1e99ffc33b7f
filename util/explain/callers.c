// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/callers.h"

#include "util/explain/run-time.h"

#define MOST_LISTED 3
#define MOST_FRAMES 4
#define FAIR_PART 0.1 /* of the largest */

static bool is_in_region(const struct hot_code *code, const struct region *region, u32 stack)
{
	return !stack_is_root(stack) &&
	       hash_find(&region->nodes,
			 flow_node_at(&code->loops.flow,
				      stack_top(&code->profile->call_stacks, stack)->place));
}

size_t threads_in(const struct hot_code *code, const struct region *region)
{
	HASH(struct {
		const struct thread *key;
		u64 period;
	}) threads = { 0 };
	u64 most = 0;
	size_t nr = 0;

	if (!code->clock)
		return 0;
	vec_for_each(tally, &code->clock->stack_tallies) {
		if (tally->key.thread && is_in_region(code, region, tally->key.stack))
			hash_get(&threads, tally->key.thread)->period += tally->period;
	}
	vec_for_each(thread, &threads)
		most = MAX(most, thread->period);
	vec_for_each(thread, &threads)
		nr += (double)thread->period >= FAIR_PART * (double)most;
	hash_free(&threads);
	return nr;
}

static bool is_in_library(struct place place)
{
	return place.binary && (binary_kind(place.binary) == BINARY_VDSO ||
				strstr(binary_name(place.binary), ".so"));
}

/* The innermost part of @stack that is in the program; failing that, in user space. */
static u32 own_part(const struct call_stacks *stacks, u32 stack)
{
	while (!stack_is_root(stack) && place_is_in_kernel(stack_top(stacks, stack)->place))
		stack = stack_callers(stacks, stack);
	for (u32 outer = stack; !stack_is_root(outer); outer = stack_callers(stacks, outer)) {
		struct place place = stack_top(stacks, outer)->place;

		if (place.binary && !is_in_library(place))
			return outer;
	}
	return stack;
}

void callers_add(struct caller_table *callers, u32 stack, double weight)
{
	const struct call_stacks *stacks = callers->stacks;
	u32 own = own_part(stacks, stack);
	struct caller *caller;

	callers->weight += weight;
	if (stack_is_root(own))
		return;
	caller = hash_get(&callers->sites, stack_top(stacks, own)->place);
	caller->weight += weight;
	if (weight >= caller->heaviest) {
		caller->heaviest = weight;
		caller->stack = stack;
	}
}

static int heaviest_first(const void *left, const void *right)
{
	const struct caller *a = left, *b = right;

	return COMPARE(b->weight, a->weight) ?: place_order(a->key, b->key);
}

/* Nothing can be added after this. */
struct place callers_first(struct caller_table *callers)
{
	vec_sort(&callers->sites, heaviest_first);
	return callers->sites.nr ? callers->sites.v->key : (struct place){ 0 };
}

/* "write <- log_line (log.c:12) <- main": what the program called, and then its own frames. */
static void print_stack(struct inquiry *inquiry, const struct call_stacks *stacks, u32 stack,
			struct out *out)
{
	u32 own = own_part(stacks, stack);
	struct source_line line;

	while (stack != own && stack_callers(stacks, stack) != own)
		stack = stack_callers(stacks, stack);
	for (int i = 0; i < MOST_FRAMES && !stack_is_root(stack); i++) {
		struct place place = stack_top(stacks, stack)->place;

		if (stack < own && is_in_library(place))
			break;
		out_printf(out, "%s%s", i ? " <- " : "", function_text(inquiry, place));
		if (stack == own && place_line(place, &line))
			out_printf(out, " (%s)", line_text(inquiry, place));
		stack = stack_callers(stacks, stack);
	}
}

void callers_list(struct inquiry *inquiry, struct caller_table *callers,
		  struct finding_evidence *evidence)
{
	callers_first(callers);
	for (size_t i = 0; i < MIN(callers->sites.nr, MOST_LISTED); i++) {
		const struct caller *caller = &callers->sites.v[i];
		struct out line = { 0 };

		if (caller->weight < FAIR_PART * callers->sites.v->weight)
			break;
		print_stack(inquiry, callers->stacks, caller->stack, &line);
		vec_push(&evidence->listing,
			 inquiry_printf(inquiry, "%3.0f%%  %s",
					percent_of(caller->weight, callers->weight),
					out_string(&line)));
		out_free(&line);
	}
}

void callers_free(struct caller_table *callers)
{
	hash_free(&callers->sites);
}

static void callers_of_region(struct caller_table *callers, const struct hot_code *code,
			      const struct region *region)
{
	if (!code->clock || !code->profile->call_stacks.has_callers)
		return;
	vec_for_each(tally, &code->clock->stack_tallies) {
		if (is_in_region(code, region, tally->key.stack))
			callers_add(callers, tally->key.stack, (double)tally->period);
	}
}

void add_library_callers(struct inquiry *inquiry, struct finding *finding)
{
	const struct hot_code *code = &inquiry->code;
	struct caller_table callers = { .stacks = &code->profile->call_stacks };
	struct region region = { 0 };
	struct place first;

	if (!is_in_library(finding->place))
		return;
	vec_for_each(block, &finding->blocks)
		region_add(&region, code, flow_node_at(&code->loops.flow, range_end(block)));
	callers_of_region(&callers, code, &region);
	first = callers_first(&callers);
	if (first.binary && !is_in_library(first))
		callers_list(inquiry, &callers,
			     add_evidence(inquiry, finding, BASIS_MEASURED,
					  "it is in %s, and these calls lead there:",
					  binary_label(finding->place.binary)));
	callers_free(&callers);
	region_free(&region);
}
