// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/report.h"

#include <sys/stat.h>

#include "ui/block-table.h"
#include "ui/call-table.h"
#include "ui/hierarchy-table.h"
#include "ui/loop-table.h"
#include "ui/mix-table.h"
#include "ui/table-fields.h"
#include "ui/tally-table.h"
#include "ui/time-table.h"
#include "util/base/text.h"

static const struct header *header_of(const struct report *report)
{
	return report->view.sessions.v[0]->header;
}

/* Another tool's recording keeps perf's tables, whatever its events. */
static bool is_ranked_by_time(const struct header *header)
{
	vec_for_each(event, &header->events) {
		if (!(*event)->has_branches)
			continue;
		return (*event)->origin != ORIGIN_HARDWARE ||
		       (event_is_ours(header, *event) && (*event)->has_ranges &&
			event_counts_branches(*event));
	}
	return false;
}

static bool has_branches(const struct header *header)
{
	vec_for_each(event, &header->events) {
		if ((*event)->has_branches)
			return true;
	}
	return false;
}

static enum report_kind choose_kind(const struct header *header,
				    const struct report_options *options)
{
	struct sort_order order;
	bool by_branch = sort_order_parse(&order, options->sort, false, NULL) < 0 ||
			 order.branch_key;

	if ((options->kind == REPORT_AUTO || options->kind == REPORT_OVERHEAD) &&
	    (!by_branch || call_options_ask(&options->calls)) && wants_call_tables(header, options))
		return REPORT_CALLS;
	if (options->kind != REPORT_AUTO)
		return options->kind;
	if (!has_branches(header))
		return REPORT_OVERHEAD;
	if (by_branch)
		return REPORT_BRANCHES;
	return is_ranked_by_time(header) ? REPORT_TIME : REPORT_BRANCHES;
}

static bool is_shown(const struct profile_event *event, bool branches)
{
	return branches ? event->tallied_branches : event->sample_tallies.nr;
}

static bool share_a_table(const struct profile_event *a, const struct profile_event *b,
			  enum grouping grouping)
{
	return grouping == GROUP_ALL ||
	       (grouping == GROUP_AS_RECORDED && a->event->leader == b->event->leader);
}

/* As in perf, --group joins all events only where the recording has no groups of its own. */
static enum grouping choose_grouping(const struct header *header, enum grouping wanted)
{
	vec_for_each(event, &header->events) {
		if (wanted == GROUP_ALL && (*event)->nr_members > 1)
			return GROUP_AS_RECORDED;
	}
	return wanted;
}

static struct table *keyed_table_new(const struct report *report,
				     const struct tally_request *request)
{
	if (report->kind == REPORT_TIME)
		return time_table_new(request->profile, request->events[0], request->order,
				      request->options);
	return tally_table_new(request);
}

static void add_keyed_table(struct report *report, struct tally_request request)
{
	struct sort_order first_keys = *request.order;
	size_t nr_keys = first_keys.nr;
	table_vec levels = { 0 };

	if (!request.options->hierarchy) {
		vec_push(&report->tables, keyed_table_new(report, &request));
		return;
	}
	request.order = &first_keys;
	for (first_keys.nr = 1; first_keys.nr <= nr_keys; first_keys.nr++)
		vec_push(&levels, keyed_table_new(report, &request));
	vec_push(&report->tables, hierarchy_table_new(levels));
}

static void add_tally_tables(struct report *report, const struct report_options *options,
			     const struct sort_order *order)
{
	enum grouping grouping = choose_grouping(header_of(report), options->grouping);
	struct tally_request request = { .profile = report->view.profile,
					 .branches = report->kind == REPORT_BRANCHES,
					 .order = order,
					 .options = options };
	VEC(struct profile_event *) events = { 0 };

	vec_for_each(event, &request.profile->events) {
		if (is_shown(*event, request.branches))
			vec_push(&events, *event);
	}
	for (size_t first = 0; first < events.nr; first += request.nr_events) {
		request.events = &events.v[first];
		request.nr_events = 1;
		while (first + request.nr_events < events.nr &&
		       share_a_table(request.events[0], request.events[request.nr_events],
				     grouping))
			request.nr_events++;
		add_keyed_table(report, request);
	}
	vec_free(&events);
}

static void note_what_is_not_shown(struct report *report)
{
	struct profile *profile = report->view.profile;

	vec_for_each(shown, &profile->events) {
		const struct event *event = (*shown)->event;

		if (!(*shown)->samples)
			continue;
		if (report->kind != REPORT_OVERHEAD && report->kind != REPORT_CALLS &&
		    !event->has_branches && has_branches(header_of(report)) &&
		    !event->leader->has_branches) {
			notes_add(
				&profile->notes,
				"event '%s' has no branch stacks; --no-branch-stack shows its samples",
				event->name);
		}
	}
}

static void note_if_empty(struct report *report, const struct report_options *options)
{
	vec_for_each(table, &report->tables) {
		if ((*table)->rows.nr)
			return;
	}
	view_note_no_rows(&report->view, &options->view, options->percent_limit);
}

static int load_tallies(struct report *report, const struct report_options *options,
			struct profile_config *config, struct error *err)
{
	bool branches = report->kind == REPORT_BRANCHES;
	struct sort_order order;

	if (sort_order_parse(&order, options->sort, branches, err) < 0)
		return -1;
	if (order.branch_key && !branches)
		return error_set(err, "sort key '%s' needs branch stacks; %s",
				 order.branch_key->name,
				 options->kind == REPORT_OVERHEAD ?
					 "drop --no-branch-stack" :
					 "record with 'brperf record -b -- COMMAND'");
	config->branch_tallies = branches;
	config->sample_tallies |= !branches;
	config->tally_fields |= order.tally_fields;
	config->tally_cycles = branches && options->sampled_cycles;
	if (view_read(&report->view, config, err) < 0 ||
	    (branches ? view_need_stacks : view_need_samples)(&report->view, err) < 0)
		return -1;
	add_tally_tables(report, options, &order);
	return 0;
}

static void add_time_tables(struct report *report, const struct report_options *options,
			    const struct sort_order *order)
{
	const struct profile *profile = report->view.profile;

	vec_for_each(event, &profile->events) {
		if ((*event)->time_source > TIME_FROM_SAMPLES ||
		    ((*event)->time_source && !has_branches(header_of(report))))
			add_keyed_table(report, (struct tally_request){ profile, event, 1, false,
									order, options });
	}
}

/* Only the stacks tell whether they have cycles. Where they have none, branches are the default. */
static int load_time(struct report *report, const struct report_options *options,
		     struct profile_config *config, struct error *err)
{
	bool may_fall_back = options->kind == REPORT_AUTO;
	struct sort_order order, branch_order;

	if (sort_order_parse(&order, options->sort, false, err) < 0 ||
	    sort_order_parse(&branch_order, options->sort, true, err) < 0)
		return -1;
	config->costs = true;
	config->executions = !options->sampled_cycles || header_of(report)->facts;
	config->tally_fields |= order.tally_fields;
	if (may_fall_back && !report_can_reload(report)) {
		config->branch_tallies = true;
		config->tally_fields |= branch_order.tally_fields;
	}
	if (view_read(&report->view, config, err) < 0 || view_need_samples(&report->view, err) < 0)
		return -1;
	add_time_tables(report, options, &order);
	if (report->tables.nr)
		return 0;
	if (!may_fall_back)
		return view_need_stacks(&report->view, err) < 0 ?
			       -1 :
			       error_set(
				       err,
				       "%s has no cycles in its branch stacks; -b ranks by branches, and --total-cycles alone ranks blocks by count",
				       reader_name(report->view.sessions.v[0]->reader));
	report->kind = REPORT_BRANCHES;
	if (config->branch_tallies) {
		add_tally_tables(report, options, &branch_order);
		return 0;
	}
	report->view.quiet = true;
	report->view.damaged = false;
	view_close(&report->view, 0, err);
	config->costs = config->executions = false;
	if (view_open(&report->view, &options->view, false, err) < 0)
		return -1;
	return load_tallies(report, options, config, err);
}

static int load_blocks(struct report *report, const struct report_options *options,
		       struct profile_config *config, struct error *err)
{
	config->without_edges = !config->ranges;
	config->ranges = true;
	if (view_read(&report->view, config, err) < 0)
		return -1;
	vec_for_each(event, &report->view.profile->events) {
		if (event_has_stacks(*event) || event_has_run_cycles(*event))
			vec_push(&report->tables,
				 block_table_new(report->view.profile, *event, options));
	}
	return report->tables.nr ? 0 : view_need_stacks(&report->view, err);
}

int report_load(struct report *report, const struct report_options *options,
		const struct profile_config *extra, struct error *err)
{
	struct profile_config config = extra ? *extra : (struct profile_config){ 0 };
	int ret;

	if (view_open(&report->view, &options->view, false, err) < 0)
		return -1;
	report->kind = choose_kind(header_of(report), options);
	if (report->kind == REPORT_TIME)
		ret = load_time(report, options, &config, err);
	else if (report->kind == REPORT_BLOCKS)
		ret = load_blocks(report, options, &config, err);
	else if (report->kind == REPORT_CALLS)
		ret = load_call_tables(report, options, &config, err);
	else if (report->kind == REPORT_MIX)
		ret = load_mix_tables(report, options, &config, err);
	else if (report->kind == REPORT_LOOPS)
		ret = load_loop_tables(report, options, &config, err);
	else
		ret = load_tallies(report, options, &config, err);
	if (ret < 0)
		return -1;
	if (!report->tables.nr)
		return error_set(err, "%s has no samples that count for an event",
				 reader_name(report->view.sessions.v[0]->reader));
	for (size_t i = 0; options->fields && i < report->tables.nr; i++)
		table_show_fields(report->tables.v[i], options->fields);
	note_what_is_not_shown(report);
	note_if_empty(report, options);
	return 0;
}

bool report_can_reload(const struct report *report)
{
	struct stat status;

	/* Standard input has a name that is no path. */
	return stat(reader_name(report->view.sessions.v[0]->reader), &status) == 0 &&
	       (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

int report_close(struct report *report, int status, struct error *err)
{
	tables_free(&report->tables);
	return view_close(&report->view, status, err);
}
