// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "util/profile/loops.h"

#define MAX_LOGGED_WORDS (1 << 21)
#define EXITS_FOR_ESTIMATE 8

static void halve(struct stack_log *log)
{
	size_t kept = 0;

	log->halvings++;
	log->words.nr = 0;
	vec_for_each(stack, &log->stacks) {
		if (stack->rank < log->halvings)
			continue;
		memmove(log->words.v + log->words.nr, log->words.v + stack->first,
			stack->nr * sizeof(u32));
		stack->first = log->words.nr;
		log->words.nr += stack->nr;
		log->stacks.v[kept++] = *stack;
	}
	log->stacks.nr = kept;
}

void stack_log_add(void *context, const struct resolved_stack *stack)
{
	struct stack_log *log = context;
	u32 rank = __builtin_ctzll(random_u64(&log->random) | BIT(63));

	if (rank < log->halvings || !stack->nr_steps)
		return;
	vec_push(&log->stacks, { stack->sample->event, log->words.nr, stack->nr_steps, rank });
	for (size_t i = 0; i < stack->nr_steps; i++) {
		const struct logged_step *step = hash_get(&log->steps, stack->steps[i].range);

		vec_push(&log->words, step - log->steps.v);
	}
	if (log->words.nr > MAX_LOGGED_WORDS)
		halve(log);
}

void stack_log_free(struct stack_log *log)
{
	hash_free(&log->steps);
	vec_free(&log->words);
	vec_free(&log->stacks);
}

/* A loop that is under way. */
struct run {
	u32 loop;
	u32 first_step;
	u64 iterations;
	bool entry_seen;
};

/* A function that is under way. */
struct frame {
	u32 node; /* the latest; NO_NODE if none yet */
	u32 first_run;
	bool called; /* within the stack */
};

/* The nodes of a logged step. */
struct stretch {
	u32 first, last;
};

struct walker {
	struct loops *loops;
	VEC(struct run) runs; /* outermost first */
	VEC(struct frame) frames;
	u32 step, nr_steps;
};

static void end_run(struct walker *walker, bool exit_seen)
{
	const struct run *run = &walker->runs.v[--walker->runs.nr];
	struct loop_runs *runs = &walker->loops->list.v[run->loop].runs;
	/* The places in a stack where a run of this length fits. */
	double places = walker->nr_steps - (walker->step - run->first_step) - 1;

	runs->pieces++;
	runs->iterations += run->iterations;
	runs->outlasting += !run->entry_seen && !exit_seen && !run->first_step &&
			    walker->step == walker->nr_steps;
	if (!run->entry_seen || !exit_seen)
		return;
	runs->fewest = runs->whole++ ? MIN(runs->fewest, run->iterations) : run->iterations;
	runs->most = MAX(runs->most, run->iterations);
	runs->weight += 1 / fmax(places, 1);
	runs->weighted_iterations += (double)run->iterations / fmax(places, 1);
}

static void lose_track(struct walker *walker)
{
	while (walker->runs.nr)
		end_run(walker, false);
	walker->frames.nr = 0;
	vec_push(&walker->frames, { .node = NO_NODE });
}

/* Ends the runs of the present function that do not hold @node. */
static void leave_loops(struct walker *walker, u32 node)
{
	const struct frame *frame = vec_last(&walker->frames);

	while (walker->runs.nr > frame->first_run) {
		struct run *run = vec_last(&walker->runs);

		if (node != NO_NODE && loop_holds(walker->loops, run->loop, node))
			break;
		run->iterations += loop_exit_is_late(walker->loops, run->loop, frame->node);
		end_run(walker, true);
	}
}

static void enter_node(struct walker *walker, u32 node)
{
	const struct loops *loops = walker->loops;
	struct frame *frame = vec_last(&walker->frames);
	size_t nr_open;

	leave_loops(walker, node);
	nr_open = walker->runs.nr;
	for (size_t i = frame->first_run; i < nr_open; i++)
		walker->runs.v[i].iterations += loops->list.v[walker->runs.v[i].loop].header ==
						node;
	for (u32 loop = loops->innermost[node];
	     loop != NO_LOOP && loops->list.v[loop].depth > nr_open - frame->first_run;
	     loop = loops->list.v[loop].parent) {
		bool entry_seen = frame->node != NO_NODE || frame->called;

		/* A run whose entry is not seen was under way when the stack began. */
		*vec_insert(&walker->runs, nr_open) =
			(struct run){ loop, entry_seen ? walker->step : 0, 0, entry_seen };
	}
	frame->node = node;
}

static void take_branch(struct walker *walker, enum flow_end end)
{
	if (end == END_CALL) {
		vec_push(&walker->frames, { NO_NODE, walker->runs.nr, true });
	} else if (end == END_RETURN) {
		leave_loops(walker, NO_NODE);
		if (!--walker->frames.nr)
			vec_push(&walker->frames, { .node = NO_NODE });
	} else if (end == END_UNKNOWN) {
		lose_track(walker);
	}
}

static void follow_stack(struct walker *walker, const u32 *words, const struct stretch *stretches)
{
	for (walker->step = 0; walker->step < walker->nr_steps; walker->step++) {
		const struct stretch *stretch = &stretches[words[walker->step]];

		if (stretch->first == NO_NODE)
			lose_track(walker);
		if (stretch->last == NO_NODE)
			continue;
		for (u32 node = MIN(stretch->first, stretch->last); node <= stretch->last; node++)
			enter_node(walker, node);
		take_branch(walker, walker->loops->flow.nodes.v[stretch->last].end);
	}
	lose_track(walker);
}

void loops_follow_stacks(struct loops *loops, const struct stack_log *log)
{
	struct stretch *stretches = xcalloc(log->steps.nr + 1, sizeof(*stretches));
	struct walker walker = { .loops = loops };

	for (size_t i = 0; i < log->steps.nr; i++) {
		const struct range_key *range = &log->steps.v[i].key;

		stretches[i].last = flow_node_at(&loops->flow, range_end(range));
		stretches[i].first =
			range->start == NO_START || stretches[i].last == NO_NODE ?
				NO_NODE :
				flow_node_at(&loops->flow,
					     (struct place){ range->binary, range->start });
	}
	lose_track(&walker);
	vec_for_each(stack, &log->stacks) {
		walker.nr_steps = stack->nr;
		if (stack->event == loops->flow.blocks.event->event)
			follow_stack(&walker, log->words.v + stack->first, stretches);
	}
	vec_free(&walker.runs);
	vec_free(&walker.frames);
	free(stretches);
}

struct trips loop_trips(const struct loops *loops, const struct loop *loop)
{
	const struct loop_runs *runs = &loop->runs;
	double passages = (loop->entries + loop->exits) / 2;
	double whole = runs->whole ? runs->weighted_iterations / runs->weight : 0;

	if (loops->flow.blocks.event->exact)
		return (struct trips){ .count = loop->iterations / fmax(loop->entries, 1) };
	/* Few long runs fit whole, so where runs differ, all that were seen in part tell more. */
	if (runs->fewest < runs->most && !runs->outlasting && passages >= EXITS_FOR_ESTIMATE)
		return (struct trips){ .count = CLAMP(loop->iterations / passages,
						      (double)runs->fewest, (double)runs->most) };
	if (runs->whole && !runs->outlasting)
		return (struct trips){ .count = whole };
	/* The runs that did not fit are longer than those that did, and than their own pieces. */
	return (struct trips){
		.count = fmax(whole, (double)runs->iterations / fmax((double)runs->pieces, 1)),
		.lower_bound = true,
		.estimate = passages >= EXITS_FOR_ESTIMATE ? loop->iterations / passages : 0,
	};
}
