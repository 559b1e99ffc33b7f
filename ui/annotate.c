// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/annotate.h"

#include "util/base/text.h"

void annotate_note_sources(const struct annotation *annotation, struct notes *notes)
{
	if (annotation->missing_source)
		notes_add(notes, NOTE_MISSING_SOURCES, binary_label(annotation->function.binary));
}

/* The symbol may be misspelt, filtered out, or in a binary that is not at hand. */
static int fail_for_symbol(const struct annotator *annotator, const char *name, struct error *err)
{
	const char *problem = NULL;
	string_vec names = { 0 };

	vec_for_each(function, &annotator->functions) {
		struct binary *binary = function->binary;

		if (function_is_named(function, name)) {
			vec_free(&names);
			return error_set(err,
					 "'%s' is left out by --dsos, --symbols or --percent-limit",
					 name);
		}
		if (function->symbol)
			vec_push(&names, symbol_name(binary, function->symbol));
		else if (!problem && binary_kind(binary) == BINARY_FILE)
			problem = binary_problem(binary);
	}
	if (problem)
		error_format(err, "no samples in '%s', unless here: %s", name, problem);
	else if (names.nr)
		error_unknown_name(err, "or unsampled symbol", name, names.v, names.nr);
	else
		error_format(
			err,
			"no samples in '%s': the code has no symbols, so name an address, as 0x1a2b",
			name);
	vec_free(&names);
	return -1;
}

bool annotate_choose(struct annotator *annotator, const struct annotate_options *options)
{
	bool any = false;

	vec_for_each(function, &annotator->functions) {
		function->chosen =
			function->wanted && function->percent >= options->percent_limit &&
			(!options->symbol || function_is_named(function, options->symbol));
		any |= function->chosen;
	}
	return any;
}

static int find_groups(struct annotate *annotate, const struct annotate_options *options,
		       struct error *err)
{
	const struct profile *profile = annotate->view.profile;
	struct annotator_config config = options->annotator;
	const struct event *leader = NULL;

	config.symfs = options->view.search.symfs;
	vec_for_each(event, &profile->events) {
		struct annotator *annotator;

		if (leader && (config.all_events || (*event)->event->leader == leader))
			continue;
		annotator = annotator_new(profile, *event, &config);
		if (annotate_choose(annotator, options)) {
			vec_push(&annotate->groups, annotator);
		} else {
			if (!leader && options->symbol)
				fail_for_symbol(annotator, options->symbol, err);
			annotator_free(annotator);
		}
		leader = (*event)->event->leader;
	}
	if (annotate->groups.nr)
		return 0;
	if (options->symbol)
		return -1;
	return error_set(
		err,
		"no code to annotate: the samples are unmapped, or left out by --dsos, --symbols or --percent-limit");
}

int annotate_load(struct annotate *annotate, const struct annotate_options *options,
		  const struct profile_config *extra, struct error *err)
{
	struct profile_config config = extra ? *extra : (struct profile_config){ 0 };

	explain_prepare(&config);
	if (options->source_view)
		config.costs = config.executions = true;
	if (view_open(&annotate->view, &options->view, false, err) < 0 ||
	    view_read(&annotate->view, &config, err) < 0 ||
	    view_need_samples(&annotate->view, err) < 0)
		return -1;
	/* With progress on a screen, only the thread that draws may fetch debug files. */
	if (!config.progress && !options->source_view)
		view_start_findings(&annotate->view);
	return find_groups(annotate, options, err);
}

int annotate_close(struct annotate *annotate, int status, struct error *err)
{
	vec_for_each(annotator, &annotate->groups)
		annotator_free(*annotator);
	vec_free(&annotate->groups);
	return view_close(&annotate->view, status, err);
}
