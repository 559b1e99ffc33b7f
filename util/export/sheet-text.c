// SPDX-License-Identifier: GPL-2.0-or-later
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "util/base/json.h"
#include "util/base/parallel.h"
#include "util/export/sheet.h"

#define PAGE_ROWS 256UL
#define BATCH_PAGES 32UL

/* With the fewest digits that read back as the same number, and never an exponent. */
static void write_real(double real, struct out *out)
{
	char text[32];
	int digits = DBL_DIG;

	if (real >= 0 && real < 0x1p63 && real == floor(real)) {
		out_dec(out, (u64)real, 0, ' ');
		return;
	}
	do {
		snprintf(text, sizeof(text), "%.*e", digits - 1, real);
	} while (strtod(text, NULL) != real && digits++ < DBL_DECIMAL_DIG);
	digits -= 1 + (int)strtol(strchr(text, 'e') + 1, NULL, 10);
	out_reserve(out, 2UL * DBL_MAX_10_EXP);
	out_printf(out, "%.*f", MAX(digits, 1), real);
	while (out->buf[out->len - 1] == '0' && out->buf[out->len - 2] != '.')
		out->len--;
}

static void write_number(const struct value *value, struct out *out)
{
	if (value->type == VALUE_INTEGER)
		out_dec(out, value->integer, 0, ' ');
	else
		write_real(value->real, out);
}

/* After an apostrophe a spreadsheet sees text, not a formula. One more keeps that reversible. */
static void write_csv_text(const char *text, struct out *out)
{
	char first = text[strspn(text, " ")];
	bool guarded = first && strchr("=+-@'", first);
	bool quoted = guarded || strpbrk(text, ",;\"\n");

	out_str(out, quoted ? "\"" : "");
	out_str(out, guarded ? "'" : "");
	for (; *text; text++)
		out_repeat(out, *text, *text == '"' ? 2 : 1);
	out_str(out, quoted ? "\"" : "");
}

static void write_csv_row(const struct sheet_row *row, bool is_first, struct out *out)
{
	vec_for_each(value, &row->values) {
		if (!value->null && value->type == VALUE_TEXT)
			write_csv_text(value->text, out);
		else if (!value->null)
			write_number(value, out);
		out_char(out, value == vec_last(&row->values) ? '\n' : ',');
	}
}

static void write_json_row(const struct sheet_row *row, bool is_first, struct out *out)
{
	out_str(out, is_first ? "\n{" : ",\n{");
	vec_for_each(value, &row->values) {
		out_char(out, '"');
		out_str(out, value->column);
		out_str(out, "\": ");
		if (value->null || value->type == VALUE_TEXT)
			out_json_string(out, value->null ? NULL : value->text);
		else
			write_number(value, out);
		out_str(out, value == vec_last(&row->values) ? "}" : ", ");
	}
}

/* Rows are made into text on all cores, some pages at a time. */
struct row_writer {
	const struct sheet *sheet;
	void (*write)(const struct sheet_row *row, bool is_first, struct out *out);
	size_t first;
	struct out pages[BATCH_PAGES];
};

static void fill_page(void *context, size_t page, unsigned int worker)
{
	struct row_writer *writer = context;
	size_t first = writer->first + page * PAGE_ROWS;
	struct out text = writer->pages[page];
	struct sheet_row row = { 0 };

	text.len = 0;
	for (size_t i = first; i < MIN(first + PAGE_ROWS, writer->sheet->items.nr); i++) {
		sheet_get(writer->sheet, i, &row);
		writer->write(&row, !i, &text);
	}
	writer->pages[page] = text;
	sheet_row_free(&row);
}

static void write_rows(struct row_writer *writer, struct out *out)
{
	for (; writer->first < writer->sheet->items.nr; writer->first += BATCH_PAGES * PAGE_ROWS) {
		parallel_for(BATCH_PAGES, fill_page, writer);
		for (size_t i = 0; i < BATCH_PAGES && writer->pages[i].len; i++)
			out_bytes(out, writer->pages[i].buf, writer->pages[i].len);
	}
	for (size_t i = 0; i < BATCH_PAGES; i++)
		out_free(&writer->pages[i]);
}

void sheet_write_csv(const struct sheet *sheet, struct out *out)
{
	struct sheet_row row = { 0 };

	sheet_get(sheet, sheet->items.nr, &row);
	vec_for_each(value, &row.values) {
		out_str(out, value->column);
		out_char(out, value == vec_last(&row.values) ? '\n' : ',');
	}
	sheet_row_free(&row);
	write_rows(&(struct row_writer){ .sheet = sheet, .write = write_csv_row }, out);
}

void sheet_write_json(const struct sheet *sheet, struct out *out)
{
	out_char(out, '[');
	write_rows(&(struct row_writer){ .sheet = sheet, .write = write_json_row }, out);
	out_str(out, "\n]\n");
}
