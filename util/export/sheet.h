/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Rows of typed values: what CSV, JSON and SQLite all write, so that they cannot disagree. */
#ifndef BRPERF_EXPORT_SHEET_H
#define BRPERF_EXPORT_SHEET_H

#include "util/base/arena.h"
#include "util/export/code-store.h"

enum value_type { VALUE_TEXT, VALUE_INTEGER, VALUE_REAL, VALUE_BYTES };

struct value {
	const char *column;
	enum value_type type;
	bool null; /* unknown for this row */
	union {
		u64 integer;
		double real;
		const char *text; /* UTF-8, with no control character */
	};
	size_t size; /* of VALUE_BYTES, which are at @text */
};

/* Zeroed is empty. */
struct sheet_row {
	VEC(struct value) values;
	struct out scratch;
	struct arena arena;
};

struct sheet {
	const char *name;
	void (*fill)(const struct sheet *sheet, const void *item, struct sheet_row *row);
	const struct profile *profile;
	const struct profile_event *event;
	VEC(const void *) items;
	const struct blocks *blocks;
	const struct code_store *store;
	struct insn_printer *printer;
	const char *counter_columns[PROFILE_MAX_COUNTERS], *saturated_columns[PROFILE_MAX_COUNTERS];
	struct arena arena;
};

/* The most cycles first. With a @store, which may be NULL, the rows refer to their code. */
void sheet_of_blocks(struct sheet *sheet, const struct profile *profile,
		     const struct blocks *blocks, const struct code_store *store);
void sheet_of_bytes(struct sheet *sheet, const struct profile *profile,
		    const struct code_store *store);
void sheet_of_instructions(struct sheet *sheet, const struct profile *profile,
			   const struct profile_event *event, const struct code_store *store);
void sheet_of_edges(struct sheet *sheet, const struct profile *profile,
		    const struct profile_event *event);
void sheet_free(struct sheet *sheet);

/* Replaces what @row holds. Index items.nr gives a row good only for its names and types. */
void sheet_get(const struct sheet *sheet, size_t index, struct sheet_row *row);
void sheet_row_free(struct sheet_row *row);

void sheet_write_csv(const struct sheet *sheet, struct out *out);
void sheet_write_json(const struct sheet *sheet, struct out *out);
/* A database file, with a table for each sheet. The first must be of blocks, with a store. */
int sheets_write_sqlite(const struct sheet *sheets, size_t nr, struct out *out, struct error *err);

#endif
