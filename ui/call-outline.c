// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/call-outline.h"

/* A stray sample, as in exit(), makes no second way. */
#define MAIN_WAY_SHARE 0.99

static struct outline_line line_of(struct call_outline *outline, struct call_bundle bundle,
				   enum call_direction direction, u32 depth)
{
	struct call_split split = call_bundle_split(&bundle, outline->paths, direction, UINT64_MAX);
	struct outline_line line = { .bundle = bundle,
				     .direction = direction,
				     .depth = depth,
				     .ending = split.ending_period,
				     .can_open = split.ending_samples < bundle.samples };

	call_split_free(&split);
	return line;
}

/* Gives how many lines it added. */
static size_t open_once(struct call_outline *outline, size_t index)
{
	const struct outline_line parent = outline->lines.v[index];
	size_t nr, nr_after = outline->lines.nr - index - 1;
	struct outline_line *children;
	struct call_split split;

	if (parent.is_open || !parent.can_open)
		return 0;
	split = call_bundle_split(&parent.bundle, outline->paths, parent.direction, 0);
	nr = split.next.nr;
	vec_extend(&outline->lines, nr);
	outline->lines.v[index].is_open = true;
	children = &outline->lines.v[index + 1];
	memmove(children + nr, children, nr_after * sizeof(*children));
	for (size_t i = 0; i < nr; i++)
		children[i] = line_of(outline, split.next.v[i], parent.direction, parent.depth + 1);
	vec_free(&split.next);
	return nr;
}

/* The first of a line's children is the largest. */
static bool has_one_main_way(const struct outline_line *line)
{
	return line[1].can_open &&
	       (double)line[1].bundle.period >=
		       MAIN_WAY_SHARE * (double)(line->bundle.period - line->ending);
}

size_t call_outline_open(struct call_outline *outline, size_t line)
{
	while (open_once(outline, line) && has_one_main_way(&outline->lines.v[line]))
		line++;
	return line;
}

size_t call_outline_open_hottest(struct call_outline *outline, size_t line)
{
	for (; outline->lines.v[line].can_open; line++)
		open_once(outline, line);
	return line;
}

void call_outline_add_tree(struct call_outline *outline, const char *title,
			   struct call_bundle bundle, enum call_direction direction)
{
	vec_push(&outline->lines, line_of(outline, bundle, direction, 0));
	vec_last(&outline->lines)->title = title;
	open_once(outline, outline->lines.nr - 1);
}

void call_outline_close(struct call_outline *outline, size_t line)
{
	struct outline_line *lines = outline->lines.v;
	size_t end = line + 1;

	for (; end < outline->lines.nr && lines[end].depth > lines[line].depth; end++)
		vec_free(&lines[end].bundle.cursors);
	memmove(lines + line + 1, lines + end, (outline->lines.nr - end) * sizeof(*lines));
	outline->lines.nr -= end - line - 1;
	lines[line].is_open = false;
}

size_t call_outline_parent(const struct call_outline *outline, size_t line)
{
	u32 depth = outline->lines.v[line].depth;

	while (depth && outline->lines.v[line].depth >= depth)
		line--;
	return line;
}

void call_outline_clear(struct call_outline *outline)
{
	vec_for_each(line, &outline->lines)
		vec_free(&line->bundle.cursors);
	vec_free(&outline->lines);
}
