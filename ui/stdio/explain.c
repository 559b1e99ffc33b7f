// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/explain.h"

#include "ui/cli.h"
#include "ui/finding-text.h"
#include "ui/format.h"
#include "util/base/json.h"
#include "util/base/text.h"

#define SHORT_LIST 10
#define INDENT 4
#define LABEL_WIDTH 11
#define TEXT_WIDTH 85

/* Folds @text at spaces, beside its label. */
static void print_labelled(struct out *out, const char *label, const char *text)
{
	while (*text) {
		size_t length = strlen(text);
		const char *space = length > TEXT_WIDTH ? memrchr(text, ' ', TEXT_WIDTH + 1) : NULL;

		length = space ? (size_t)(space - text) : length;
		out_printf(out, "%*s%-*s", INDENT, "", LABEL_WIDTH, label);
		out_text_n(out, text, length);
		out_char(out, '\n');
		text += length + !!space;
		label = "";
	}
}

static void print_finding(struct pager *pager, const struct finding *finding, size_t rank)
{
	struct out *out = &pager->out, gain = { 0 };

	out_printf(out, "\n%s%2zu. %s  %.1f%%%s (%s)  ", pager->colour ? COLOUR_BOLD : "", rank,
		   finding->kind, finding->share, pager->colour ? COLOUR_RESET : "",
		   basis_name(finding->basis));
	format_finding_place(out, finding);
	out_printf(out, "\n%*s%s.\n", INDENT, "", finding->summary);
	vec_for_each(evidence, &finding->evidence) {
		print_labelled(out, basis_name(evidence->basis), evidence->text);
		vec_for_each(line, &evidence->listing) {
			out_repeat(out, ' ', INDENT + LABEL_WIDTH + 2);
			out_text(out, *line);
			out_char(out, '\n');
		}
	}
	format_finding_gain(&gain, finding);
	print_labelled(out, "Gain", out_string(&gain));
	for (size_t i = 0; i < MAX_ADVICE && finding->advice[i]; i++)
		print_labelled(out, "Try", finding->advice[i]);
	out_free(&gain);
}

static void print_heading(struct out *out, const struct explanation *explanation)
{
	double kernel = explanation->kernel_share, asleep = explanation->asleep_share;

	if (!explanation->has_time) {
		out_str(out,
			"# The recording has no time, so shares are of the executed instructions\n");
		return;
	}
	out_str(out, "# Findings by the time at stake, as a share of ");
	if (explanation->seconds > 0)
		out_printf(out, "%.2f s", explanation->seconds);
	else
		out_str(out, "the sampled cycles");
	if (kernel + asleep >= 0.5)
		out_printf(out, ": %.0f%% in user space, %.0f%% in the kernel",
			   100 - kernel - asleep, kernel);
	if (asleep >= 0.5)
		out_printf(out, ", %.0f%% asleep", asleep);
	out_char(out, '\n');
}

static void print_unexplained(struct out *out, const struct explanation *explanation)
{
	out_printf(out, "\nUnexplained: %.1f%%, which may be work that has to be done\n",
		   explanation->unexplained_share);
	vec_for_each(one, &explanation->unexplained) {
		const struct symbol *symbol = place_symbol(one->place);

		out_printf(out, "%*s%5.1f%%  ", INDENT, "", one->share);
		if (symbol)
			out_text(out, symbol_name(one->place.binary, symbol));
		else
			format_symbol_offset(out, one->place);
		out_str(out, " in ");
		out_text(out, binary_label(one->place.binary));
		out_char(out, '\n');
	}
}

static void print_text(struct pager *pager, const struct explanation *explanation, bool all)
{
	size_t nr = explanation->findings.nr, shown = all ? nr : MIN(nr, SHORT_LIST);

	print_heading(&pager->out, explanation);
	for (size_t i = 0; i < shown; i++)
		print_finding(pager, &explanation->findings.v[i], i + 1);
	if (!nr)
		out_str(&pager->out, "\nNo rule finds a cause.\n");
	if (shown < nr)
		out_printf(&pager->out, "\n-v shows %zu more.\n", nr - shown);
	print_unexplained(&pager->out, explanation);
}

static void print_json_strings(struct out *out, const char *const *strings, size_t nr)
{
	out_char(out, '[');
	for (size_t i = 0; i < nr && strings[i]; i++) {
		out_str(out, i ? "," : "");
		out_json_string(out, strings[i]);
	}
	out_char(out, ']');
}

static void print_json_field(struct out *out, const char *name, const char *value)
{
	out_printf(out, ",\"%s\":", name);
	out_json_string(out, value);
}

static void print_json_source(struct out *out, const char *name, struct source_line source)
{
	char *text = source.line ? xasprintf("%s:%u", path_basename(source.file), source.line) :
				   NULL;

	print_json_field(out, name, text);
	free(text);
}

static void print_json(struct out *out, const struct finding *finding)
{
	struct place place = finding->place;

	out_printf(out, "{\"kind\":\"%s\"", finding->kind);
	print_json_field(out, "symbol", finding->symbol);
	print_json_source(out, "source", finding->source);
	print_json_field(out, "inlined", finding->inlined.function);
	print_json_source(out, "inlined_source", finding->inlined.source);
	print_json_field(out, "dso", place.binary ? binary_path(place.binary) : NULL);
	if (place.binary)
		out_printf(out, ",\"address\":\"%#" PRIx64 "\"", place.address);
	else
		print_json_field(out, "address", NULL);
	out_printf(out, ",\"share\":%.2f,\"basis\":\"%s\",\"bound\":%.2f,\"max_speedup\":",
		   finding->share, basis_name(finding->basis), finding->bound);
	out_json_number(out, finding_speedup(finding), 3);
	print_json_field(out, "summary", finding->summary);
	out_str(out, ",\"evidence\":[");
	vec_for_each(evidence, &finding->evidence) {
		out_printf(out, "%s{\"basis\":\"%s\"", evidence == finding->evidence.v ? "" : ",",
			   basis_name(evidence->basis));
		print_json_field(out, "text", evidence->text);
		out_str(out, ",\"listing\":");
		print_json_strings(out, evidence->listing.v, evidence->listing.nr);
		out_char(out, '}');
	}
	out_str(out, "],\"advice\":");
	print_json_strings(out, finding->advice, MAX_ADVICE);
	out_str(out, "}\n");
}

static int print_explanation(const struct view *view, const struct explain_options *options,
			     struct error *err)
{
	struct explanation *explanation = explain_profile(view->profile, &options->config);
	struct pager pager;
	int ret;

	pager_open(&pager, options->view.colour);
	if (options->json) {
		vec_for_each(finding, &explanation->findings)
			print_json(&pager.out, finding);
	} else {
		print_text(&pager, explanation, options->view.verbose);
	}
	ret = pager_close(&pager, err);
	if (!options->view.quiet)
		cli_print_notes(&explanation->notes);
	explanation_free(explanation);
	return ret;
}

int stdio_explain(const struct explain_options *options, struct error *err)
{
	struct profile_config config = { 0 };
	struct view view = { 0 };
	int ret = -1;

	explain_prepare(&config);
	if (view_open(&view, &options->view, false, err) == 0 &&
	    view_read(&view, &config, err) == 0 &&
	    (view.sessions.v[0]->header->facts || view_need_samples(&view, err) == 0))
		ret = print_explanation(&view, options, err);
	return view_close(&view, ret, err);
}
