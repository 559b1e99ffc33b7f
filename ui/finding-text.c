// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/finding-text.h"

#include <math.h>

#include "ui/format.h"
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
