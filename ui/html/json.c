// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/html/json.h"

#include <math.h>

#include "util/base/json.h"
#include "util/base/text.h"

static void begin_value(struct out *out, const char *key)
{
	if (out->len && out->buf[out->len - 1] != '{' && out->buf[out->len - 1] != '[')
		out_char(out, ',');
	if (!key)
		return;
	out_char(out, '"');
	out_str(out, key);
	out_str(out, "\":");
}

void json_open(struct out *out, const char *key, char bracket)
{
	begin_value(out, key);
	out_char(out, bracket);
}

static void write_text(struct out *out, const char *key, const char *text, size_t len)
{
	struct out safe = { 0 };

	begin_value(out, key);
	if (text_plain_span(text, len) == len && !memchr(text, '"', len) &&
	    !memchr(text, '\\', len)) {
		out_char(out, '"');
		out_bytes(out, text, len);
		out_char(out, '"');
		return;
	}
	out_text_n(&safe, text, len);
	out_json_string(out, out_string(&safe));
	out_free(&safe);
}

void json_text(struct out *out, const char *key, const char *text)
{
	write_text(out, key, text, strlen(text));
}

void json_printed(struct out *out, const char *key, struct out *text)
{
	json_text(out, key, out_string(text));
	text->len = 0;
}

void json_styled(struct out *out, const char *key, struct styled *text)
{
	static const char *const classes[NR_STYLES] = {
		[STYLE_HOT] = "hot",	 [STYLE_ADDRESS] = "address", [STYLE_NAME] = "name",
		[STYLE_FAINT] = "faint", [STYLE_STRONG] = "strong",
	};
	const char *whole = out_string(&text->text);
	struct styled_run run = { 0, STYLE_NORMAL };
	bool plain = true;

	vec_for_each(other, &text->runs)
		plain &= !classes[other->style];
	if (plain) {
		json_text(out, key, whole);
		styled_clear(text);
		return;
	}
	vec_push(&text->runs, { .start = text->text.len });
	json_open(out, key, '[');
	vec_for_each(next, &text->runs) {
		if (next->start > run.start) {
			json_open(out, NULL, '[');
			json_text(out, NULL, classes[run.style] ?: "");
			write_text(out, NULL, whole + run.start, next->start - run.start);
			out_char(out, ']');
		}
		run = *next;
	}
	out_char(out, ']');
	styled_clear(text);
}

void json_lines(struct out *out, const char *key, const string_vec *lines)
{
	json_open(out, key, '[');
	vec_for_each(line, lines)
		json_text(out, NULL, *line);
	out_char(out, ']');
}

void json_number(struct out *out, const char *key, double value)
{
	begin_value(out, key);
	if (value >= 0 && value < 1e15 && value == floor(value))
		out_dec(out, (u64)value, 0, ' ');
	else
		out_printf(out, "%.5g", isfinite(value) ? value : 0);
}

void json_bool(struct out *out, const char *key, bool value)
{
	begin_value(out, key);
	out_str(out, value ? "true" : "false");
}

void json_address(struct out *out, const char *key, u64 address)
{
	begin_value(out, key);
	out_char(out, '"');
	out_hex(out, address, 0, ' ');
	out_char(out, '"');
}
