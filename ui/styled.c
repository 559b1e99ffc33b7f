// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/styled.h"

#include "ui/pager.h"
#include "util/base/columns.h"
#include "util/base/text.h"

struct out *styled_as(struct styled *line, enum style style)
{
	if (style != (line->runs.nr ? vec_last(&line->runs)->style : STYLE_NORMAL))
		vec_push(&line->runs, (struct styled_run){ line->text.len, style });
	return &line->text;
}

void styled_add(struct styled *line, enum style style, const char *text)
{
	out_text(styled_as(line, style), text);
}

void styled_cell(struct styled *line, enum style style, const char *text, int width)
{
	long columns = (long)text_columns(text, strlen(text));

	out_repeat(styled_as(line, STYLE_NORMAL), ' ', width - columns);
	out_str(styled_as(line, style), text);
	out_repeat(styled_as(line, STYLE_NORMAL), ' ', -width - columns);
}

void styled_pad(struct styled *line, size_t column)
{
	out_repeat(styled_as(line, STYLE_NORMAL), ' ', (long)column - (long)styled_columns(line));
}

void styled_append(struct styled *line, const struct styled *more)
{
	size_t offset = styled_as(line, STYLE_NORMAL)->len;

	vec_for_each(run, &more->runs)
		vec_push(&line->runs, (struct styled_run){ offset + run->start, run->style });
	out_bytes(&line->text, more->text.buf, more->text.len);
}

size_t styled_columns(const struct styled *line)
{
	return text_columns(line->text.buf, line->text.len);
}

void styled_clear(struct styled *line)
{
	line->text.len = 0;
	line->runs.nr = 0;
}

void styled_free(struct styled *line)
{
	out_free(&line->text);
	vec_free(&line->runs);
}

void styled_print(struct styled *line, struct out *out, bool colour)
{
	static const char *const colours[NR_STYLES] = {
		[STYLE_HOT] = COLOUR_RED,	  [STYLE_WARM] = COLOUR_GREEN,
		[STYLE_ADDRESS] = COLOUR_MAGENTA, [STYLE_SOURCE] = COLOUR_BLUE,
		[STYLE_NAME] = COLOUR_BOLD,	  [STYLE_STRONG] = COLOUR_BOLD,
	};
	size_t len = line->text.len, at = 0;

	while (len && line->text.buf[len - 1] == ' ')
		len--;
	for (size_t i = 0; i <= line->runs.nr && at < len; i++) {
		size_t end = i < line->runs.nr ? MIN(line->runs.v[i].start, len) : len;
		const char *code = colour && i && end > at ? colours[line->runs.v[i - 1].style] :
							     NULL;

		out_str(out, code ?: "");
		out_bytes(out, line->text.buf + at, end - at);
		out_str(out, code ? COLOUR_RESET : "");
		at = end;
	}
	out_char(out, '\n');
	styled_clear(line);
}

enum style style_of_percent(double percent)
{
	if (percent >= HOT_PERCENT)
		return STYLE_HOT;
	return percent >= WARM_PERCENT ? STYLE_WARM : STYLE_NORMAL;
}
