/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table as every renderer sees it. Cells are made on demand, so only what is shown costs. */
#ifndef BRPERF_UI_TABLE_H
#define BRPERF_UI_TABLE_H

#include "util/base/arena.h"
#include "util/base/out.h"
#include "util/profile/profile.h"

struct table;
struct column;

struct row {
	const void *item; /* for the columns */
	double percent; /* its weight, for --percent-limit and colour */
	/* Where to annotate. Each may be NULL or 0: a row can stand for a binary or a thread. */
	struct binary *binary;
	const struct symbol *symbol;
	u64 start, address; /* of a block: its first instruction (or NO_START), and its last */
	const struct thread *thread;
	u32 rank; /* its place in the table's own order */
};

struct cell {
	const struct table *table;
	const struct column *column;
	const struct row *row;
};

/* On a narrow screen the higher numbers give way first. */
enum column_priority { PRIORITY_ESSENTIAL, PRIORITY_HIGH, PRIORITY_MEDIUM, PRIORITY_LOW };

struct column {
	const char *title, *short_title;
	enum column_priority priority;
	bool left_aligned;
	bool coloured; /* by the row's percent */
	bool elastic; /* names, which a narrow screen may cut */
	bool is_key; /* it tells rows apart, as one of --sort */
	u16 stdio_width; /* perf's, as a minimum; a longer elastic cell then shifts only its row */
	u32 arg; /* for the functions */
	/* Appends the text, unpadded and safe for a terminal. Several threads may call it. */
	void (*print)(const struct cell *cell, struct out *out);
	/* Sorts numbers, the largest first. NULL sorts by the text. */
	double (*value)(const struct cell *cell);
	const char *field; /* its name in --fields, or NULL */
};

struct table {
	const char *name; /* of the event or group; untrusted, like all the lines */
	const struct profile *profile;
	const struct profile_event *event; /* of a group, the first */
	string_vec heading; /* "Samples: 12K of event 'cycles'", "Event count (approx.): 12800" */
	string_vec remarks; /* how the figures were got, and what the marks mean */
	string_vec legend; /* of the branch counters */
	VEC(struct column) columns;
	VEC(struct row) rows;
	int verbose;
	bool of_functions; /* each row stands for a whole function */
	bool graded; /* rare events read differently from frequent ones, unlike in perf */

	/* Optional: told of the first @nr rows before they are all printed. */
	void (*prefetch)(const struct table *table, size_t nr);
	/* Optional: whole lines that follow a row in text. */
	void (*print_below)(const struct table *table, const struct row *row, struct out *out);
	void *data; /* its maker's */
	void (*free_data)(void *data);
	struct arena arena;
};

typedef VEC(struct table *) table_vec;

struct table *table_new(const struct profile *profile, const struct profile_event *event);
void table_free(struct table *table);
void tables_free(table_vec *tables);

/* Appends to table->heading, ->remarks or ->legend. */
void table_add_line(struct table *table, string_vec *lines, const char *fmt, ...) PRINTF_LIKE(3, 4);
/* Names it "anon group { a, b }". */
void table_name_group(struct table *table, const struct event *leader);
/* perf's two lines, once the table has its name; for a software recording, ui/run-heading.h's. */
void table_add_heading(struct table *table, u64 samples, u64 event_count);
/* The same for a table that is made of its event's ranges. */
void table_add_stack_heading(struct table *table);
/* Add rows in the table's own order; this sets the rank. */
void table_add_row(struct table *table, struct row row);
/* Drops the rows whose percent is lower. */
void table_limit(struct table *table, double percent);

static inline void table_print_cell(const struct table *table, size_t column, const struct row *row,
				    struct out *out)
{
	const struct cell cell = { table, &table->columns.v[column], row };

	cell.column->print(&cell, out);
}

/* Ties keep the table's own order. */
void table_sort(struct table *table, size_t column, bool reverse);

#endif
