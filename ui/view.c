// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/view.h"

#include <errno.h>

#include "ui/cli.h"
#include "ui/download.h"

/* A dot stands for the separator inside a cell. */
int view_parse_separator(const struct option *option, const char *arg, bool negated,
			 struct error *err)
{
	if (!*arg || !strcmp(arg, "."))
		return error_set(err, "the separator can be anything but nothing or '.'");
	return option_parse_string(option, arg, negated, err);
}

void view_options_free(struct view_options *options)
{
	vec_free(&options->inputs);
	vec_free(&options->search.supplied);
}

struct session_config view_session_config(const struct view_options *options)
{
	struct session_config config = {
		.path = options->inputs.nr ? *vec_last(&options->inputs) : NULL,
		.force = options->force,
		.filter = options->filter,
		.search = options->search,
	};

	config.search.on_download = download_show;
	return config;
}

int view_open(struct view *view, const struct view_options *options, bool all_inputs,
	      struct error *err)
{
	struct session_config config = view_session_config(options);
	size_t nr = all_inputs || options->is_live ? MAX(options->inputs.nr, 1) : 1;

	view->quiet = options->quiet;
	view->caller = options->caller;
	view->is_live = options->is_live;
	config.hold = true;
	config.keep_filtered = true;
	for (size_t i = 0; i < nr; i++) {
		struct session *session;

		if (nr > 1)
			config.path = options->inputs.v[i];
		session = session_open(&config, err);
		if (!session)
			return -1;
		vec_push(&view->sessions, session);
	}
	return 0;
}

static int need_caller(const struct view *view, struct error *err)
{
	if (view_need_call_stacks(view, err) < 0)
		return error_prefix(err, "--caller");
	if (view->profile->saw_caller)
		return 0;
	return error_set(
		err,
		"--caller: no stack has a function '%s'; 'brperf report --children -g none' lists those there are",
		view->caller);
}

int view_read(struct view *view, const struct profile_config *config, struct error *err)
{
	view->profile = profile_new(config);
	view->profile->config.caller = view->caller;
	vec_for_each(session, &view->sessions) {
		if (profile_read(view->profile, *session, err) == 0)
			continue;
		if (err->errnum == ECANCELED || !(*session)->nr_samples)
			return -1;
		if (view->damaged)
			notes_add(&view->profile->notes, "%s", view->damage.text);
		view->damaged = true;
		view->damage = *err;
	}
	profile_finish(view->profile);
	return view->caller ? need_caller(view, err) : 0;
}

static const char *input_name(const struct view *view)
{
	if (view->is_live)
		return "the live recording";
	return view->sessions.nr == 1 ? reader_name(view->sessions.v[0]->reader) : "the input";
}

int view_need_samples(const struct view *view, struct error *err)
{
	if (view->profile->timer && view->profile->timer->samples)
		return 0;
	vec_for_each(event, &view->profile->events) {
		if ((*event)->samples || event_has_stacks(*event))
			return 0;
	}
	vec_for_each(session, &view->sessions) {
		if ((*session)->nr_filtered_out)
			return error_set(
				err,
				"no sample in %s matches --comms, --pid, --tid, --cpu and --time; 'brperf report --sort comm,pid' lists what is there",
				input_name(view));
	}
	if (view->is_live)
		return error_set(err, "no samples: the program has been idle, or in the kernel");
	return error_set(err,
			 "%s has no samples; record a longer run, or sample more often with -F",
			 input_name(view));
}

int view_need_stacks(const struct view *view, struct error *err)
{
	const char *lack = "has no branch stacks";

	if (view_need_samples(view, err) < 0)
		return -1;
	vec_for_each(event, &view->profile->events) {
		if (event_has_stacks(*event))
			return 0;
		if ((*event)->event->has_call_stack)
			lack = "has LBR call stacks, which do not show the branches taken";
	}
	return error_set(err, "%s %s; record with 'brperf record -j any,counter -- COMMAND'",
			 input_name(view), lack);
}

int view_need_call_stacks(const struct view *view, struct error *err)
{
	const struct header *header = view->sessions.v[0]->header;

	if (view->profile->call_stacks.has_callers)
		return 0;
	return error_set(err, "%s has no call stacks; record with 'brperf record -g -- COMMAND'%s",
			 reader_name(view->sessions.v[0]->reader),
			 header->facts && header->facts->exact ? ", without --exact" : "");
}

void view_note_no_rows(struct view *view, const struct view_options *options, double percent_limit)
{
	const struct filter_options *filter = &options->filter;

	if (filter->dsos || filter->symbols)
		notes_add(
			&view->profile->notes,
			"no row matches %s%s%s; 'brperf report --sort dso,sym' lists what is there",
			filter->symbols ? "--symbols" : "--dsos",
			filter->symbols && filter->dsos ? " and --dsos" : "",
			percent_limit > 0 ? " above the --percent-limit" : "");
	else if (percent_limit > 0)
		notes_add(&view->profile->notes, "no row reaches --percent-limit %g",
			  percent_limit);
}

mode_t view_file_mode(const struct view *view)
{
	vec_for_each(session, &view->sessions) {
		if (!(*session)->header->world_readable)
			return 0600;
	}
	return 0666;
}

static void move_notes(struct notes *to, struct notes *from)
{
	for (size_t i = 0; i < from->nr; i++)
		notes_add(to, "%s", from->lines[i]);
	to->dropped += from->dropped;
	notes_free(from);
}

void view_take_notes(struct view *view, struct notes *notes)
{
	vec_for_each(session, &view->sessions) {
		move_notes(notes, &(*session)->notes);
		binaries_add_notes((*session)->binaries, notes);
	}
	if (view->profile)
		move_notes(notes, &view->profile->notes);
}

static void *explain(void *context)
{
	struct view *view = context;

	view->findings = explain_profile(view->profile,
					 &(struct explain_config){ .only_hot_functions = true });
	return NULL;
}

void view_start_findings(struct view *view)
{
	view->is_explaining = !pthread_create(&view->explainer, NULL, explain, view);
}

static void await_findings(struct view *view)
{
	if (view->is_explaining)
		pthread_join(view->explainer, NULL);
	view->is_explaining = false;
}

const struct explanation *view_findings(struct view *view)
{
	await_findings(view);
	if (!view->findings)
		explain(view);
	return view->findings;
}

int view_close(struct view *view, int status, struct error *err)
{
	struct notes notes = { 0 };

	await_findings(view);
	view_take_notes(view, &notes);
	if (!view->quiet)
		cli_print_notes(&notes);
	notes_free(&notes);
	if (view->damaged && status == 0) {
		*err = view->damage;
		status = -1;
	} else if (view->damaged) {
		cli_message("%s", view->damage.text);
	}
	explanation_free(view->findings);
	profile_free(view->profile);
	vec_for_each(session, &view->sessions)
		session_close(*session);
	vec_free(&view->sessions);
	*view = (struct view){ 0 };
	return status;
}
