// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/html/profile-page.h"

#include "ui/block-table.h"
#include "ui/html/cards.h"
#include "ui/html/flame.h"
#include "ui/html/json.h"
#include "ui/html/listing.h"
#include "ui/html/table.h"
#include "ui/loop-table.h"
#include "ui/time-table.h"
#include "util/explain/explain.h"

struct profile_page {
	struct html_page page;
	struct view *view;
	const struct profile *profile;
	const struct profile_event *event;
	const struct page_options *options;
	struct stack_log log;
	struct annotator *annotator;
	struct listing_links links;
	struct out *summary;
	string_vec limits;
	struct arena arena;
};

static int read_view(struct profile_page *self, struct error *err)
{
	struct profile_config config = { .timeline = self->view->sessions.nr == 1,
					 .visit_stack = stack_log_add,
					 .visit_context = &self->log };

	weighed_stacks_configure(&config);
	explain_prepare(&config);
	if (view_read(self->view, &config, err) < 0 || view_need_samples(self->view, err) < 0)
		return -1;
	self->profile = self->view->profile;
	self->event = main_event(self->profile);
	return 0;
}

static void choose_listings(struct profile_page *self)
{
	size_t wanted = 0;
	double covered = 0;

	vec_for_each(function, &self->annotator->functions) {
		wanted += function->wanted;
		if (function->wanted && links_add(&self->links, function, (int)self->links.list.nr))
			covered += function->percent;
	}
	if (self->links.is_full)
		vec_push(
			&self->limits,
			arena_printf(
				&self->arena,
				"The page has the code of the %zu hottest of %zu functions, with %.1f%% of the time; --symbols chooses others",
				self->links.list.nr, wanted, covered));
	links_sort(&self->links);
}

static void add_listings(struct profile_page *self)
{
	struct listing_writer writer = { self->annotator, NULL, &self->links,
					 !self->options->without_source };
	struct listing_parts parts = { 0 };
	struct flow flow = { 0 };

	if (event_has_stacks(self->event) && event_need_ranges(self->event, NULL) == 0) {
		flow_build(&flow, self->profile, self->event);
		writer.flow = &flow;
	}
	vec_for_each(function, &self->annotator->functions) {
		if (function->wanted && parts.count < self->links.list.nr)
			html_write_listing(listing_parts_next(&parts, &self->page), &writer,
					   function);
	}
	listing_parts_finish(&parts, &self->page);
	flow_free(&flow);
}

/* Frees the table. */
static void add_table(struct profile_page *self, const char *name, const char *title,
		      struct table *table)
{
	html_write_table(html_page_add_part(&self->page, "%s", name), title, table, &self->links);
	json_open(self->summary, NULL, '{');
	json_text(self->summary, "name", name);
	json_text(self->summary, "title", title);
	out_char(self->summary, '}');
	table_free(table);
}

static void add_tables(struct profile_page *self)
{
	const struct report_options options = { .all_columns = true };
	const struct profile_event *event = self->event;
	struct sort_order order;

	json_open(self->summary, "tables", '[');
	if (event->time_source != TIME_UNKNOWN &&
	    sort_order_parse(&order, "sym,dso", false, NULL) == 0)
		add_table(self, "functions", "Functions",
			  time_table_new(self->profile, event, &order, &options));
	if (event_has_stacks(event) && event_need_ranges(event, NULL) == 0)
		add_table(self, "loops", "Loops",
			  loop_table_new(self->profile, event, &self->log, &options));
	if (event_has_stacks(event))
		add_table(self, "blocks", "Blocks",
			  block_table_new(self->profile, event, &options));
	out_char(self->summary, ']');
}

static void add_flame(struct profile_page *self)
{
	struct weighed_stacks stacks;
	struct flame flame;

	weighed_stacks_build(&stacks, self->view->profile);
	flame_build(&flame, &stacks, !self->options->without_inlined);
	if (flame.tree.nodes.v->total)
		html_add_flame(&self->page, &flame, &self->links);
	flame_free(&flame);
	weighed_stacks_free(&stacks);
}

static void add_parts(struct profile_page *self)
{
	struct out title = { 0 };

	self->summary = html_page_add_part(&self->page, "summary");
	json_open(self->summary, NULL, '{');
	print_recorded_command(self->view, &title);
	json_printed(self->summary, "title", &title);
	choose_listings(self);
	add_tables(self);
	add_flame(self);
	add_listings(self);

	json_open(self->summary, "cards", '[');
	card_of_run(self->summary, self->view);
	card_of_time(self->summary, self->profile);
	card_of_findings(self->summary, self->profile, &self->links);
	card_of_trust(self->summary, self->view, &self->limits);
	out_str(self->summary, "]}");
	out_free(&title);
}

int html_write_profile(struct view *view, const struct page_options *options, struct out *out,
		       struct error *err)
{
	struct profile_page self = { .view = view, .options = options };
	int ret = read_view(&self, err);

	if (ret == 0) {
		self.annotator = annotator_new(self.profile, self.event, &options->annotator);
		add_parts(&self);
		html_page_finish(&self.page, out);
	}
	annotator_free(self.annotator);
	stack_log_free(&self.log);
	links_free(&self.links);
	vec_free(&self.limits);
	arena_free(&self.arena);
	return ret;
}
