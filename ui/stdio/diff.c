// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/diff.h"

#include "ui/cli.h"
#include "ui/stdio/table.h"
#include "util/base/text.h"

static int load_side(struct view *view, const struct stdio_diff_options *options, enum side side,
		     struct scatters *scatters, struct error *err)
{
	const char *name = options->table.names[side];
	struct view_options input = options->view;
	const struct profile_config config = {
		.ranges = true,
		.merge_events = true,
		.visit_stack = options->overlap ? NULL : scatters_add,
		.visit_context = scatters,
	};

	input.inputs = (string_vec){ &name, 1, 1 };
	if (view_open(view, &input, false, err) < 0 || view_read(view, &config, err) < 0)
		return -1;
	return view_need_stacks(view, err);
}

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

static void print_changes(struct view *view, struct diff *diff,
			  const struct stdio_diff_options *options, struct out *out)
{
	const struct table_style style = { .quiet = options->view.quiet,
					   .separator = options->separator };
	struct table *table;

	diff_judge(diff, options->table.confidence / 100);
	table = diff_table_new(diff, &options->table);
	stdio_print_table(table, &style, out);
	if (!table->rows.nr)
		view_note_no_rows(view, &options->view, options->table.percent_limit);
	table_free(table);
}

/* A rebuild in place leaves the old recording without its symbols and code. */
static void note_lost_builds(const struct diff *diff, enum side side, struct notes *notes)
{
	vec_for_each(pair, &diff->pairs) {
		struct binary *binary = pair->blocks[side] ? pair->blocks[side]->key.binary : NULL;

		if (binary && pair->match == MATCH_NONE && binary_state(binary) == BINARY_DIFFERS)
			notes_add(
				notes,
				"the blocks of %s cannot be matched with another build's without the one that was recorded; keep a copy, and name it with --binary",
				binary_label(binary));
	}
}

static int compare(struct view *views, const struct scatters *scatters,
		   const struct stdio_diff_options *options, struct error *err)
{
	struct pager pager;
	struct diff diff;

	diff_init(&diff, (const struct profile *[]){ views[OLD].profile, views[NEW].profile },
		  scatters);
	for (int side = 0; side < NR_SIDES; side++)
		note_lost_builds(&diff, side, &views[side].profile->notes);
	pager_open(&pager, COLOUR_NEVER);
	if (options->overlap)
		print_overlaps(&diff, &pager.out);
	else
		print_changes(&views[NEW], &diff, options, &pager.out);
	diff_free(&diff);
	return pager_close(&pager, err);
}

static bool has_note(const struct notes *notes, const char *line)
{
	for (size_t i = 0; i < notes->nr; i++) {
		if (!strcmp(notes->lines[i], line))
			return true;
	}
	return false;
}

/* Each once. A --binary that serves one side is no fault on the other. */
static void print_notes(struct view *views)
{
	struct notes own[NR_SIDES] = { 0 }, all = { 0 };

	for (int side = 0; side < NR_SIDES; side++)
		view_take_notes(&views[side], &own[side]);
	for (int side = 0; side < NR_SIDES; side++) {
		for (size_t i = 0; i < own[side].nr; i++) {
			const char *line = own[side].lines[i];

			if (!starts_with(line, "--binary ") || has_note(&own[!side], line))
				notes_add(&all, "%s", line);
		}
	}
	cli_print_notes(&all);
	for (int side = 0; side < NR_SIDES; side++)
		notes_free(&own[side]);
}

int stdio_diff(const struct stdio_diff_options *options, struct error *err)
{
	struct scatters scatters[NR_SIDES] = { 0 };
	struct view views[NR_SIDES] = { 0 };
	int ret = 0;

	for (int side = 0; ret == 0 && side < NR_SIDES; side++)
		ret = load_side(&views[side], options, side, &scatters[side], err);
	if (ret == 0)
		ret = compare(views, scatters, options, err);
	if (!options->view.quiet)
		print_notes(views);
	for (int side = 0; side < NR_SIDES; side++) {
		views[side].quiet = true;
		ret = view_close(&views[side], ret, err);
		scatters_free(&scatters[side]);
	}
	return ret;
}
