// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/diff.h"

#include "ui/cli.h"
#include "util/base/text.h"

static int load_side(struct comparison *comparison, enum side index,
		     const struct profile_config *extra, struct error *err)
{
	struct diff_side *side = &comparison->diff.sides[index];
	struct profile_config config = diff_profile_config(side);
	struct view_options input = comparison->options->view;
	struct view *view = &comparison->views[index];

	input.inputs = comparison->options->inputs[index];
	comparison->names[index] = input.inputs.nr == 1 ?
					   input.inputs.v[0] :
					   arena_printf(&comparison->diff.arena, "%s and %zu more",
							input.inputs.v[0], input.inputs.nr - 1);
	if (extra) {
		config.hits = extra->hits;
		config.details = extra->details;
		config.stack_tallies = extra->stack_tallies;
		config.progress = extra->progress;
		config.progress_context = extra->progress_context;
	}
	if (view_open(view, &input, true, err) < 0 || view_read(view, &config, err) < 0)
		return -1;
	side->profile = view->profile;
	return view_need_samples(view, err);
}

/* A rebuild in place leaves the old recording without its symbols and code. */
static void note_lost_builds(const struct diff *diff, enum side side, struct notes *notes)
{
	vec_for_each(function, &diff->functions) {
		struct binary *binary = (*function)->places[side].binary;

		if (binary && binary_state(binary) == BINARY_DIFFERS)
			notes_add(
				notes,
				"the code of %s cannot be matched with another build's without the one that was recorded; keep a copy, and name it with --binary",
				binary_label(binary));
	}
}

int comparison_load(struct comparison *comparison, const struct diff_options *options,
		    const struct profile_config *extra, struct error *err)
{
	struct diff *diff = &comparison->diff;

	comparison->options = options;
	for (int side = 0; side < NR_SIDES; side++) {
		if (load_side(comparison, side, extra, err) < 0)
			return -1;
	}
	if (diff_compare(diff, &options->config, err) < 0)
		return -1;
	for (int side = 0; side < NR_SIDES; side++)
		note_lost_builds(diff, side, &comparison->views[side].profile->notes);
	if (options->fail_above < 0)
		return 0;
	if (diff->shares)
		return error_set(
			err,
			"--fail-above needs the time of whole runs, which these recordings do not tell; make them with 'brperf record --repeat 5'");
	if (diff->totals[options->config.metric].amounts[OLD] <= 0)
		return error_set(
			err,
			"--fail-above has nothing to go by, as no code in %s matches --dsos and --symbols; 'brperf report --sort dso,sym' lists what is there",
			comparison->names[OLD]);
	return 0;
}

bool comparison_fails_gate(const struct comparison *comparison)
{
	double percent = comparison->options->fail_above;

	return percent >= 0 && diff_regressed(&comparison->diff, percent / 100);
}

static bool has_note(const struct notes *notes, const char *line)
{
	for (size_t i = 0; i < notes->nr; i++) {
		if (!strcmp(notes->lines[i], line))
			return true;
	}
	return false;
}

/* A --binary that serves one side is no fault on the other. */
void comparison_take_notes(struct comparison *comparison, struct notes *notes)
{
	struct notes own[NR_SIDES] = { 0 };

	for (int side = 0; side < NR_SIDES; side++)
		view_take_notes(&comparison->views[side], &own[side]);
	for (int side = 0; side < NR_SIDES; side++) {
		for (size_t i = 0; i < own[side].nr; i++) {
			const char *line = own[side].lines[i];

			if (!starts_with(line, "--binary ") || has_note(&own[!side], line))
				notes_add(notes, "%s", line);
		}
	}
	for (int side = 0; side < NR_SIDES; side++)
		notes_free(&own[side]);
}

int comparison_close(struct comparison *comparison, int status, struct error *err)
{
	bool fails = status == 0 && comparison->options && comparison_fails_gate(comparison);
	struct notes notes = { 0 };

	comparison_take_notes(comparison, &notes);
	if (comparison->options && !comparison->options->view.quiet)
		cli_print_notes(&notes);
	notes_free(&notes);
	diff_free(&comparison->diff);
	for (int side = 0; side < NR_SIDES; side++) {
		comparison->views[side].quiet = true;
		status = view_close(&comparison->views[side], status, err);
	}
	return status == 0 && fails ? EXIT_REGRESSION : status;
}
