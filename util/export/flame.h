/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tree that a flame graph draws: commands, and under them the functions that they ran. */
#ifndef BRPERF_EXPORT_FLAME_H
#define BRPERF_EXPORT_FLAME_H

#include "util/export/weighed-stacks.h"
#include "util/profile/call-tree.h"

enum flame_kind { FLAME_COMMAND, FLAME_FUNCTION, FLAME_INLINED, FLAME_KERNEL };

struct flame {
	const struct weighed_stacks *stacks;
	struct stack_functions functions;
	struct call_tree tree;
	u32_vec path;
};

/* Borrows @stacks. */
void flame_build(struct flame *flame, const struct weighed_stacks *stacks, bool inlined);
void flame_free(struct flame *flame);
/* Where a stack of flame->stacks ends. */
u32 flame_node(struct flame *flame, const char *comm, u32 stack);

/* These take an index into flame->functions.all. */
enum flame_kind flame_kind(const struct flame *flame, u32 function);
/* Safe for a terminal. All code of a binary that has no symbol is "[name]". */
void flame_print_name(const struct flame *flame, u32 function, struct out *out);

/* A line for each stack, as flamegraph.pl and speedscope read them. */
void flame_write_folded(const struct flame *flame, struct out *out);

#endif
