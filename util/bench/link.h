/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes the code out of an assembler's object, and gives the data that it uses addresses. */
#ifndef BRPERF_BENCH_LINK_H
#define BRPERF_BENCH_LINK_H

#include "util/base/arena.h"
#include "util/base/file.h"
#include "util/bench/snippet.h"

/* Labels with these in their names bound the code to take. */
#define REGION_BEGIN_SYMBOL "brperf.begin"
#define REGION_END_SYMBOL "brperf.end"

/* A field of an instruction that refers to something outside the code. */
struct code_reference {
	u32 offset;
	bool is_relative; /* else the field is filled in already */
	u64 value; /* for a struct fixup */
	const char
		*undefined; /* the symbol, if the text lacks it; it then lies in scratch memory */
};

struct code_label {
	u32 offset;
	const char *name;
};

/* Zeroed is empty. */
struct linked_code {
	struct out bytes;
	VEC(struct code_reference) references;
	VEC(struct code_label) labels;
	struct arena arena;
};

/* Appends the data to snippet->data, which will lie at snippet->data_address. */
int link_object(struct linked_code *code, struct snippet *snippet, const struct file_map *object,
		struct error *err);
void linked_code_free(struct linked_code *code);

#endif
