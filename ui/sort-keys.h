/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The keys of --sort: what tells the rows of the overhead and branch tables apart. */
#ifndef BRPERF_UI_SORT_KEYS_H
#define BRPERF_UI_SORT_KEYS_H

#include "ui/table.h"
#include "util/profile/tally-groups.h"

struct sort_key {
	const char *name, *title, *short_title;
	enum key_subject subject;
	enum column_priority priority;
	unsigned int tally_field;
	bool needs_branches;
	bool at_source; /* else at the branch's target, or at the sample */
};

struct sort_order {
	const struct sort_key *keys[MAX_SORT_KEYS];
	size_t nr;
	unsigned int tally_fields;
	const struct sort_key *branch_key; /* one that needs branch stacks, or NULL */
	bool show_samples, show_period;
};

/* NULL if @name begins none. */
const struct sort_key *sort_key_find(const char *name);
/* The default serves where @text is NULL, starts with '+' or names only figures. */
int sort_order_parse(struct sort_order *order, const char *text, bool branches, struct error *err);

/* For the key at @index, which is its @arg. The table adds how to print it. */
struct column sort_key_column(const struct sort_order *order, size_t index);

static inline struct place sort_key_place(const struct sort_key *key, const struct tally_key *tally)
{
	return key->at_source ? tally->from : tally->to;
}

/* "[.] " or "[k] ", before a symbol. */
void sort_key_print_level(struct place place, u8 cpumode, struct out *out);
/* The first two are perf's, without and with -v. */
enum name_style { NAMES_PLAIN, NAMES_VERBOSE, NAMES_SHORT };

/* @symbol is that at the key's place, and matters only to KEY_SYMBOL. */
void sort_key_print(const struct sort_key *key, const struct tally_key *tally,
		    const struct symbol *symbol, enum name_style names, struct out *out);

#endif
