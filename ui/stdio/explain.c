// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/explain.h"

#include "ui/cli.h"
#include "ui/finding-text.h"
#include "util/base/json.h"
#include "util/base/text.h"

#define SHORT_LIST 10
#define TEXT_WIDTH 100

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
		print_explanation_text(&pager.out, explanation,
				       options->view.verbose ? SIZE_MAX : SHORT_LIST,
				       (struct finding_style){ TEXT_WIDTH, pager.colour });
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
	bool in_software;
	int ret = -1;

	explain_prepare(&config);
	if (view_open(&view, &options->view, false, err) < 0)
		return view_close(&view, -1, err);
	/* Only measured cycles have a distribution; and a program that slept may have no sample. */
	in_software = view.sessions.v[0]->header->facts;
	config.details = !in_software;
	if (view_read(&view, &config, err) == 0 &&
	    (in_software || view_need_samples(&view, err) == 0))
		ret = print_explanation(&view, options, err);
	return view_close(&view, ret, err);
}
