// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/hierarchy-table.h"

#include "util/base/intern.h"

#define INDENT 3

struct node {
	const struct table *level;
	const struct row *row;
	u32 depth;
	const char *path; /* the text of its keys */
};

struct children {
	const char *key; /* their parent's path */
	VEC(struct node) nodes;
};

struct tree {
	HASH(struct children) by_parent;
	struct strings paths;
};

/* The levels have the same figures, and then their keys. */
static struct cell cell_of_level(const struct cell *cell)
{
	const struct node *node = cell->row->item;
	size_t index = cell->column->arg + (cell->column->is_key ? node->depth : 0);

	return (struct cell){ node->level, &node->level->columns.v[index], node->row };
}

static void print_cell(const struct cell *cell, struct out *out)
{
	const struct node *node = cell->row->item;
	struct cell own = cell_of_level(cell);

	out_repeat(out, ' ', cell->column->is_key ? node->depth * INDENT : 0);
	own.column->print(&own, out);
}

/* No other order would keep a row under its parent. */
static double tree_order(const struct cell *cell)
{
	return -(double)cell->row->rank;
}

static void add_level(struct tree *tree, const struct table *level, u32 depth)
{
	struct out text = { 0 };

	vec_for_each(row, &level->rows) {
		const char *parent = NULL, *path = NULL;

		text.len = 0;
		for (size_t i = level->columns.nr - depth - 1; i < level->columns.nr; i++) {
			table_print_cell(level, i, row, &text);
			out_char(&text, '\n');
			parent = path;
			path = strings_intern(&tree->paths, out_string(&text));
		}
		struct children *siblings = hash_get(&tree->by_parent, parent);

		vec_push(&siblings->nodes, { level, row, depth, path });
	}
	out_free(&text);
}

/* Two rows may read the same, as static functions do. The first gets the children of both. */
static void add_rows(struct table *table, struct tree *tree, const char *parent)
{
	struct children *children = hash_find(&tree->by_parent, parent);

	if (!children)
		return;
	vec_for_each(node, &children->nodes) {
		struct row row = *node->row;

		row.item = arena_memdup(&table->arena, node, sizeof(*node));
		table_add_row(table, row);
		add_rows(table, tree, node->path);
	}
	vec_free(&children->nodes);
}

static void add_columns(struct table *table, const struct table *deepest)
{
	struct out title = { 0 };

	vec_for_each(column, &deepest->columns) {
		struct column figure = *column;

		if (column->is_key) {
			out_printf(&title, "%s%s", title.len ? " / " : "",
				   column->title + strspn(column->title, " "));
			continue;
		}
		figure.arg = table->columns.nr;
		figure.print = print_cell;
		figure.value = tree_order;
		vec_push(&table->columns, figure);
	}
	struct column keys = { .title = arena_strdup(&table->arena, out_string(&title)),
			       .left_aligned = true,
			       .elastic = true,
			       .arg = table->columns.nr,
			       .print = print_cell,
			       .value = tree_order,
			       .is_key = true };

	keys.short_title = keys.title;
	vec_push(&table->columns, keys);
	out_free(&title);
}

static void free_levels(void *levels)
{
	tables_free(levels);
}

struct table *hierarchy_table_new(table_vec levels)
{
	const struct table *deepest = *vec_last(&levels);
	struct table *table = table_new(deepest->profile, deepest->event);
	struct tree tree = { 0 };

	table->name = deepest->name;
	table->verbose = deepest->verbose;
	table->data = arena_memdup(&table->arena, &levels, sizeof(levels));
	table->free_data = free_levels;
	vec_for_each(line, &deepest->heading)
		vec_push(&table->heading, *line);
	vec_for_each(line, &deepest->remarks)
		vec_push(&table->remarks, *line);
	add_columns(table, deepest);
	vec_for_each(level, &levels)
		add_level(&tree, *level, level - levels.v);
	add_rows(table, &tree, NULL);
	vec_for_each(orphans, &tree.by_parent)
		vec_free(&orphans->nodes);
	hash_free(&tree.by_parent);
	strings_free(&tree.paths);
	return table;
}
