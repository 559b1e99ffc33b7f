// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/jit-map.h"

#include <elf.h>

#include "util/base/sort.h"

static void load_line(struct symtab *symtab, char *line)
{
	struct symbol_draft draft = { .binding = STB_GLOBAL, .is_code = true };
	char *size, *name;

	draft.start = strtoull(line, &size, 16);
	draft.size = strtoull(size, &name, 16);
	if (size == line || name == size || (*name != ' ' && *name != '\t'))
		return;
	name[strcspn(name, "\r")] = '\0';
	draft.name = name + strspn(name, " \t");
	if (*draft.name)
		symtab_add(symtab, draft);
}

static u64 bound_itself(const void *bound, void *context)
{
	return *(const u64 *)bound;
}

static size_t bound_index(const u64_vec *bounds, u64 address)
{
	return vec_bisect(bounds, bound, *bound < address);
}

/* The first stretch between two bounds, from @at on, that no entry has claimed yet. */
static size_t first_unclaimed(size_t *onward, size_t at)
{
	while (onward[at] != at)
		at = onward[at] = onward[onward[at]];
	return at;
}

/*
 * A JIT reuses its memory, and the file does not say when, so the later entry holds. An earlier one
 * is made to start at its first byte that is left: of nested symbols the innermost counts.
 */
static void yield_to_later_entries(struct symtab *symtab)
{
	u64_vec bounds = { 0 };
	size_t *onward;

	vec_for_each(draft, &symtab->drafts) {
		vec_push(&bounds, draft->start);
		vec_push(&bounds, draft->start + draft->size);
	}
	vec_sort_by_key(&bounds, .key = bound_itself);
	onward = xcalloc(bounds.nr + 1, sizeof(*onward));
	for (size_t i = 0; i <= bounds.nr; i++)
		onward[i] = i + (i + 1 < bounds.nr && bounds.v[i] == bounds.v[i + 1]);
	for (size_t i = symtab->drafts.nr; i--;) {
		struct symbol_draft *draft = &symtab->drafts.v[i];
		size_t at = first_unclaimed(onward, bound_index(&bounds, draft->start));
		u64 end = draft->start + draft->size, last = bounds.v[at];

		draft->start = last;
		for (; bounds.v[at] < end; at = first_unclaimed(onward, at)) {
			onward[at] = at + 1;
			last = bounds.v[at + 1];
		}
		draft->size = last - draft->start;
	}
	free(onward);
	vec_free(&bounds);
}

void jit_map_load(struct symtab *symtab, const char *text, size_t size)
{
	for (size_t at = 0; at < size;) {
		const char *end = memchr(text + at, '\n', size - at) ?: text + size;
		size_t len = end - (text + at);

		if (len)
			load_line(symtab, arena_strndup(&symtab->names, text + at, len));
		at += len + 1;
	}
	yield_to_later_entries(symtab);
	symtab_commit(symtab, false);
}
