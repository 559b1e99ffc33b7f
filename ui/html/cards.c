// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/html/cards.h"

#include "ui/finding-text.h"
#include "ui/format.h"
#include "ui/html/json.h"
#include "ui/run-heading.h"
#include "util/base/text.h"
#include "util/export/weighed-stacks.h"
#include "util/profile/cost-groups.h"

#define MOST_SHARES 4
#define MOST_FINDINGS 3
#define COMM_LENGTH 15

void card_open(struct out *out, const char *title)
{
	json_open(out, NULL, '{');
	json_text(out, "title", title);
}

void card_fact(struct out *out, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	json_open(out, NULL, '[');
	json_text(out, NULL, name);
	json_text(out, NULL, value);
	out_char(out, ']');
}

static bool names_a_thread(const struct profile *profile, const char *word)
{
	const char *name = path_basename(word);

	vec_for_each(thread, &profile->threads) {
		if (thread->key->comm && !strncmp(name, thread->key->comm, COMM_LENGTH))
			return true;
	}
	return false;
}

/* The recorder's own words come first, and only it knew which of its options take a value. */
static size_t first_word_of_command(const struct profile *profile, const string_vec *words)
{
	for (size_t i = 2; i + 1 < words->nr; i++) {
		if (!strcmp(words->v[i], "--"))
			return i + 1;
	}
	for (size_t i = 2; i < words->nr; i++) {
		if (strcmp(words->v[i - 1], "-o") != 0 && names_a_thread(profile, words->v[i]))
			return i;
	}
	return 0;
}

void print_recorded_command(const struct view *view, struct out *out)
{
	const string_vec *words = &view->sessions.v[0]->header->cmdline;
	size_t first = first_word_of_command(view->profile, words);

	for (size_t i = first; i < words->nr; i++) {
		out_str(out, i > first ? " " : "");
		out_text(out, i ? words->v[i] : path_basename(words->v[i]));
	}
	if (!words->nr)
		out_text(out, reader_name(view->sessions.v[0]->reader));
}

void card_of_run(struct out *out, const struct view *view)
{
	const struct header *header = view->sessions.v[0]->header;
	struct out text = { 0 };

	card_open(out, "What ran");
	json_open(out, "facts", '[');
	print_recorded_command(view, &text);
	card_fact(out, "Command", out_string(&text));
	text.len = 0;
	out_dec(&text, view->profile->threads.nr, 0, ' ');
	card_fact(out, "Threads", out_string(&text));
	card_fact(out, "Host", header->hostname);
	card_fact(out, "CPU", header->cpu_desc);
	card_fact(out, "Kernel", header->os_release);
	text.len = 0;
	vec_for_each(session, &view->sessions)
		out_printf(&text, "%s%s", text.len ? ", " : "", reader_name((*session)->reader));
	card_fact(out, view->sessions.nr > 1 ? "Recordings" : "Recording", out_string(&text));
	out_str(out, "]}");
	out_free(&text);
}

static void write_share(struct out *out, const char *name, const struct cost *cost)
{
	struct out text = { 0 };

	if (cost->ns > 0) {
		format_duration(&text, cost->ns);
	} else {
		format_scaled(&text, cost->cycles);
		out_str(&text, " cycles");
	}
	json_open(out, NULL, '{');
	json_text(out, "name", name);
	json_printed(out, "text", &text);
	json_number(out, "weight", cost->ns > 0 ? cost->ns : cost->cycles);
	out_char(out, '}');
	out_free(&text);
}

static void write_run_shares(struct out *out, const struct run_summary *run)
{
	u64 busy = run->user_ns + run->kernel_ns;
	struct out text = { 0 };

	json_open(out, "facts", '[');
	format_duration(&text, (double)run->wall_ns);
	out_printf(&text, ", with %.2f CPUs busy", (double)busy / (double)run->wall_ns);
	card_fact(out, "Wall time", out_string(&text));
	out_char(out, ']');
	json_open(out, "shares", '[');
	write_share(out, "User", &(struct cost){ .ns = (double)run->user_ns });
	if (run->kernel_ns)
		write_share(out, "Kernel", &(struct cost){ .ns = (double)run->kernel_ns });
	if (run->wall_ns > busy)
		write_share(out, "Off the CPU",
			    &(struct cost){ .ns = (double)(run->wall_ns - busy) });
	out_char(out, ']');
	out_free(&text);
}

static void write_binary_shares(struct out *out, const struct profile *profile)
{
	struct cost_groups groups;
	struct cost rest = { 0 };

	cost_groups_build(&groups, profile, main_event(profile),
			  &(struct cost_grouping){ .axes = COST_BY_BINARY });
	json_open(out, "shares", '[');
	vec_for_each(group, &groups.list) {
		if (group - groups.list.v >= MOST_SHARES - (groups.list.nr > MOST_SHARES))
			cost_add(&rest, &group->cost);
		else if (cost_share(&group->cost, &groups.total) > 0)
			write_share(out, binary_label(group->place.binary), &group->cost);
	}
	if (cost_share(&rest, &groups.total) > 0)
		write_share(out, "Others", &rest);
	out_char(out, ']');
	cost_groups_free(&groups);
}

void card_of_time(struct out *out, const struct profile *profile)
{
	const struct run_summary *run = profile_run(profile);

	if (main_event(profile)->time_source == TIME_UNKNOWN)
		return;
	card_open(out, "Where the time went");
	if (run && run->wall_ns && run->user_ns)
		write_run_shares(out, run);
	else
		write_binary_shares(out, profile);
	out_char(out, '}');
}

static void write_finding(struct out *out, const struct finding *finding,
			  const struct listing_links *links)
{
	struct out text = { 0 };

	json_open(out, NULL, '{');
	out_printf(&text, "%.1f%% (%s) in ", finding->share, basis_name(finding->basis));
	format_finding_place(&text, finding);
	json_printed(out, "heading", &text);
	json_text(out, "text", finding->summary);
	json_open(out, "details", '[');
	vec_for_each(evidence, &finding->evidence) {
		out_printf(&text, "%s (%s)", evidence->text, basis_name(evidence->basis));
		json_printed(out, NULL, &text);
	}
	for (size_t i = 0; i < MAX_ADVICE && finding->advice[i]; i++) {
		out_printf(&text, "Try: %s", finding->advice[i]);
		json_printed(out, NULL, &text);
	}
	out_str(&text, "Gain: ");
	format_finding_gain(&text, finding);
	json_printed(out, NULL, &text);
	out_char(out, ']');
	json_number(out, "listing", links_find(links, finding->place));
	json_address(out, "address", finding->place.address);
	out_char(out, '}');
	out_free(&text);
}

void card_of_findings(struct out *out, const struct profile *profile,
		      const struct listing_links *links)
{
	struct explanation *explanation = explain_profile(profile, NULL);

	if (explanation->findings.nr) {
		card_open(out, "Top findings");
		json_open(out, "findings", '[');
		for (size_t i = 0; i < MIN(explanation->findings.nr, MOST_FINDINGS); i++)
			write_finding(out, &explanation->findings.v[i], links);
		out_str(out, "]}");
	}
	explanation_free(explanation);
}

void card_of_trust(struct out *out, struct view *view, const string_vec *more)
{
	const struct profile_event *event = main_event(view->profile);
	const struct run_summary *run = profile_run(view->profile);
	struct notes notes = { 0 };
	struct arena arena = { 0 };
	string_vec lines = { 0 };
	struct out text = { 0 };

	if (run)
		format_evidence(&text, run);
	else
		out_printf(&text, "%" PRIu64 " samples of %s", event->samples, event->event->name);
	vec_push(&lines, out_string(&text));
	if (event_has_stacks(event))
		describe_origins(&lines, &arena, event);
	if (run)
		describe_run_limits(&lines, &arena, run);
	vec_for_each(line, more)
		vec_push(&lines, *line);
	view_take_notes(view, &notes);
	for (size_t i = 0; i < notes.nr; i++)
		vec_push(&lines, notes.lines[i]);
	if (view->damaged)
		vec_push(&lines, view->damage.text);

	card_open(out, "How far to trust it");
	json_lines(out, "lines", &lines);
	out_char(out, '}');
	/* Whoever exports the page should hear them too. */
	view->profile->notes = notes;
	vec_free(&lines);
	arena_free(&arena);
	out_free(&text);
}
