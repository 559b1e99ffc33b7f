// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/listing.h"

#include <ctype.h>
#include <stdio.h>

#include "ui/finding-text.h"
#include "ui/format.h"
#include "ui/run-heading.h"
#include "util/base/columns.h"
#include "util/base/text.h"
#include "util/profile/inlined-chain.h"

#define MNEMONIC_WIDTH 6
#define MIN_CODE_WIDTH 34
#define ROOMY_CODE_WIDTH 80

static bool has_cycles(const struct annotation *annotation)
{
	const struct profile_event *stacks = annotation->annotator->stacks;

	return stacks->cycles_source != CYCLES_NONE && cycles_spent(stacks, &stacks->total) > 0;
}

double listing_percent(const struct listing *listing, const struct annotation_line *line,
		       size_t event)
{
	const struct profile_event *all = annotator_sampled(listing->annotation->annotator, event);
	struct event_hits whole = listing->annotation->hits[event];

	if (!line->hits)
		return 0;
	if (listing->options->global)
		whole = (struct event_hits){ all->samples, all->period };
	if (listing->options->by_samples)
		return percent_of(line->hits[event].samples, whole.samples);
	return percent_of(line->hits[event].period, whole.period);
}

static double branch_share(const struct listing *listing, const struct pass_stats *stats)
{
	const struct annotation *annotation = listing->annotation;
	const struct profile_event *stacks = annotation->annotator->stacks;
	const struct pass_stats *whole = listing->options->global ? &stacks->total :
								    &annotation->total;

	if (has_cycles(annotation))
		return percent_of(cycles_spent(stacks, stats), cycles_spent(stacks, whole));
	return percent_of(stats->count, whole->count);
}

double listing_time_percent(const struct listing *listing, const struct annotation_line *line)
{
	size_t event = annotator_time_event(listing->annotation->annotator);

	if (event == NO_EVENT && has_cycles(listing->annotation))
		return branch_share(listing, &(struct pass_stats){ .cycles = line->cycles,
								   .run_cycles = line->cycles });
	return listing_percent(listing, line, event == NO_EVENT ? 0 : event);
}

static enum style format_hits(struct listing *listing, const struct annotation_line *line,
			      size_t event)
{
	struct event_hits hits = line->hits ? line->hits[event] : (struct event_hits){ 0 };
	enum hits_shown shown = listing->options->hits;
	double percent = listing_percent(listing, line, event);

	if (!hits.samples && !(listing->zeroes && line->kind == LINE_INSTRUCTION))
		return STYLE_NORMAL;
	if (shown == SHOW_PERCENT)
		format_fixed(&listing->cell, percent, 2);
	else
		out_dec(&listing->cell, shown == SHOW_PERIOD ? hits.period : hits.samples, 0, ' ');
	return style_of_percent(percent);
}

static enum style format_branch(struct listing *listing, const struct annotated_branch *branch,
				enum figure_kind kind)
{
	const struct pass_stats *stats = &branch->block.stats;
	struct out *out = &listing->cell;

	switch (kind) {
	case FIGURE_SHARE:
		format_fixed(out, branch_share(listing, stats), 2);
		return style_of_percent(branch_share(listing, stats));
	case FIGURE_IPC:
		if (branch->ipc > 0 && !branch->block.unsure)
			format_fixed(out, branch->ipc, 2);
		break;
	case FIGURE_CYCLES:
		format_block_cycles(out, &branch->block);
		if (listing->options->min_max && stats->max_cycles)
			out_printf(out, "(%u/%u)", stats->min_cycles, stats->max_cycles);
		break;
	case FIGURE_ERROR:
		format_block_error(out, &branch->block);
		break;
	default:
		format_counters(out, listing->annotation->annotator->stacks, stats,
				listing->options->verbose ? COUNTERS_AS_AVERAGES :
				listing->options->graded  ? COUNTERS_GRADED :
							    COUNTERS_AS_LETTERS);
	}
	return STYLE_NORMAL;
}

/* Leaves the text in listing->cell. */
static enum style format_figure(struct listing *listing, const struct figure *figure,
				const struct annotation_line *line)
{
	listing->cell.len = 0;
	if (figure->kind == FIGURE_HITS)
		return format_hits(listing, line, figure->event);
	return line->branch ? format_branch(listing, line->branch, figure->kind) : STYLE_NORMAL;
}

static void add_figure(struct listing *listing, enum figure_kind kind, size_t event,
		       const char *scope, const char *title)
{
	struct figure figure = { .kind = kind, .event = event, .scope = scope };

	listing->cell.len = 0;
	out_text(&listing->cell, title);
	snprintf(figure.title, sizeof(figure.title), "%s", out_string(&listing->cell));
	figure.width = (int)MAX(text_columns(figure.title, strlen(figure.title)), strlen(scope));
	vec_for_each(line, &listing->annotation->lines) {
		if (!line->hits && !line->branch)
			continue;
		format_figure(listing, &figure, line);
		figure.width = MAX(figure.width, (int)listing->cell.len);
	}
	vec_push(&listing->figures, figure);
}

static const char *scope_of(const struct listing_options *options)
{
	return options->global ? "Global" : "Local";
}

/* In @described, which holds the text. */
static const char *short_event_name(const struct annotator *annotator, size_t index,
				    struct branch_counter *described)
{
	const struct event *event = annotator_sampled(annotator, index)->event;

	branch_counter_describe(described, event);
	if (index == annotator_time_event(annotator))
		return "Time";
	if (event_counts_branches(event))
		return "Branch";
	return described->kind == COUNTER_MISSES ? "Miss" : described->name;
}

static void add_hits(struct listing *listing, size_t event)
{
	static const char *const kinds[] = { "Percent", "Period", "Samples" };
	const struct annotator *annotator = listing->annotation->annotator;
	enum hits_shown shown = listing->options->hits;
	const char *scope = shown == SHOW_PERCENT ? scope_of(listing->options) : kinds[shown];
	struct branch_counter own, other;
	const char *name = short_event_name(annotator, event, &own);
	char title[sizeof(listing->figures.v->title)], number[24] = "";

	/* Alone, a column is perf's. */
	if (annotator_nr_sampled(annotator) == 1 && !annotator->stacks->ranges.nr &&
	    !event_counts_branches(own.event)) {
		add_figure(listing, FIGURE_HITS, event, shown == SHOW_PERCENT ? scope : "",
			   kinds[shown]);
		return;
	}
	for (size_t i = 0; i < annotator_nr_sampled(annotator); i++) {
		if (i != event && !strncmp(name, short_event_name(annotator, i, &other), 16))
			snprintf(number, sizeof(number), "#%u", (u16)(event + 1));
	}
	snprintf(title, sizeof(title), "%.16s%.8s%s", name, number,
		 shown == SHOW_PERCENT ? "%" : "");
	add_figure(listing, FIGURE_HITS, event, scope, title);
}

/* The software recorder's samples lie where its stacks happen to end, and so tell little. */
static bool shows_hits(const struct listing *listing, size_t event)
{
	const struct annotator *annotator = listing->annotation->annotator;

	return annotator_sampled(annotator, event)->event->origin == ORIGIN_HARDWARE ||
	       listing->options->verbose ||
	       (!annotator->timer &&
		(!has_cycles(listing->annotation) || listing->options->hits != SHOW_PERCENT));
}

static void add_figures(struct listing *listing, bool short_titles, bool with_error)
{
	const struct listing_options *options = listing->options;
	const struct annotator *annotator = listing->annotation->annotator;
	size_t time = annotator_time_event(annotator);

	listing->figures.nr = 0;
	if (time != NO_EVENT)
		add_hits(listing, time);
	if (has_cycles(listing->annotation))
		add_figure(listing, FIGURE_SHARE, 0, scope_of(options),
			   time == NO_EVENT ? "Cycles%" : "Block%");
	for (size_t i = 0; i < annotator->events.nr; i++) {
		if (i != time && shows_hits(listing, i))
			add_hits(listing, i);
	}
	if (has_cycles(listing->annotation)) {
		add_figure(listing, FIGURE_IPC, 0, "", "IPC");
		add_figure(listing, FIGURE_CYCLES, 0, "",
			   options->min_max ? "Cycle(min/max)" : "Cycle");
	} else if (annotator->stacks->ranges.nr) {
		add_figure(listing, FIGURE_SHARE, 0, scope_of(options), "Count%");
	}
	if (with_error && annotator->stacks->cycles_source == CYCLES_ESTIMATED)
		add_figure(listing, FIGURE_ERROR, 0, "", "Error");
	if (annotator->stacks->nr_counters && annotator->stacks->ranges.nr)
		add_figure(listing, FIGURE_COUNTERS, 0, "",
			   short_titles ? "Counter" : "Branch Counter");
}

/* The code gets half of 100 columns, and more than half of any beyond. */
static bool fits(const struct listing *listing, int width)
{
	width -= listing->label_width + 4 +
		 CLAMP((width - 20) * 5 / 8, MIN_CODE_WIDTH, ROOMY_CODE_WIDTH);
	vec_for_each(figure, &listing->figures)
		width -= figure->width + 1;
	return width >= 0;
}

/* Drops the last figures of a kind until the rest fit, but never the first column. */
static void drop_figures(struct listing *listing, enum figure_kind kind, int width)
{
	for (size_t i = listing->figures.nr; i-- > 1 && !fits(listing, width);)
		if (listing->figures.v[i].kind == kind)
			vec_remove(&listing->figures, i);
}

static u64 label_of(const struct listing *listing, u64 address)
{
	const struct function *function = &listing->annotation->function;

	/* Offsets from an arbitrary start would mean nothing. */
	if (listing->options->addresses || !function->symbol)
		return address;
	return address - function->symbol->start;
}

static void measure_code(struct listing *listing)
{
	const struct annotation *annotation = listing->annotation;

	listing->cell.len = 0;
	out_hex(&listing->cell, label_of(listing, vec_last(&annotation->lines)->address), 0, ' ');
	listing->label_width = (int)listing->cell.len + 1;
	listing->bytes_width = 0;
	vec_for_each(line, &annotation->lines) {
		listing->bytes_width = MAX(listing->bytes_width, 3 * line->insn.length);
		if (line->kind != LINE_SOURCE || !listing->options->line_numbers)
			continue;
		listing->cell.len = 0;
		out_dec(&listing->cell, line->source.line, 0, ' ');
		listing->label_width = MAX(listing->label_width, (int)listing->cell.len + 1);
	}
}

void listing_lay_out(struct listing *listing, int width)
{
	measure_code(listing);
	add_figures(listing, false, listing->options->verbose || width != LISTING_ANY_WIDTH);
	if (width == LISTING_ANY_WIDTH || fits(listing, width))
		return;
	add_figures(listing, true, false);
	drop_figures(listing, FIGURE_HITS, width);
	drop_figures(listing, FIGURE_SHARE, width);
	drop_figures(listing, FIGURE_IPC, width);
	drop_figures(listing, FIGURE_COUNTERS, width);
}

void listing_free(struct listing *listing)
{
	vec_free(&listing->figures);
	out_free(&listing->cell);
}

static void add_cell(struct styled *text, const struct figure *figure, enum style style,
		     const char *cell)
{
	styled_add(text, STYLE_NORMAL, " ");
	styled_cell(text, style, cell,
		    figure->kind == FIGURE_COUNTERS ? -figure->width : figure->width);
}

void listing_scopes(const struct listing *listing, struct styled *text)
{
	vec_for_each(figure, &listing->figures)
		add_cell(text, figure, STYLE_STRONG, figure->scope);
}

void listing_titles(const struct listing *listing, struct styled *text)
{
	vec_for_each(figure, &listing->figures)
		add_cell(text, figure, STYLE_STRONG, figure->title);
}

void listing_figures(struct listing *listing, const struct annotation_line *line,
		     struct styled *text)
{
	vec_for_each(figure, &listing->figures) {
		enum style style = format_figure(listing, figure, line);

		add_cell(text, figure, style, out_string(&listing->cell));
	}
}

static bool has_label(const struct listing_options *options, const struct annotation_line *line)
{
	if (line->kind == LINE_SOURCE)
		return false;
	if (options->raw || options->addresses || options->offsets == OFFSETS_OF_ALL)
		return true;
	return line->jump_sources ||
	       (options->offsets == OFFSETS_OF_CALLS && insn_is_call(&line->insn));
}

void listing_label(const struct listing *listing, const struct annotation_line *line,
		   struct styled *text)
{
	const struct listing_options *options = listing->options;
	int digits = listing->label_width - 1;

	if (options->jump_counts && line->jump_sources)
		out_printf(styled_as(text, STYLE_STRONG), "%3u ", line->jump_sources);
	else if (options->jump_counts)
		styled_add(text, STYLE_NORMAL, "    ");

	if (has_label(options, line)) {
		out_hex(styled_as(text, STYLE_ADDRESS), label_of(listing, line->address), digits,
			' ');
		out_char(&text->text, ':');
	} else if (line->kind == LINE_SOURCE && options->line_numbers) {
		out_printf(styled_as(text, STYLE_SOURCE), "%*u ", digits, line->source.line);
	} else {
		styled_cell(text, STYLE_NORMAL, "", listing->label_width);
	}
}

const char *listing_direction(const struct annotation_line *line)
{
	if (line->target_line != NO_LINE)
		return line->insn.target > line->address ? "↓" : "↑";
	if (line->insn.kind == INSN_RETURN)
		return "←";
	return insn_is_branch(&line->insn) ? "→" : " ";
}

/* "1140 <work+0x17>" */
static void add_raw_address(struct styled *text, u64 address, const char *name, bool verbose)
{
	out_hex(styled_as(text, STYLE_ADDRESS), address, 0, ' ');
	if (!name)
		return;
	styled_add(text, STYLE_NORMAL, " <");
	format_name(styled_as(text, STYLE_NAME), name, verbose);
	styled_add(text, STYLE_NORMAL, ">");
}

static void add_target(const struct listing *listing, const struct annotation_line *line,
		       struct styled *text)
{
	const struct symbol *symbol = listing->annotation->function.symbol;
	u64 target = line->insn.target;
	/* The annotation may be of only a part of its symbol. */
	bool near = line->target_line != NO_LINE ||
		    (symbol && !insn_is_call(&line->insn) && symbol->start <= target &&
		     target < symbol->end);

	if (listing->options->raw)
		add_raw_address(text, target, line->name, listing->options->verbose);
	else if (near)
		out_hex(styled_as(text, STYLE_ADDRESS), label_of(listing, target), 0, ' ');
	else if (line->name)
		format_name(styled_as(text, STYLE_NAME), line->name, listing->options->verbose);
	else
		out_printf(styled_as(text, STYLE_ADDRESS), "0x%" PRIx64, target);
}

/* Puts the name in place of the displacement in "0x2ed6(%rip)" or "[rip + 0x2ed6]". */
static bool add_named_operands(const struct annotation_line *line, struct styled *text)
{
	const char *operands = line->operands, *end = strstr(operands, "(%rip)"), *start = end;

	if (end) {
		while (start > operands && (isalnum((u8)start[-1]) || start[-1] == '-'))
			start--;
	} else {
		start = strstr(operands, "[rip");
		end = start ? strchr(start++, ']') : NULL;
		if (!end)
			return false;
	}
	out_bytes(styled_as(text, STYLE_NORMAL), operands, start - operands);
	if (*end == ']')
		styled_add(text, STYLE_NORMAL, "rip + ");
	styled_add(text, STYLE_NAME, line->name);
	styled_add(text, STYLE_NORMAL, end);
	return true;
}

static void add_bytes(const struct listing *listing, const struct annotation_line *line,
		      struct styled *text)
{
	struct out *out = styled_as(text, STYLE_FAINT);

	for (size_t i = 0; i < line->insn.length; i++) {
		out_hex(out, line->bytes[i], 2, '0');
		out_char(out, ' ');
	}
	out_repeat(out, ' ', listing->bytes_width - 3 * line->insn.length);
}

static void add_code(const struct listing *listing, const struct annotation_line *line,
		     struct styled *text)
{
	bool arm64 = listing->annotation->arch == INSN_ARCH_ARM64;

	if (line->kind != LINE_INSTRUCTION) {
		if (annotation_line_is_inlined(line)) {
			out_str(styled_as(text, STYLE_FAINT), "  > ");
			print_source_line(&text->text, &line->source);
			out_char(&text->text, ' ');
		}
		styled_add(text, line->kind == LINE_SOURCE ? STYLE_SOURCE : STYLE_FAINT,
			   line->text);
		return;
	}
	if (listing->options->bytes)
		add_bytes(listing, line, text);
	styled_cell(text, STYLE_NORMAL, line->text, -MNEMONIC_WIDTH);
	styled_add(text, STYLE_NORMAL, " ");
	if (line->insn.has_reference && line->name && !listing->options->raw &&
	    add_named_operands(line, text))
		return;
	styled_add(text, STYLE_NORMAL, line->operands);
	if (insn_has_target(&line->insn)) {
		add_target(listing, line, text);
	} else if (line->insn.has_reference && (line->name || !arm64)) {
		styled_add(text, STYLE_NORMAL, arm64 ? "  // " : "  # ");
		add_raw_address(text, line->insn.reference, line->name, listing->options->verbose);
	}
}

void listing_code(const struct listing *listing, const struct annotation_line *line,
		  struct styled *text)
{
	struct place place = { listing->annotation->function.binary, line->address };

	add_code(listing, line, text);
	if (!listing->findings || line->kind != LINE_INSTRUCTION)
		return;
	vec_for_each(finding, &listing->findings->findings) {
		if (!finding_is_at(finding, place))
			continue;
		styled_add(text, STYLE_HOT, "  <- ");
		format_finding_brief(&text->text, finding);
	}
}

const char *listing_percent_type(const struct listing_options *options)
{
	if (options->global)
		return options->by_samples ? "global hits" : "global period";
	return options->by_samples ? "local hits" : "local period";
}

void listing_print_name(const struct listing *listing, struct out *out)
{
	const struct function *function = &listing->annotation->function;

	if (function->symbol)
		format_name(out, symbol_name(function->binary, function->symbol),
			    listing->options->verbose);
	else
		function_print_name(function, out);
}

void listing_print_ipc(const struct annotation *annotation, struct out *out)
{
	if (annotation->average_ipc > 0)
		out_printf(out, "(Average IPC: %.2f, IPC Coverage: %.1f%%)",
			   annotation->average_ipc, annotation->ipc_coverage);
}

void listing_describe(string_vec *lines, struct arena *arena, const struct annotator *annotator)
{
	const struct run_summary *run = profile_run(annotator->profile);

	if (run) {
		describe_run_time(lines, arena, run);
		describe_run_limits(lines, arena, run);
	}
	if (annotator->stacks->ranges.nr)
		describe_origins(lines, arena, annotator->stacks);
	if (annotator->timer)
		vec_push(
			lines,
			"Time% is of the timer's samples, which fall just after a slow instruction; Block% allows for that");
}

void listing_print_samples(const struct annotator *annotator, struct out *out)
{
	const struct run_summary *run = profile_run(annotator->profile);
	const struct profile_event *first = annotator->events.v[0];

	out_str(out, "Samples: ");
	if (run)
		format_evidence(out, run);
	else
		format_scaled(out, (double)first->samples);
	out_str(out, annotator->events.nr > 1 ? " of events '" : " of event '");
	out_text(out, annotator->name);
	out_printf(out, "', Event count (approx.): %" PRIu64, first->period);
}

void listing_print(struct listing *listing, struct out *out, bool colour)
{
	const struct annotation *annotation = listing->annotation;
	struct styled text = { 0 };

	listing_lay_out(listing, LISTING_ANY_WIDTH);
	listing_print_samples(annotation->annotator, out);
	out_printf(out, ", [percent: %s]\n", listing_percent_type(listing->options));
	listing_print_name(listing, out);
	out_str(out, "() ");
	out_text(out, binary_path(annotation->function.binary));
	out_char(out, '\n');
	listing_scopes(listing, &text);
	styled_print(&text, out, colour);
	listing_titles(listing, &text);
	styled_add(&text, STYLE_NORMAL, " ");
	listing_print_ipc(annotation, &text.text);
	styled_print(&text, out, colour);

	vec_for_each(line, &annotation->lines) {
		if (line->kind == LINE_SOURCE && listing->options->hide_source)
			continue;
		listing_figures(listing, line, &text);
		styled_add(&text, STYLE_NORMAL, " ");
		listing_label(listing, line, &text);
		styled_add(&text, STYLE_NORMAL, " ");
		if (line->kind != LINE_SOURCE)
			out_printf(&text.text, "%s ", listing_direction(line));
		listing_code(listing, line, &text);
		styled_print(&text, out, colour);
	}
	styled_free(&text);
}
