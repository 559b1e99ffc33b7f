// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/diff-markdown.h"

#include "ui/diff-answer.h"
#include "ui/diff-rows.h"
#include "util/base/text.h"

/* Sentences hold file names. */
static void print_prose(const char *text, struct out *out)
{
	while (*text) {
		size_t plain = strcspn(text, "\\`*_[]<&|~$@#");

		out_text_n(out, text, plain);
		text += plain;
		if (*text) {
			/* A backslash does not stop a mention, or a link to an issue. */
			out_printf(out, strchr("@#", *text) ? "%c&#8203;" : "\\%c", *text);
			text++;
		}
	}
}

/* In a code span nothing is markup but a table's bar, and as many backticks as opened it. */
static void print_code(const char *text, struct out *out)
{
	size_t ticks = 1;

	for (const char *tick = text; (tick = strchr(tick, '`')); tick++)
		ticks = MAX(ticks, strspn(tick, "`") + 1);
	out_repeat(out, '`', (long)ticks);
	out_repeat(out, ' ', ticks > 1);
	for (; *text; text++) {
		out_str(out, *text == '|' ? "\\" : "");
		/* Or it could undo the backslash before a bar. */
		out_char(out, *text == '\\' ? '/' : *text);
	}
	out_repeat(out, ' ', ticks > 1);
	out_repeat(out, '`', (long)ticks);
}

static void print_row(const struct diff_row *row, struct out *out)
{
	bool stands_out = !row->is_part && verdict_is_change(row->verdict);

	out_str(out, row->is_part ? "| &emsp;" : "| ");
	if (row->pair || (row->function && (!row->is_part || row->verdict == VERDICT_MOVED)))
		print_code(row->cells[DIFF_PLACE], out);
	else
		out_str(out, row->cells[DIFF_PLACE]);
	if (*row->binary) {
		out_str(out, " in ");
		print_code(row->binary, out);
	}
	for (int i = 0; i < DIFF_PLACE; i++)
		out_printf(out, stands_out && i == DIFF_CHANGE ? " | **%s**" : " | %s",
			   row->cells[i]);
	out_str(out, " |\n");
}

static void print_list(const string_vec *lines, size_t first, struct out *out)
{
	for (size_t i = first; i < lines->nr; i++) {
		out_str(out, "- ");
		print_prose(lines->v[i], out);
		out_char(out, '\n');
	}
}

void print_diff_markdown(const struct comparison *comparison, struct out *out)
{
	struct diff_answer answer = { 0 };
	struct diff_rows rows = { 0 };

	diff_answer_build(&answer, comparison);
	diff_rows_build(&rows, comparison, comparison->options->view.verbose);
	out_str(out, "### ");
	print_prose(answer.totals.v[0], out);
	out_str(out, "\n\n");
	print_list(&answer.totals, 1, out);
	out_printf(out, "%s| %s", answer.totals.nr > 1 ? "\n" : "", diff_column_titles[DIFF_PLACE]);
	for (int i = 0; i < DIFF_PLACE; i++)
		out_printf(out, " | %s", i == DIFF_MARGIN ? "±" : diff_column_titles[i]);
	out_str(out, " |\n|:--");
	for (int i = 0; i < DIFF_PLACE; i++)
		out_str(out, i == DIFF_VERDICT ? "|:--" : "|--:");
	out_str(out, "|\n");
	vec_for_each(row, &rows.list)
		print_row(row, out);
	out_char(out, '\n');
	print_list(&answer.sides, 0, out);
	print_list(&answer.remarks, 0, out);
	diff_rows_free(&rows);
	diff_answer_free(&answer);
}
