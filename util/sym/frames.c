// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/frames.h"

#include <dwarf.h>

#define MAX_NESTING 64
#define ONLY_RANGE 1 /* what dwarf_ranges() gives for an entry with a low and a high pc */

struct range_walk {
	ptrdiff_t at;
	Dwarf_Addr base, start, end;
};

static bool next_range(const struct function_index *index, Dwarf_Die *die, struct range_walk *walk)
{
	walk->at = dwarf_ranges(die, walk->at, &walk->base, &walk->start, &walk->end);
	/* libdw does not see the skeleton, whose address the lists of a split unit count from. */
	if (walk->at > ONLY_RANGE && !walk->base) {
		walk->start += index->base;
		walk->end += index->base;
	}
	return walk->at > 0;
}

/* Functions stand in namespaces, and those of lambdas in types inside other functions. */
static void index_children(struct function_index *index, Dwarf_Die *parent, int depth,
			   const void **furthest)
{
	Dwarf_Die die;

	if (depth == MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);
		struct range_walk walk = { 0 };

		/* Bad sibling links could lead through the same entries time and again. */
		if (die.addr <= *furthest)
			return;
		*furthest = die.addr;
		while (tag == DW_TAG_subprogram && next_range(index, &die, &walk))
			if (walk.start < walk.end && elf_may_be_code(index->file, walk.start))
				vec_push(&index->ranges, { walk.start, walk.end, die });
		if (tag != DW_TAG_inlined_subroutine)
			index_children(index, &die, depth + 1, furthest);
	} while (!dwarf_siblingof(&die, &die));
}

static int compare_ranges(const void *left, const void *right)
{
	const struct function_range *a = left, *b = right;

	/* The search takes the last, and of folded functions the line table has the first. */
	return COMPARE(a->start, b->start) ?: COMPARE(b->die.addr, a->die.addr);
}

void function_index_fill(struct function_index *index, Dwarf_Die *unit)
{
	const void *furthest = unit->addr;

	index_children(index, unit, 0, &furthest);
	vec_sort(&index->ranges, compare_ranges);
}

static u32 start_line_of(Dwarf_Die *die)
{
	Dwarf_Attribute found;
	Dwarf_Word line;

	return dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_line, &found), &line) ? 0 :
											    line;
}

static struct dwarf_frame inlined_frame(Dwarf_Die *die)
{
	const char *name = die_text(die, DW_AT_linkage_name) ?:
							       die_text(die, DW_AT_MIPS_linkage_name);

	if (!name)
		name = die_text(die, DW_AT_name) ?: "[unknown]";
	return (struct dwarf_frame){ name, die_number(die, DW_AT_call_file, UINT64_MAX),
				     die_number(die, DW_AT_call_line, 0), start_line_of(die) };
}

static bool holds(const struct function_index *index, Dwarf_Die *die, u64 address)
{
	for (struct range_walk walk = { 0 }; next_range(index, die, &walk);)
		if (walk.start <= address && address < walk.end)
			return true;
	return false;
}

/* Moves @scope to its block or inlined call that holds @address. */
static bool enter_scope(const struct function_index *index, Dwarf_Die *scope, u64 address)
{
	if (dwarf_child(scope, scope))
		return false;
	while (!holds(index, scope, address))
		if (dwarf_siblingof(scope, scope))
			return false;
	return true;
}

size_t function_index_frames(const struct function_index *index, u64 address,
			     struct dwarf_frame *frames, size_t max)
{
	size_t at = vec_bisect(&index->ranges, range, range->start <= address), nr = 0;
	Dwarf_Die scope;

	if (!at || index->ranges.v[at - 1].end <= address || !max)
		return 0;
	scope = index->ranges.v[at - 1].die;
	frames[nr++] = (struct dwarf_frame){ .start_line = start_line_of(&scope) };
	while (nr < max && enter_scope(index, &scope, address))
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			frames[nr++] = inlined_frame(&scope);
	return nr;
}
