/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Call trees as a list of lines, whose nodes open and close. */
#ifndef BRPERF_UI_CALL_OUTLINE_H
#define BRPERF_UI_CALL_OUTLINE_H

#include "util/profile/call-paths.h"

struct outline_line {
	struct call_bundle bundle;
	enum call_direction direction;
	const char *title; /* of a tree's root, which is no function; else NULL */
	u32 depth;
	u64 ending; /* the period of the paths that end here */
	bool can_open, is_open;
};

/* Zeroed, with the paths, is empty. */
struct call_outline {
	struct call_paths *paths;
	VEC(struct outline_line) lines;
};

/* Appends a tree, and opens its root. It takes over @bundle. */
void call_outline_add_tree(struct call_outline *outline, const char *title,
			   struct call_bundle bundle, enum call_direction direction);
/* Opens a line, and goes on below it while there is one main way. Gives the last that it opened. */
size_t call_outline_open(struct call_outline *outline, size_t line);
/* Opens the largest branch all the way, and gives its end. */
size_t call_outline_open_hottest(struct call_outline *outline, size_t line);
void call_outline_close(struct call_outline *outline, size_t line);
/* A root is its own parent. */
size_t call_outline_parent(const struct call_outline *outline, size_t line);
void call_outline_clear(struct call_outline *outline);

#endif
