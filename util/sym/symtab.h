/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Symbol tables. */
#ifndef BRPERF_SYM_SYMTAB_H
#define BRPERF_SYM_SYMTAB_H

#include "util/base/arena.h"
#include "util/sym/binary.h"

struct symbol_draft {
	u64 start, size;
	u64 limit; /* a symbol without a size reaches to the next one, but not past this */
	const char *name; /* must live as long as the table */
	u8 binding;
	bool is_code;
	bool is_resolver;
	bool is_label; /* has no type */
	bool is_unnamed;
	bool is_filler; /* stands for all that has no name, up to the next symbol */
};

/* Symbols by address. Zeroed is empty. */
struct symtab {
	VEC(struct symbol) symbols;
	u32_vec outer; /* for each, the index + 1 of the last earlier one that holds its start */
	u32_vec index; /* the first symbol from each stretch of 2^index_shift bytes on */
	u8 index_shift;
	VEC(struct symbol_draft) drafts;
	struct arena names;
};

void symtab_add(struct symtab *symtab, struct symbol_draft draft);
/*
 * Makes symbols of the drafts. Of several names for one address the best known is kept, or with
 * @latest_wins the last added. A symbol from an earlier call keeps its address.
 */
void symtab_commit(struct symtab *symtab, bool latest_wins);
/* Ends each symbol that has no size of its own where the next of @functions starts. */
void symtab_end_at_functions(struct symtab *symtab, const struct symtab *functions);
const struct symbol *symtab_find(const struct symtab *symtab, u64 address);
void symtab_free(struct symtab *symtab);

#endif
