// SPDX-License-Identifier: GPL-2.0-or-later
#include <sqlite3.h>

#include "util/base/text.h"
#include "util/export/sheet.h"

/* Each of these gives an SQLite result code. */

static int create_table(sqlite3 *db, const struct sheet *sheet, const struct sheet_row *row)
{
	static const char *const types[] = {
		[VALUE_TEXT] = "TEXT",
		[VALUE_INTEGER] = "INTEGER",
		[VALUE_REAL] = "REAL",
		[VALUE_BYTES] = "BLOB",
	};
	struct out sql = { 0 };
	int code;

	out_printf(&sql, "CREATE TABLE %s (", sheet->name);
	vec_for_each(value, &row->values)
		out_printf(&sql, "\n  \"%s\" %s%s%s", value->column, types[value->type],
			   strcmp(value->column, "id") != 0 ? "" : " PRIMARY KEY",
			   value == vec_last(&row->values) ? "\n)" : ",");
	code = sqlite3_exec(db, out_string(&sql), NULL, NULL, NULL);
	out_free(&sql);
	return code;
}

static int prepare_insert(sqlite3 *db, const struct sheet *sheet, size_t nr_columns,
			  sqlite3_stmt **insert)
{
	struct out sql = { 0 };
	int code;

	out_printf(&sql, "INSERT INTO %s VALUES (", sheet->name);
	while (nr_columns--)
		out_str(&sql, nr_columns ? "?, " : "?)");
	code = sqlite3_prepare_v2(db, out_string(&sql), -1, insert, NULL);
	out_free(&sql);
	return code;
}

static int bind_value(sqlite3_stmt *insert, int place, const struct value *value)
{
	if (value->null)
		return sqlite3_bind_null(insert, place);
	switch (value->type) {
	case VALUE_TEXT:
		return sqlite3_bind_text(insert, place, value->text, -1, SQLITE_STATIC);
	case VALUE_INTEGER:
		return sqlite3_bind_int64(insert, place, (s64)MIN(value->integer, INT64_MAX));
	case VALUE_REAL:
		return sqlite3_bind_double(insert, place, value->real);
	default:
		return sqlite3_bind_blob64(insert, place, value->text, value->size, SQLITE_STATIC);
	}
}

static int insert_row(sqlite3_stmt *insert, const struct sheet_row *row)
{
	for (size_t i = 0; i < row->values.nr; i++) {
		int code = bind_value(insert, (int)i + 1, &row->values.v[i]);

		if (code != SQLITE_OK)
			return code;
	}
	/* The reset gives the step's error. */
	sqlite3_step(insert);
	return sqlite3_reset(insert);
}

static int add_table(sqlite3 *db, const struct sheet *sheet)
{
	struct sheet_row row = { 0 };
	sqlite3_stmt *insert = NULL;
	int code;

	sheet_get(sheet, sheet->items.nr, &row);
	code = create_table(db, sheet, &row) ?: prepare_insert(db, sheet, row.values.nr, &insert);
	for (size_t i = 0; code == SQLITE_OK && i < sheet->items.nr; i++) {
		sheet_get(sheet, i, &row);
		code = insert_row(insert, &row);
	}
	sqlite3_finalize(insert);
	sheet_row_free(&row);
	return code;
}

/* Blocks overlap, so a copy of the code in each row could grow with the square of the code. */
static int add_blocks_view(sqlite3 *db, const struct sheet *blocks)
{
	struct sheet_row row = { 0 };
	struct out sql = { 0 };
	int code;

	sheet_get(blocks, blocks->items.nr, &row);
	out_str(&sql, "CREATE VIEW blocks AS SELECT\n");
	vec_for_each(value, &row.values) {
		if (!starts_with(value->column, "code_"))
			out_printf(&sql, "  \"%s\",\n", value->column);
	}
	out_str(&sql,
		"  (SELECT substr(bytes, code_offset + 1, code_size) FROM code_bytes\n"
		"    WHERE id = code_id) AS bytes,\n"
		"  (WITH RECURSIVE listing(number, line, next) AS (\n"
		"    SELECT 1, line, next FROM code_lines WHERE id = code_first_line UNION ALL\n"
		"    SELECT number + 1, c.line, c.next FROM listing, code_lines AS c\n"
		"    WHERE c.id = listing.next AND number < instructions)\n"
		"  SELECT group_concat(line || char(10), '') FROM listing) AS disassembly\n"
		"FROM block_data");
	code = sqlite3_exec(db, out_string(&sql), NULL, NULL, NULL);
	out_free(&sql);
	sheet_row_free(&row);
	return code;
}

static int serialize(sqlite3 *db, struct out *out)
{
	sqlite3_int64 size;
	u8 *image = sqlite3_serialize(db, "main", &size, 0);

	if (!image)
		return SQLITE_NOMEM;
	out_bytes(out, image, size);
	sqlite3_free(image);
	return SQLITE_OK;
}

/* Built in memory, so that it can go to a pipe like the other formats. */
int sheets_write_sqlite(const struct sheet *sheets, size_t nr, struct out *out, struct error *err)
{
	sqlite3 *db;
	int code = sqlite3_open(":memory:", &db) ?: sqlite3_exec(db, "BEGIN", NULL, NULL, NULL);

	for (size_t i = 0; code == SQLITE_OK && i < nr; i++)
		code = add_table(db, &sheets[i]);
	code = code ?: add_blocks_view(db, &sheets[0]);
	code = code ?: sqlite3_exec(db, "COMMIT", NULL, NULL, NULL) ?: serialize(db, out);
	sqlite3_close(db);
	if (code != SQLITE_OK)
		return error_set(err, "cannot build the database: %s; try --format csv",
				 sqlite3_errstr(code));
	return 0;
}
