// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/bench.h"

#include <math.h>

#include "ui/format.h"
#include "util/base/json.h"
#include "util/base/text.h"

#define DETAIL_INDENT 32
#define BAR_WIDTH 30
#define LEAST_SHARE_SHOWN 0.01

void bench_print_heading(struct out *out)
{
	out_str(out, "# Core cycles an iteration, measured\n");
	out_printf(out, "# %8s  %10s  %-6s  %s\n", "Cycles", "Spread", "Method", "Snippet");
}

static void print_detail(struct out *out, const char *kind, const char *text)
{
	out_repeat(out, ' ', DETAIL_INDENT);
	out_str(out, kind);
	out_text(out, text);
	out_char(out, '\n');
}

static void print_notes(struct out *out, const struct notes *notes)
{
	for (size_t i = 0; i < notes->nr; i++)
		print_detail(out, "  ", notes->lines[i]);
}

/* On one line, as it could have been typed. */
static void print_label(struct out *out, const char *label)
{
	struct arena arena = { 0 };
	string_vec lines = { 0 };
	char *copy = arena_strdup(&arena, label);

	for (char *tab = copy; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	text_split(&arena, copy, "\r\n", &lines);
	vec_for_each(line, &lines) {
		out_str(out, line == lines.v ? "" : "; ");
		out_text(out, *line);
	}
	vec_free(&lines);
	arena_free(&arena);
}

static void print_recorded(struct out *out, const struct bench_row *row)
{
	out_repeat(out, ' ', DETAIL_INDENT);
	if (!row->block->stats.timed) {
		out_str(out, "  recorded: no cycles\n");
		return;
	}
	out_str(out, "  recorded: ");
	format_block_cycles(out, row->block);
	out_printf(out, " cycles, %s, in the program\n", cycles_source_name(row->recorded_source));
}

static void print_distribution(struct out *out, const struct bench_result *result)
{
	double total = 0;

	vec_for_each(bin, &result->distribution)
		total += bin->count;
	vec_for_each(bin, &result->distribution) {
		double share = bin->count / total;

		if (share < LEAST_SHARE_SHOWN)
			continue;
		out_printf(out, "%*.2f %5.1f%% ", DETAIL_INDENT + 8, bin->cycles, 100 * share);
		out_repeat(out, '#', lround(ceil(share * BAR_WIDTH)));
		out_char(out, '\n');
	}
}

static void print_code(struct out *out, const struct snippet *snippet)
{
	for (size_t at = 0; at < snippet->code.len;) {
		out_printf(out, "%*zu: ", DETAIL_INDENT + 6, at);
		at += snippet_print_instruction(snippet, at, out);
		out_char(out, '\n');
	}
}

void bench_print_row(struct out *out, const struct bench_row *row, int verbose)
{
	const struct bench_result *result = &row->result;
	char *spread = xasprintf("+-%.2f", result->spread);

	if (row->failed)
		out_printf(out, "%10s  %10s  %-6s  ", "-", "-", "-");
	else
		out_printf(out, "%10.2f  %10s  %-6s  ", result->cycles, spread,
			   bench_method_names[result->method]);
	free(spread);
	print_label(out, row->label);
	if (row->mode != MODE_AS_WRITTEN)
		out_printf(out, "  (%s)", snippet_mode_names[row->mode]);
	out_char(out, '\n');

	if (row->failed)
		print_detail(out, "  error: ", row->error.text);
	else if (result->noisy)
		print_detail(out, "  noisy: ", "the core was shared, or the snippet's time varies");
	if (row->block)
		print_recorded(out, row);
	print_notes(out, &row->snippet.notes);
	print_distribution(out, result);
	if (!verbose)
		return;
	print_notes(out, &result->fallbacks);
	if (!row->failed)
		out_printf(out, "%*s  %u and %u copies, %u passes a run, %" PRIu64 " readings\n",
			   DETAIL_INDENT, "", result->unroll, 2 * result->unroll, result->loops,
			   result->readings);
	print_code(out, &row->snippet);
}

static void print_json_lists(struct out *out, const struct bench_row *row)
{
	const struct bench_result *result = &row->result;

	out_str(out, ",\"distribution\":[");
	vec_for_each(bin, &result->distribution)
		out_printf(out, "%s{\"cycles\":%.4f,\"count\":%" PRIu64 "}",
			   bin == result->distribution.v ? "" : ",", bin->cycles, bin->count);
	out_str(out, "],\"notes\":[");
	for (size_t i = 0; i < row->snippet.notes.nr; i++) {
		out_str(out, i ? "," : "");
		out_json_string(out, row->snippet.notes.lines[i]);
	}
	out_char(out, ']');
}

void bench_print_json(struct out *out, const struct bench_row *row)
{
	const struct bench_result *result = &row->result;
	bool timed = row->block && row->block->stats.timed;

	out_str(out, "{\"snippet\":");
	out_json_string(out, row->label);
	out_str(out, ",\"cycles\":");
	out_json_number(out, row->failed ? NAN : result->cycles, 4);
	out_str(out, ",\"method\":");
	out_json_string(out, result->method ? bench_method_names[result->method] : NULL);
	out_str(out, ",\"error\":");
	out_json_string(out, row->failed ? row->error.text : NULL);
	out_str(out, ",\"spread\":");
	out_json_number(out, row->failed ? NAN : result->spread, 4);
	out_printf(out, ",\"noisy\":%s,\"mode\":\"%s\",\"readings\":%" PRIu64 ",\"code\":\"",
		   result->noisy ? "true" : "false", snippet_mode_names[row->mode],
		   result->readings);
	for (size_t i = 0; i < row->snippet.code.len; i++)
		out_hex(out, snippet_bytes(&row->snippet)[i], 2, '0');
	out_str(out, "\",\"recorded_cycles\":");
	out_json_number(out, timed ? pass_stats_avg_cycles(&row->block->stats) : NAN, 4);
	out_str(out, ",\"recorded_source\":");
	out_json_string(out, timed ? cycles_source_name(row->recorded_source) : NULL);
	print_json_lists(out, row);
	out_str(out, "}\n");
}
