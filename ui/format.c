// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/format.h"

#include <math.h>

#include "util/base/text.h"

#define MAX_LETTERS 3
#define COUNTER_CELL_WIDTH 4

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
	bool unsure = cost_is_unsure(event, cost);

	if (cost_ipc(cost) <= 0) {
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
		     const struct pass_stats *stats, bool verbose)
{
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
		else
			format_letters(out, letter, average, stats->saturated[i]);
	}
	if (event->nr_counters && !verbose)
		out_char(out, '|');
}

void format_name(struct out *out, const char *name, bool verbose)
{
	out_text(out, name);
}

void format_symbol_offset(struct out *out, struct place place)
{
	const struct symbol *symbol = place_symbol(place);

	if (symbol) {
		out_text(out, symbol_name(place.binary, symbol));
		out_char(out, '+');
		out_dec(out, place.address - symbol->start, 0, ' ');
	} else {
		out_str(out, "0x");
		out_hex(out, place.address, 0, ' ');
	}
}

static void print_line(struct out *out, const struct source_line *line)
{
	out_text(out, path_basename(line->file));
	out_char(out, ':');
	out_dec(out, line->line, 0, ' ');
}

bool format_source_line(struct out *out, struct place place)
{
	struct source_line line;

	if (!place_line(place, &line))
		return false;
	print_line(out, &line);
	return true;
}

bool format_own_line(struct out *out, struct place place)
{
	struct source_line line;

	if (!place_own_line(place, &line))
		return false;
	print_line(out, &line);
	return true;
}

bool format_inlined_chain(struct out *out, struct place place, bool verbose)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t nr = place_frames(place, frames);

	for (size_t i = nr; i--;) {
		if (frames[i].function) {
			out_str(out, " > ");
			format_name(out, frames[i].function, verbose);
			out_char(out, ' ');
		}
		if (frames[i].source.file)
			print_line(out, &frames[i].source);
	}
	return nr;
}

/* With @brief, what the end shares with the start is left out. */
static void print_ends(struct out *out, struct range_key range, bool brief)
{
	struct place start = { range.binary, range.start }, end = range_end(&range);
	struct source_line first = { 0 }, last;
	bool has_start = range.start != NO_START;
	bool has_lines = place_line(end, &last) && (!has_start || place_line(start, &first));
	const struct symbol *symbol = has_lines ? NULL : place_symbol(end);

	if (!has_start)
		out_char(out, '?');
	else if (has_lines)
		print_line(out, &first);
	else
		format_symbol_offset(out, start);
	brief = brief && has_start &&
		(has_lines ? first.file == last.file : place_symbol(start) == symbol);
	if (brief && (has_lines ? first.line == last.line : range.start == range.end))
		return;
	out_str(out, brief ? "-" : " -> ");
	if (brief && (has_lines || symbol))
		out_dec(out, symbol ? end.address - symbol->start : last.line, 0, ' ');
	else if (has_lines)
		print_line(out, &last);
	else
		format_symbol_offset(out, end);
}

void format_range(struct out *out, struct range_key range)
{
	out_char(out, '[');
	print_ends(out, range, false);
	out_char(out, ']');
}

void format_short_range(struct out *out, struct range_key range)
{
	print_ends(out, range, true);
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

	vec_push(lines, cycles[event->cycles_source]);
	if (event->mismatch)
		vec_push(lines, arena_printf(arena, "Counts: unmatched, from a run that %s",
					     mismatch_text(event->mismatch)));
	else if (event->exact)
		vec_push(lines, "Counts: exact, for the whole run");
	describe_models(lines, arena, event);
}
