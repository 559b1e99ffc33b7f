// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/symtab.h"

#include <elf.h>

#include "util/base/sort.h"
#include "util/sym/demangle.h"

void symtab_add(struct symtab *symtab, struct symbol_draft draft)
{
	draft.size = MIN(draft.size, UINT64_MAX - draft.start);
	vec_push(&symtab->drafts, draft);
}

static u64 start_of_draft(const void *draft, void *context)
{
	return ((const struct symbol_draft *)draft)->start;
}

static u64 start_of_symbol(const void *symbol, void *context)
{
	return ((const struct symbol *)symbol)->start;
}

/* Positive if @a reads better: fewer underscores in front, and then more to it. */
static int compare_names(const char *a, const char *b)
{
	char *shown_a = demangle(a, true), *shown_b = demangle(b, true);
	int order;

	a = shown_a ?: a;
	b = shown_b ?: b;
	order = COMPARE(strspn(b, "_"), strspn(a, "_")) ?: COMPARE(strlen(a), strlen(b));
	free(shown_a);
	free(shown_b);
	return order;
}

/* The alias that perf shows, so that names carry over between the tools. */
static bool is_better_alias(const struct symbol_draft *a, const struct symbol_draft *b)
{
	return (COMPARE(a->size != 0, b->size != 0)				    ?:
			COMPARE(b->is_label, a->is_label)			    ?:
			COMPARE(b->binding == STB_WEAK, a->binding == STB_WEAK)	    ?:
			COMPARE(a->binding == STB_GLOBAL, b->binding == STB_GLOBAL) ?:
			compare_names(a->name, b->name)) > 0;
}

/* Chooses among the drafts from @first that share its start, and gives the first that does not. */
static size_t commit_aliases(struct symtab *symtab, size_t first, bool latest_wins,
			     struct symbol *symbol)
{
	struct symbol_draft *drafts = symtab->drafts.v, *best = &drafts[first], *last;
	size_t next = first + 1;
	bool lacks_size;

	while (next < symtab->drafts.nr && drafts[next].start == best->start)
		next++;
	last = &drafts[next - 1];
	lacks_size = !last->size;
	if (lacks_size && last->limit > last->start) {
		u64 next_start = next < symtab->drafts.nr ? drafts[next].start : UINT64_MAX;

		last->size = MIN(last->limit, next_start) - last->start;
	}
	for (struct symbol_draft *alias = best + 1; alias <= last; alias++)
		if (latest_wins || is_better_alias(alias, best))
			best = alias;
	*symbol = (struct symbol){ .start = best->start,
				   .end = best->start + best->size,
				   .raw_name = best->name,
				   .binding = best->binding,
				   .is_code = best->is_code,
				   .is_resolver = best->is_resolver,
				   .is_unnamed = best->is_unnamed,
				   .lacks_size = lacks_size && best == last && !best->is_filler };
	return next;
}

static void link_outer_symbols(struct symtab *symtab)
{
	const struct symbol *symbols = symtab->symbols.v;

	symtab->outer.nr = 0;
	vec_reserve(&symtab->outer, symtab->symbols.nr);
	for (size_t i = 0; i < symtab->symbols.nr; i++) {
		u32 outer = i;

		while (outer && symbols[outer - 1].end <= symbols[i].start)
			outer = symtab->outer.v[outer - 1];
		vec_push(&symtab->outer, outer);
	}
}

static void make_index(struct symtab *symtab)
{
	const struct symbol *symbols = symtab->symbols.v;
	size_t nr = symtab->symbols.nr;

	symtab->index.nr = 0;
	symtab->index_shift = 0;
	while ((symbols[nr - 1].start - symbols->start) >> symtab->index_shift > nr / 2)
		symtab->index_shift++;
	for (size_t i = 0; i < nr; i++) {
		while (symtab->index.nr <= (symbols[i].start - symbols->start) >>
		       symtab->index_shift)
			vec_push(&symtab->index, i);
	}
	vec_push(&symtab->index, nr);
}

void symtab_commit(struct symtab *symtab, bool latest_wins)
{
	size_t nr_earlier = symtab->symbols.nr, earlier = 0;

	vec_sort_by_key(&symtab->drafts, .key = start_of_draft);
	vec_reserve(&symtab->symbols, nr_earlier + symtab->drafts.nr);
	for (size_t i = 0; i < symtab->drafts.nr;) {
		struct symbol symbol;

		i = commit_aliases(symtab, i, latest_wins, &symbol);
		while (earlier < nr_earlier && symtab->symbols.v[earlier].start < symbol.start)
			earlier++;
		if (symbol.end > symbol.start &&
		    (earlier == nr_earlier || symtab->symbols.v[earlier].start != symbol.start))
			vec_push(&symtab->symbols, symbol);
	}
	vec_free(&symtab->drafts);
	if (symtab->symbols.nr == nr_earlier)
		return;
	if (nr_earlier)
		vec_sort_by_key(&symtab->symbols, .key = start_of_symbol);
	link_outer_symbols(symtab);
	make_index(symtab);
}

/* How many symbols start at or below @address. */
static size_t count_up_to(const struct symtab *symtab, u64 address)
{
	VEC(const struct symbol) near;
	u64 stretch;

	if (!symtab->symbols.nr || address < symtab->symbols.v->start)
		return 0;
	stretch = (address - symtab->symbols.v->start) >> symtab->index_shift;
	if (stretch >= symtab->index.nr - 1)
		return symtab->symbols.nr;
	near.v = &symtab->symbols.v[symtab->index.v[stretch]];
	near.nr = symtab->index.v[stretch + 1] - symtab->index.v[stretch];
	return symtab->index.v[stretch] + vec_bisect(&near, symbol, symbol->start <= address);
}

void symtab_end_at_functions(struct symtab *symtab, const struct symtab *functions)
{
	vec_for_each(symbol, &symtab->symbols) {
		size_t next = count_up_to(functions, symbol->start);

		if (symbol->lacks_size && next < functions->symbols.nr)
			symbol->end = MIN(symbol->end, functions->symbols.v[next].start);
	}
}

const struct symbol *symtab_find(const struct symtab *symtab, u64 address)
{
	size_t at = count_up_to(symtab, address);

	while (at && symtab->symbols.v[at - 1].end <= address)
		at = symtab->outer.v[at - 1];
	return at ? &symtab->symbols.v[at - 1] : NULL;
}

void symtab_free(struct symtab *symtab)
{
	vec_free(&symtab->symbols);
	vec_free(&symtab->outer);
	vec_free(&symtab->index);
	vec_free(&symtab->drafts);
	arena_free(&symtab->names);
}
