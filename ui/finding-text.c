// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/finding-text.h"

#include <math.h>

#include "ui/format.h"
#include "ui/pager.h"
#include "util/base/text.h"

#define NEARLY_ALL 95

bool format_finding_source(struct out *out, struct source_line source)
{
	if (!source.line)
		return false;
	out_text(out, path_basename(source.file));
	out_printf(out, ":%u", source.line);
	return true;
}

void format_finding_place(struct out *out, const struct finding *finding)
{
	if (!finding->place.binary && !finding->place.address) {
		out_str(out, "the whole program");
		return;
	}
	if (!finding->symbol || !finding->source.line) {
		format_symbol_offset(out, finding->place);
		out_str(out, " in ");
		out_text(out, binary_label(finding->place.binary));
		return;
	}
	out_text(out, finding->symbol);
	out_str(out, " at ");
	format_finding_source(out, finding->source);
	if (!finding->inlined.function)
		return;
	out_str(out, " (");
	out_text_n(out, finding->inlined.function, strcspn(finding->inlined.function, "(<"));
	out_str(out, " inlined, ");
	format_finding_source(out, finding->inlined.source);
	out_char(out, ')');
}

void format_finding_gain(struct out *out, const struct finding *finding)
{
	if (finding->bound >= NEARLY_ALL)
		out_printf(out, "up to nearly all: %.0f%% of the time is concerned",
			   finding->bound);
	else
		out_printf(out, "at most %.2fx faster, as %.1f%% of the time is concerned",
			   ceil(100 * finding_speedup(finding)) / 100, finding->bound);
}

#define INDENT 4
#define LABEL_WIDTH 11
#define LEAST_WIDTH 40

/* Folds @text at spaces, beside its label. */
static void print_labelled(struct out *out, const char *label, const char *text, size_t width)
{
	width = MAX(width, LEAST_WIDTH) - INDENT - LABEL_WIDTH;
	while (*text) {
		size_t length = strlen(text);
		const char *space = length > width ? memrchr(text, ' ', width + 1) : NULL;

		length = space ? (size_t)(space - text) : length;
		out_printf(out, "%*s%-*s", INDENT, "", LABEL_WIDTH, label);
		out_text_n(out, text, length);
		out_char(out, '\n');
		text += length + !!space;
		label = "";
	}
}

static void print_finding(struct out *out, const struct finding *finding, size_t rank,
			  struct finding_style style)
{
	struct out gain = { 0 };

	out_printf(out, "\n%s%2zu. %s  %.1f%%%s (%s)  ", style.colour ? COLOUR_BOLD : "", rank,
		   finding->kind, finding->share, style.colour ? COLOUR_RESET : "",
		   basis_name(finding->basis));
	format_finding_place(out, finding);
	out_printf(out, "\n%*s%s.\n", INDENT, "", finding->summary);
	vec_for_each(evidence, &finding->evidence) {
		print_labelled(out, basis_name(evidence->basis), evidence->text, style.width);
		vec_for_each(line, &evidence->listing) {
			out_repeat(out, ' ', INDENT + LABEL_WIDTH + 2);
			out_text(out, *line);
			out_char(out, '\n');
		}
	}
	format_finding_gain(&gain, finding);
	print_labelled(out, "Gain", out_string(&gain), style.width);
	for (size_t i = 0; i < MAX_ADVICE && finding->advice[i]; i++)
		print_labelled(out, "Try", finding->advice[i], style.width);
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

void print_explanation_text(struct out *out, const struct explanation *explanation, size_t most,
			    struct finding_style style)
{
	size_t nr = explanation->findings.nr, shown = MIN(nr, most);

	print_heading(out, explanation);
	for (size_t i = 0; i < shown; i++)
		print_finding(out, &explanation->findings.v[i], i + 1, style);
	if (!nr)
		out_str(out, "\nNo rule finds a cause.\n");
	if (shown < nr)
		out_printf(out, "\n-v shows %zu more.\n", nr - shown);
	print_unexplained(out, explanation);
}

void format_finding_brief(struct out *out, const struct finding *finding)
{
	out_printf(out, "%s, %.1f%%: %s", finding->kind, finding->share, finding->summary);
}
