// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/format.h"

#include <ctype.h>
#include <math.h>

#include "util/base/text.h"
#include "util/profile/inlined-chain.h"
#include "util/sym/short-name.h"

#define MAX_LETTERS 3
#define COUNTER_CELL_WIDTH 4
#define HIGHEST_IPC 12 /* beyond any CPU, so time has skidded away */
#define RARE 0.1 /* events a pass */
#define VERY_RARE 0.01

void format_fixed(struct out *out, double value, unsigned int decimals)
{
	static const u64 powers[] = { 1, 10, 100, 1000, 10000 };
	double scaled = decimals < ARRAY_SIZE(powers) ? value * (double)powers[decimals] : -1;
	u64 whole;

	/* Near a tie only printf knows which way the exact value rounds. */
	if (!(scaled >= 0 && scaled < 1e9) || fabs(scaled - (double)(u64)scaled - 0.5) < 1e-6) {
		out_printf(out, "%.*f", (int)decimals, value);
		return;
	}
	whole = llround(scaled);
	out_dec(out, whole / powers[decimals], 0, ' ');
	if (decimals) {
		out_char(out, '.');
		out_dec(out, whole % powers[decimals], (int)decimals, '0');
	}
}

void format_percent(struct out *out, double percent)
{
	format_fixed(out, percent, 2);
	out_char(out, '%');
}

void format_scaled(struct out *out, double value)
{
	const char *unit = "KMGT";

	if (value < 999.5) {
		format_fixed(out, value, 0);
		return;
	}
	for (value /= 1000; value >= 999.95 && unit[1]; unit++)
		value /= 1000;
	format_fixed(out, value, 1);
	out_char(out, *unit);
}

void format_cycles(struct out *out, double cycles)
{
	format_fixed(out, cycles, cycles < 99.95);
}

void format_duration(struct out *out, double ns)
{
	static const char *const units[] = { " ns", " us", " ms", " s" };
	size_t unit = 0;

	for (; ns >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		ns /= 1000;
	format_fixed(out, ns, unit ? (ns < 9.995) + (ns < 99.95) : 0);
	out_str(out, ns > 0 ? units[unit] : "");
}

void format_cost_ipc(struct out *out, const struct profile_event *event, const struct cost *cost)
{
	bool unsure = cost_is_unsure(event, cost) || cost_ipc(cost) > HIGHEST_IPC;

	/* Without a sample, an estimated time is only what is usual for so many instructions. */
	if (cost_ipc(cost) <= 0 || (unsure && cost->samples < 0.5)) {
		out_char(out, '-');
		return;
	}
	format_fixed(out, cost_ipc(cost),
		     unsure && cost_ipc(cost) >= 0.1 ? 1 : 2 + (cost_ipc(cost) < 0.095));
	if (unsure)
		out_char(out, '?');
}

static void format_one_digit(struct out *out, double value)
{
	double unit;

	if (value < 0.95) {
		out_str(out, "<1");
		return;
	}
	unit = pow(10, floor(log10(fmax(value, 1))));
	format_fixed(out, round(value / unit) * unit, 0);
}

void format_block_cycles(struct out *out, const struct block *block)
{
	double cycles = pass_stats_avg_cycles(&block->stats);

	if (!block->stats.timed && cycles <= 0) {
		out_char(out, '-');
	} else if (block->unsure) {
		/* No timer sample at all does not make it free. */
		if (cycles > 0)
			format_one_digit(out, cycles);
		out_char(out, '?');
	} else {
		if (block->apportioned)
			out_char(out, '~');
		format_cycles(out, cycles);
	}
}

void format_block_error(struct out *out, const struct block *block)
{
	if (block->error < 0) {
		out_char(out, '-');
		return;
	}
	out_str(out, "+-");
	format_fixed(out, 100 * block->error, block->error < 0.0995);
	out_char(out, '%');
}

void format_average(struct out *out, double average)
{
	unsigned int decimals = 2;

	if (average == floor(average))
		decimals = 0;
	else if (average < 0.1)
		decimals = (unsigned int)fmin(1 - floor(log10(fabs(average))), 9);
	format_fixed(out, average, decimals);
}

static void format_letters(struct out *out, const char *letter, double average, bool saturated)
{
	size_t begin = out->len;
	/* Rounded up, so that a rare event shows; but not by the noise of a sum of shares. */
	double times = ceil(average * (1 - 1e-9));

	if (times <= 0)
		out_char(out, '-');
	for (int i = 0; i < MAX_LETTERS && i < times; i++)
		out_str(out, letter);
	if (saturated || times > MAX_LETTERS)
		out_char(out, '+');
	out_repeat(out, ' ', COUNTER_CELL_WIDTH - (long)(out->len - begin));
}

static void format_rare(struct out *out, const char *letter, double average, bool saturated)
{
	size_t begin = out->len;

	if (average < VERY_RARE)
		out_char(out, '.');
	for (; average >= VERY_RARE && *letter; letter++)
		out_char(out, (char)tolower(*letter));
	if (saturated)
		out_char(out, '+');
	out_repeat(out, ' ', COUNTER_CELL_WIDTH - (long)(out->len - begin));
}

static void format_true_average(struct out *out, const char *letter, double average, bool saturated)
{
	out_str(out, letter);
	out_char(out, '=');
	if (average > 0)
		format_average(out, average);
	else
		out_char(out, '-');
	out_char(out, saturated ? '+' : ' ');
}

void format_counters(struct out *out, const struct profile_event *event,
		     const struct pass_stats *stats, enum counter_style style)
{
	bool verbose = style == COUNTERS_AS_AVERAGES;

	if (verbose && !stats->count) {
		out_char(out, '-');
		return;
	}
	/* Padding counts bytes, which a flush in between would lose. */
	out_reserve(out, PROFILE_MAX_COUNTERS * 16UL);
	for (u32 i = 0; i < event->nr_counters; i++) {
		const char *letter = event->counters[i].event->letter;
		double average = pass_stats_avg_counter(stats, i);

		if (!verbose || i)
			out_char(out, verbose ? ',' : '|');
		if (!stats->count)
			out_repeat(out, ' ', COUNTER_CELL_WIDTH);
		else if (verbose)
			format_true_average(out, letter, average, stats->saturated[i]);
		else if (style == COUNTERS_GRADED && average > 0 && average < RARE)
			format_rare(out, letter, average, stats->saturated[i]);
		else
			format_letters(out, letter, average, stats->saturated[i]);
	}
	if (event->nr_counters && !verbose)
		out_char(out, '|');
}

void format_misses(struct out *out, const struct profile_event *event,
		   const struct pass_stats *stats)
{
	double misses = stats->count ? misses_of(event, stats) / (double)stats->count : 0;

	if (!stats->count)
		out_char(out, '-');
	else if (misses > 0 && misses < 0.001)
		out_str(out, "<0.001");
	else
		format_average(out, misses);
}

void format_name(struct out *out, const char *name, bool verbose)
{
	(verbose ? out_text : print_short_name)(out, name);
}

void format_symbol_offset(struct out *out, struct place place)
{
	const struct symbol *symbol = place_symbol(place);

	if (symbol) {
		print_short_name(out, symbol_name(place.binary, symbol));
		out_char(out, '+');
		out_dec(out, place.address - symbol->start, 0, ' ');
	} else {
		out_str(out, "0x");
		out_hex(out, place.address, 0, ' ');
	}
}

bool format_source_line(struct out *out, struct place place)
{
	struct source_line line;

	if (!place_line(place, &line))
		return false;
	print_source_line(out, &line);
	return true;
}

bool format_own_line(struct out *out, struct place place)
{
	struct source_line line;

	if (!place_own_line(place, &line))
		return false;
	print_source_line(out, &line);
	return true;
}

enum range_style {
	RANGE_ENDS, /* the first instruction and the last, as in perf */
	RANGE_SPAN, /* the lower line first */
	RANGE_BRIEF, /* and without what the two share */
};

static void print_ends(struct out *out, struct range_key range, enum range_style style)
{
	bool brief = style == RANGE_BRIEF;
	struct place start = { range.binary, range.start }, end = range_end(&range);
	struct source_line first = { 0 }, last;
	bool has_start = range.start != NO_START;
	bool has_lines = place_own_line(end, &last) &&
			 (!has_start || place_own_line(start, &first));
	const struct symbol *symbol = has_lines ? NULL : place_symbol(end);

	/* Code is not in the order of its source, and a span of lines has to be. */
	if (has_lines && has_start && first.file != last.file)
		first = last;
	if (has_lines && has_start && first.line > last.line && style != RANGE_ENDS) {
		u32 line = first.line;

		first.line = last.line;
		last.line = line;
	}
	if (!has_start)
		out_char(out, '?');
	else if (has_lines)
		print_source_line(out, &first);
	else
		format_symbol_offset(out, start);
	brief = brief && has_start && (has_lines || place_symbol(start) == symbol);
	if (brief && (has_lines ? first.line == last.line : range.start == range.end))
		return;
	out_str(out, brief ? "-" : " -> ");
	if (brief && (has_lines || symbol))
		out_dec(out, symbol ? end.address - symbol->start : last.line, 0, ' ');
	else if (has_lines)
		print_source_line(out, &last);
	else
		format_symbol_offset(out, end);
}

void format_range(struct out *out, struct range_key range)
{
	out_char(out, '[');
	print_ends(out, range, RANGE_SPAN);
	out_char(out, ']');
}

void format_range_as_perf(struct out *out, struct range_key range)
{
	out_char(out, '[');
	print_ends(out, range, RANGE_ENDS);
	out_char(out, ']');
}

void format_short_range(struct out *out, struct range_key range)
{
	print_ends(out, range, RANGE_BRIEF);
}

void describe_counters(string_vec *lines, struct arena *arena, const struct profile_event *event)
{
	if (!event->nr_counters)
		return;
	vec_push(lines, "Branch counter abbr list:");
	for (u32 i = 0; i < event->nr_counters; i++) {
		const struct event *counter = event->counters[i].event;

		vec_push(lines, arena_printf(arena, "%s = %s", counter->name, counter->letter));
	}
	vec_push(lines, "'-' No event occurs");
	vec_push(lines, "'+' Event occurrences may be lost due to branch counter saturated");
}

void describe_grades(string_vec *lines)
{
	vec_push(lines, "'B' A capital for each event in an average pass, rounded up from 0.1");
	vec_push(lines, "'b' Rare: from 0.01 to 0.1 events a pass");
	vec_push(lines, "'.' Very rare: fewer than 0.01 events a pass");
}

static void describe_models(string_vec *lines, struct arena *arena,
			    const struct profile_event *event)
{
	struct out names = { 0 };

	for (u32 i = 0; i < event->nr_counters; i++) {
		const struct branch_counter *counter = &event->counters[i];

		if (counter->event->origin == ORIGIN_MODEL)
			out_printf(&names, "%s (%s) and ", counter->name, counter->event->letter);
	}
	if (names.len || event->modelled_mispredicts)
		vec_push(lines, arena_printf(arena, "Modelled, not measured: %smispredicts",
					     out_string(&names)));
	out_free(&names);
}

void describe_origins(string_vec *lines, struct arena *arena, const struct profile_event *event)
{
	static const char *const cycles[] = {
		[CYCLES_NONE] = "Cycles: none in these branch stacks",
		[CYCLES_MEASURED] = "Cycles: measured by the CPU",
		[CYCLES_ESTIMATED] = "Cycles: estimated from timer samples, not measured",
	};
	const char *region = event->header->facts ? event->header->facts->region : NULL;

	if (region)
		vec_push(lines, arena_printf(arena, "Region: only %s", region));
	vec_push(lines, cycles[event->cycles_source]);
	if (event->mismatch)
		vec_push(lines, arena_printf(arena, "Counts: unmatched, from a run that %s",
					     mismatch_text(event->mismatch)));
	else if (event->exact)
		vec_push(lines, region ? "Counts: exact" : "Counts: exact, for the whole run");
	describe_models(lines, arena, event);
}
