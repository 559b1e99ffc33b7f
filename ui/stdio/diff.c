// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/diff.h"

#include "ui/diff-answer.h"
#include "ui/diff-rows.h"
#include "ui/diff-table.h"
#include "ui/stdio/diff-json.h"
#include "ui/stdio/diff-markdown.h"
#include "ui/stdio/table.h"
#include "util/base/text.h"

#define PAGE_WIDTH 100

static void print_overlap(const char *what, double percent, struct out *out)
{
	if (percent < 0)
		out_printf(out, "%s overlap: n/a\n", what);
	else
		out_printf(out, "%s overlap: %.2f%%\n", what, percent);
}

static void print_overlaps(const struct diff *diff, struct out *out)
{
	struct overlap overlap = diff_overlap(diff);

	print_overlap("edge", overlap.edges, out);
	print_overlap("block", overlap.blocks, out);
	print_overlap("indirect-call", overlap.indirect_calls, out);
}

static void print_blocks(struct comparison *comparison, const char *separator, struct out *out)
{
	const struct diff_options *options = comparison->options;
	const struct table_style style = { .quiet = options->view.quiet, .separator = separator };
	struct table *table = diff_table_new(comparison);

	stdio_print_table(table, &style, out);
	if (!table->rows.nr)
		view_note_no_rows(&comparison->views[NEW], &options->view, options->percent_limit);
	table_free(table);
}

/* Broken at spaces. */
static void print_sentences(const string_vec *lines, struct out *out)
{
	vec_for_each(line, lines) {
		const char *text = *line, *space;

		while (strlen(text) > PAGE_WIDTH && (space = memrchr(text, ' ', PAGE_WIDTH))) {
			out_text_n(out, text, space - text);
			out_char(out, '\n');
			text = space + 1;
		}
		out_text(out, text);
		out_char(out, '\n');
	}
}

static void print_text(struct comparison *comparison, struct pager *pager)
{
	const struct view_options *options = &comparison->options->view;
	struct diff_answer answer = { 0 };
	struct diff_rows rows = { 0 };
	struct out *out = &pager->out;
	struct styled line = { 0 };

	diff_answer_build(&answer, comparison);
	diff_rows_build(&rows, comparison, options->verbose);
	print_sentences(&answer.totals, out);
	if (!options->quiet) {
		out_char(out, '\n');
		diff_rows_titles(&line);
		styled_print(&line, out, pager->colour);
	}
	vec_for_each(row, &rows.list) {
		diff_row_line(row, options->verbose ? 0 : PAGE_WIDTH, &line);
		styled_print(&line, out, pager->colour);
	}
	if (!options->quiet) {
		out_char(out, '\n');
		print_sentences(&answer.sides, out);
		print_sentences(&answer.remarks, out);
	}
	if (!rows.list.nr)
		view_note_no_rows(&comparison->views[NEW], options, 0);
	styled_free(&line);
	diff_rows_free(&rows);
	diff_answer_free(&answer);
}

static int print(struct comparison *comparison, enum diff_format format, const char *separator,
		 struct error *err)
{
	struct pager pager;

	for (int side = 0; side < NR_SIDES && format >= DIFF_BLOCKS; side++) {
		if (view_need_stacks(&comparison->views[side], err) < 0)
			return -1;
	}
	pager_open(&pager, comparison->options->view.colour);
	switch (format) {
	case DIFF_TEXT:
		print_text(comparison, &pager);
		break;
	case DIFF_MARKDOWN:
		print_diff_markdown(comparison, &pager.out);
		break;
	case DIFF_JSON:
		print_diff_json(comparison, &pager.out);
		break;
	case DIFF_BLOCKS:
		print_blocks(comparison, separator, &pager.out);
		break;
	default:
		print_overlaps(&comparison->diff, &pager.out);
		break;
	}
	return pager_close(&pager, err);
}

int stdio_diff(const struct diff_options *options, enum diff_format format, const char *separator,
	       struct error *err)
{
	struct comparison comparison = { 0 };
	int status = comparison_load(&comparison, options, NULL, err) ?:
			     print(&comparison, format, separator, err);

	return comparison_close(&comparison, status, err);
}
