// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/call-graph.h"

#include "ui/format.h"
#include "util/base/text.h"

/* These are perf's. */
#define MARGIN "            "
#define TRUNK "---"
#define LEVEL_OPEN "|          "
#define LEVEL_CLOSED "           "
#define FLAT_VALUE_MARGIN "           "
#define FLAT_NAME_MARGIN "                "

struct walk {
	const struct graph_printer *printer;
	enum call_direction direction;
	u64 least;
	struct out prefix; /* a tree's lines so far to the left; or the names of a path */
};

void format_stack_function(struct out *out, const struct stack_functions *functions, u32 function,
			   bool verbose)
{
	const struct stack_function_key *key = &functions->all.v[function].key;

	if (function == FUNCTION_CUT) {
		out_str(out, stack_function_name(functions, function));
	} else if (key->inlined) {
		format_name(out, key->inlined, verbose);
		out_str(out, " (inlined)");
	} else if (key->symbol) {
		format_name(out,
			    (verbose ? symbol_signature : symbol_name)(key->binary, key->symbol),
			    verbose);
	} else {
		out_printf(out, "%#" PRIx64, key->address);
	}
}

static void print_position(const struct call_paths *paths, const struct stack_step *step,
			   struct out *out)
{
	const struct symbol *symbol = paths->functions.all.v[step->function].key.symbol;

	if (step->source.line) {
		out_char(out, ' ');
		out_text(out, path_basename(step->source.file));
		out_printf(out, ":%u", step->source.line);
	} else if (symbol) {
		const struct stack_frame_key *frame =
			&paths->functions.stacks->frames.v[step->frame].key;

		out_printf(out, " +%" PRIu64,
			   frame->place.address + frame->after_call - symbol->start);
	}
}

/* Over the samples of a bundle. */
struct history_sums {
	u64 judged, predicted, timed, cycles, loops, iterations, iteration_cycles;
};

static struct history_sums sum_history(const struct call_paths *paths,
				       const struct call_bundle *bundle)
{
	struct history_sums sums = { 0 };

	vec_for_each(cursor, &bundle->cursors) {
		u64 samples = paths->list.v[cursor->path].tally->samples;
		u32 frame = call_paths_step(paths, *cursor)->frame;
		const struct history_frame *history;

		if (frame == NO_FRAME)
			continue;
		history = &paths->functions.stacks->frames.v[frame].key.history;
		sums.judged += samples * (history->prediction != PREDICTION_UNKNOWN);
		sums.predicted += samples * (history->prediction == PREDICTION_RIGHT);
		sums.timed += samples * (history->cycles > 0);
		sums.cycles += samples * history->cycles;
		sums.loops += samples * (history->iterations > 0);
		sums.iterations += samples * history->iterations;
		sums.iteration_cycles += samples * history->iterations * history->iteration_cycles;
	}
	return sums;
}

static void print_history(const struct call_paths *paths, const struct call_bundle *bundle,
			  struct out *out)
{
	struct history_sums sums = sum_history(paths, bundle);
	size_t start = out->len;

	if (sums.predicted < sums.judged)
		out_printf(out, " predicted:%.1f%%", percent_of(sums.predicted, sums.judged));
	if (sums.timed)
		out_printf(out, " cycles:%.0f", (double)sums.cycles / sums.timed);
	if (sums.loops)
		out_printf(out, " iter:%.0f", (double)sums.iterations / sums.loops);
	if (sums.iteration_cycles)
		out_printf(out, " avg_cycles:%.0f",
			   (double)sums.iteration_cycles / sums.iterations);
	if (out->len == start)
		return;
	out_str(out, " )");
	memmove(out->buf + start + 1, out->buf + start, out->len - start - 2);
	out->buf[start + 1] = '(';
}

static void print_node(const struct graph_printer *printer, const struct call_bundle *bundle,
		       struct out *out)
{
	const struct stack_step *step = &printer->paths->functions.steps.v[bundle->step];
	struct out history = { 0 };

	format_stack_function(out, &printer->paths->functions, step->function, printer->verbose);
	if (printer->options->key != CALLS_BY_FUNCTION)
		print_position(printer->paths, step, out);
	if (!printer->options->branch_history)
		return;
	print_history(printer->paths, bundle, &history);
	out_str(out, out_string(&history));
	out_free(&history);
}

static void print_value(const struct graph_printer *printer, u64 samples, u64 period, u64 whole)
{
	if (printer->options->value == VALUE_PERCENT)
		format_percent(printer->out, percent_of(period, whole));
	else
		out_dec(printer->out, printer->options->value == VALUE_COUNT ? samples : period, 0,
			' ');
}

static u64 share_of(u64 period, double percent)
{
	return percent < 100 ? (u64)((double)period * percent / 100) : period;
}

u64 call_graph_least(const struct call_options *options, u64 total)
{
	return options->style == GRAPH_FRACTAL ? 0 : share_of(total, options->threshold);
}

static struct call_split split(const struct walk *walk, const struct call_bundle *bundle)
{
	return call_bundle_split(bundle, walk->printer->paths, walk->direction, walk->least);
}

static bool goes_straight_on(const struct call_split *split, const struct call_bundle *bundle)
{
	return split->next.nr == 1 && split->next.v->samples == bundle->samples;
}

static void start_line(const struct walk *walk, const char *rest)
{
	out_bytes(walk->printer->out, walk->prefix.buf, walk->prefix.len);
	out_str(walk->printer->out, rest);
}

static void end_with_node(const struct walk *walk, const struct call_bundle *bundle)
{
	print_node(walk->printer, bundle, walk->printer->out);
	out_char(walk->printer->out, '\n');
}

/* Prints the nodes that all the paths of @bundle pass next, and gives the split after them. */
static struct call_split print_straight_run(const struct walk *walk,
					    const struct call_bundle *bundle)
{
	struct call_split after = split(walk, bundle);

	while (goes_straight_on(&after, bundle)) {
		struct call_split further = split(walk, after.next.v);

		start_line(walk, "");
		end_with_node(walk, after.next.v);
		call_split_free(&after);
		after = further;
	}
	return after;
}

static void print_fork(const struct walk *walk, bool is_last, u64 samples, u64 period, u64 whole)
{
	start_line(walk, LEVEL_OPEN "\n");
	start_line(walk, is_last ? " --" : "|--");
	print_value(walk->printer, samples, period, whole);
	out_str(walk->printer->out, "--");
}

/* Frees @branches, the split of @parent. */
static void print_branches(struct walk *walk, const struct call_bundle *parent,
			   struct call_split *branches)
{
	const struct call_options *options = walk->printer->options;
	bool fractal = options->style == GRAPH_FRACTAL;
	struct call_bundle rest = { .samples = parent->samples - branches->ending_samples,
				    .period = parent->period - branches->ending_period };
	u64 whole = fractal ? rest.period : walk->printer->total;
	size_t nr = MIN(branches->next.nr, options->print_limit ?: SIZE_MAX);
	size_t prefix = walk->prefix.len;

	while (fractal && nr &&
	       branches->next.v[nr - 1].period < share_of(whole, options->threshold))
		nr--;
	for (const struct call_bundle *branch = branches->next.v; nr--; branch++) {
		struct call_split after;
		bool is_last;

		rest.samples -= branch->samples;
		rest.period -= branch->period;
		is_last = !nr && !(fractal && rest.period);
		print_fork(walk, is_last, branch->samples, branch->period, whole);
		end_with_node(walk, branch);
		out_str(&walk->prefix, is_last ? LEVEL_CLOSED : LEVEL_OPEN);
		after = print_straight_run(walk, branch);
		print_branches(walk, branch, &after);
		walk->prefix.len = prefix;
	}
	if (fractal && rest.period && rest.period != whole) {
		print_fork(walk, true, rest.samples, rest.period, whole);
		out_str(walk->printer->out, "[...]\n");
	}
	call_split_free(branches);
}

/* A sole first node needs no share. False if there is nothing to print. */
static bool print_tree(struct walk *walk, const struct call_bundle *start, u32 named)
{
	const struct stack_functions *functions = &walk->printer->paths->functions;
	struct call_split after = split(walk, start);
	bool any;

	if (goes_straight_on(&after, start) &&
	    functions->steps.v[after.next.v->step].function == named) {
		struct call_split further = split(walk, after.next.v);

		call_split_free(&after);
		after = further;
	}
	any = after.next.nr;
	out_str(&walk->prefix, MARGIN);
	if (goes_straight_on(&after, start)) {
		struct call_split trunk = after;

		start_line(walk, "|\n");
		start_line(walk, TRUNK);
		end_with_node(walk, trunk.next.v);
		out_repeat(&walk->prefix, ' ', strlen(TRUNK));
		after = print_straight_run(walk, trunk.next.v);
		call_split_free(&trunk);
	}
	print_branches(walk, start, &after);
	return any;
}

struct whole_path {
	u64 samples, period;
	size_t order;
	char *text;
};

typedef VEC(struct whole_path) whole_path_vec;

static void collect_paths(struct walk *walk, const struct call_bundle *bundle,
			  whole_path_vec *found)
{
	bool folded = walk->printer->options->style == GRAPH_FOLDED;
	struct call_split after = split(walk, bundle);
	size_t prefix = walk->prefix.len;

	if (prefix && after.ending_samples && after.ending_period >= walk->least)
		vec_push(found, { after.ending_samples, after.ending_period, found->nr,
				  xstrndup(walk->prefix.buf, prefix) });
	vec_for_each(next, &after.next) {
		out_str(&walk->prefix, !folded ? "\n" FLAT_NAME_MARGIN : prefix ? ";" : " ");
		print_node(walk->printer, next, &walk->prefix);
		collect_paths(walk, next, found);
		walk->prefix.len = prefix;
	}
	call_split_free(&after);
}

static int larger_first(const void *left, const void *right)
{
	const struct whole_path *a = left, *b = right;

	return COMPARE(b->period, a->period) ?: COMPARE(a->order, b->order);
}

static void print_paths(struct walk *walk, const struct call_bundle *start)
{
	const struct graph_printer *printer = walk->printer;
	bool folded = printer->options->style == GRAPH_FOLDED;
	size_t limit = printer->options->print_limit ?: SIZE_MAX;
	whole_path_vec found = { 0 };

	collect_paths(walk, start, &found);
	vec_sort(&found, larger_first);
	vec_for_each(path, &found) {
		if ((size_t)(path - found.v) < limit) {
			out_str(printer->out, folded ? "" : FLAT_VALUE_MARGIN);
			print_value(printer, path->samples, path->period, printer->total);
			out_str(printer->out, path->text);
			out_str(printer->out, folded ? "\n" : "\n\n");
		}
		free(path->text);
	}
	vec_free(&found);
}

void call_graph_print(const struct graph_printer *printer, const struct call_bundle *start,
		      u32 named)
{
	const struct call_options *options = printer->options;
	struct walk walk = { printer, options->order == ORDER_CALLER ? TO_CALLEES : TO_CALLERS,
			     .least = call_graph_least(options, printer->total) };

	if (options->style == GRAPH_FLAT || options->style == GRAPH_FOLDED)
		print_paths(&walk, start);
	else if (print_tree(&walk, start, named))
		out_char(printer->out, '\n');
	out_free(&walk.prefix);
}
