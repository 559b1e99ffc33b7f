// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/html/diff-page.h"

#include <math.h>

#include "ui/diff-answer.h"
#include "ui/diff-rows.h"
#include "ui/html/cards.h"
#include "ui/html/diff-listing.h"
#include "ui/html/flame.h"
#include "ui/html/json.h"
#include "ui/html/table.h"
#include "util/export/destination.h"

#define MOST_HIGHLIGHTS 3
#define BINARY_COLUMN NR_DIFF_COLUMNS

static struct place place_of(const struct diff_row *row)
{
	if (row->pair)
		return range_end(&latest_block(row->pair)->key);
	if (!row->function)
		return (struct place){ 0 };
	return diff_own_place(row->function, diff_own_place(row->function, NEW).binary ? NEW : OLD);
}

static void print_cell(const struct cell *cell, struct out *out)
{
	const struct diff_row *row = cell->row->item;
	u32 column = cell->column->arg;

	out_str(out, column == DIFF_PLACE && row->is_part ? "  " : "");
	out_str(out, column == BINARY_COLUMN ? row->binary : row->cells[column]);
}

static double change_in(const struct cell *cell)
{
	return ((const struct diff_row *)cell->row->item)->change;
}

static void add_changes(struct html_page *page, const struct diff *diff,
			const struct diff_rows *rows, const struct listing_links *links)
{
	struct table *table = table_new(diff->sides[NEW].profile, diff->sides[NEW].event);

	for (u32 i = 0; i <= BINARY_COLUMN; i++)
		vec_push(&table->columns,
			 { .title = i == BINARY_COLUMN ? "Object" : diff_column_titles[i],
			   .left_aligned = i == DIFF_VERDICT,
			   .coloured = i == DIFF_CHANGE,
			   .elastic = i >= DIFF_PLACE,
			   .arg = i,
			   .print = print_cell,
			   .value = i == DIFF_CHANGE ? change_in : NULL });
	vec_for_each(row, &rows->list)
		table_add_row(table, (struct row){ .item = row,
						   .binary = place_of(row).binary,
						   .address = place_of(row).address });
	html_write_table(html_page_add_part(page, "changes"), "Changes", table, links);
	table_free(table);
}

/* Each side as the mean of one run; or, where only shares compare, the old as large as the new. */
static void add_flames(struct html_page *page, struct comparison *comparison,
		       const struct listing_links *links)
{
	struct weighed_stacks stacks[NR_SIDES];
	struct flame flames[NR_SIDES];
	double scales[NR_SIDES], totals[NR_SIDES];

	for (int side = 0; side < NR_SIDES; side++) {
		weighed_stacks_build(&stacks[side], comparison->views[side].profile);
		flame_build(&flames[side], &stacks[side], true);
		scales[side] = 1 / fmax((double)comparison->diff.sides[side].runs.list.nr, 1);
		totals[side] = (double)flames[side].tree.nodes.v->total;
	}
	if (totals[OLD] > 0 && totals[NEW] > 0) {
		bool by_shares = comparison->diff.shares ||
				 strcmp(stacks[OLD].unit, stacks[NEW].unit) != 0;

		if (by_shares)
			scales[OLD] = scales[NEW] * totals[NEW] / totals[OLD];
		html_add_flame_diff(
			page, flames, scales,
			by_shares ?
				"Red has a larger share, blue a smaller one; noise has colour too" :
				"Red takes longer, blue less; noise has colour too",
			links);
	}
	for (int side = 0; side < NR_SIDES; side++) {
		flame_free(&flames[side]);
		weighed_stacks_free(&stacks[side]);
	}
}

static void card_of_highlights(struct out *out, const struct diff_rows *rows,
			       const struct listing_links *links)
{
	struct out text = { 0 };
	size_t nr = 0;

	vec_for_each(row, &rows->list) {
		if (row->is_part || !row->function || !verdict_is_change(row->verdict) ||
		    nr == MOST_HIGHLIGHTS)
			continue;
		if (!nr++) {
			card_open(out, "Largest changes beyond the noise");
			json_open(out, "findings", '[');
		}
		json_open(out, NULL, '{');
		json_text(out, "heading", row->cells[DIFF_PLACE]);
		out_printf(&text, "%s: %s → %s, %s of the total", row->cells[DIFF_VERDICT],
			   row->cells[DIFF_OLD], row->cells[DIFF_NEW], row->cells[DIFF_CHANGE]);
		json_printed(out, "text", &text);
		json_number(out, "listing", links_find(links, place_of(row)));
		json_address(out, "address", place_of(row).address);
		out_char(out, '}');
	}
	out_str(out, nr ? "]}" : "");
	out_free(&text);
}

static void card_of_lines(struct out *out, const char *title, const string_vec *lines)
{
	if (!lines->nr)
		return;
	card_open(out, title);
	json_lines(out, "lines", lines);
	out_char(out, '}');
}

static void add_summary(struct html_page *page, struct comparison *comparison,
			const struct diff_rows *rows, const struct listing_links *links)
{
	struct out *out = html_page_add_part(page, "summary"), title = { 0 };
	struct diff_answer answer = { 0 };
	struct notes notes = { 0 };

	diff_answer_build(&answer, comparison);
	comparison_take_notes(comparison, &notes);
	for (size_t i = 0; i < notes.nr; i++)
		vec_push(&answer.remarks, notes.lines[i]);
	json_open(out, NULL, '{');
	out_printf(&title, "%s → %s", comparison->names[OLD], comparison->names[NEW]);
	json_printed(out, "title", &title);
	json_lines(out, "answer", &answer.totals);
	out_str(out, ",\"tables\":[{\"name\":\"changes\",\"title\":\"Changes\"}]");
	json_open(out, "cards", '[');
	card_of_lines(out, "What ran", &answer.sides);
	card_of_lines(out, "How far to trust it", &answer.remarks);
	card_of_highlights(out, rows, links);
	out_str(out, "]}");
	/* Whoever writes the page should hear them too. */
	comparison->views[NEW].profile->notes = notes;
	diff_answer_free(&answer);
	out_free(&title);
}

static int write_page(struct comparison *comparison, struct error *err)
{
	struct listing_links links = { 0 };
	struct html_page page = { 0 };
	struct diff_rows rows = { 0 };
	struct out file = { 0 };
	int ret;

	diff_rows_build(&rows, comparison, comparison->options->view.verbose);
	html_add_diff_listings(&page, comparison, &links);
	add_changes(&page, &comparison->diff, &rows, &links);
	add_flames(&page, comparison, &links);
	add_summary(&page, comparison, &rows, &links);
	html_page_finish(&page, &file);
	ret = destination_write(NULL, file.buf, file.len,
				view_file_mode(&comparison->views[OLD]) &
					view_file_mode(&comparison->views[NEW]),
				err);
	out_free(&file);
	diff_rows_free(&rows);
	links_free(&links);
	return ret;
}

int html_diff(const struct diff_options *options, struct error *err)
{
	const struct profile_config extra = { .hits = true, .stack_tallies = true };
	struct comparison comparison = { 0 };
	int status = comparison_load(&comparison, options, &extra, err) ?:
			     write_page(&comparison, err);

	return comparison_close(&comparison, status, err);
}
