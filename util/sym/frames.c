// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/frames.h"

#include <dwarf.h>

#include "util/base/sort.h"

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

struct site_walk {
	struct function_index *index;
	const void *furthest;
	bool types_hold_code; /* outside functions; in C and C++ they only declare it */
	bool is_discarded; /* the function being walked */
};

static void add_sites(struct site_walk *walk, Dwarf_Die *call)
{
	struct inline_site site = { .entry = dwarf_dieoffset(call),
				    .call_file = die_number(call, DW_AT_call_file, UINT64_MAX),
				    .call_line = die_number(call, DW_AT_call_line, 0) };

	for (struct range_walk range = { 0 }; next_range(walk->index, call, &range);) {
		site.start = range.start;
		site.end = range.end;
		if (site.start < site.end)
			vec_push(&walk->index->sites, site);
	}
}

/* The linker gives a function that it dropped the address 0, and its calls their offsets. */
static bool add_function(struct function_index *index, Dwarf_Die *function)
{
	size_t nr = index->ranges.nr;

	for (struct range_walk range = { 0 }; next_range(index, function, &range);) {
		if (range.start < range.end && elf_may_be_code(index->file, range.start))
			vec_push(&index->ranges,
				 { range.start, range.end, dwarf_dieoffset(function) });
	}
	return index->ranges.nr > nr;
}

/* Functions stand in namespaces, and those of lambdas in types inside other functions. */
static void find_sites(struct site_walk *walk, Dwarf_Die *parent, int depth, bool in_function)
{
	bool is_discarded = walk->is_discarded;
	Dwarf_Die die;

	if (depth == MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		/* Bad sibling links could lead through the same entries time and again. */
		if (die.addr <= walk->furthest)
			return;
		walk->furthest = die.addr;
		switch (dwarf_tag(&die)) {
		case DW_TAG_inlined_subroutine:
			if (!is_discarded)
				add_sites(walk, &die);
			break;
		case DW_TAG_subprogram:
			if (dwarf_hasattr(&die, DW_AT_declaration))
				break;
			walk->is_discarded = !add_function(walk->index, &die);
			find_sites(walk, &die, depth + 1, true);
			walk->is_discarded = is_discarded;
			break;
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
			if (in_function || walk->types_hold_code)
				find_sites(walk, &die, depth + 1, in_function);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
		case DW_TAG_namespace:
		case DW_TAG_module:
			find_sites(walk, &die, depth + 1, in_function);
			break;
		default:
			break;
		}
	} while (!dwarf_siblingof(&die, &die));
}

static bool is_c_family(int language)
{
	return language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11 ||
	       language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14;
}

/* Of either kind of range. */
static u64 start_of(const void *range, void *context)
{
	return *(const u64 *)range;
}

void function_index_fill(struct function_index *index, Dwarf_Die *unit)
{
	struct site_walk walk = { .index = index,
				  .furthest = unit->addr,
				  .types_hold_code = !is_c_family(dwarf_srclang(unit)) };
	size_t kept = 0;

	find_sites(&walk, unit, 0, false);
	vec_sort_by_key(&index->ranges, .key = start_of);
	vec_sort_by_key(&index->sites, .key = start_of);
	/* Of folded functions, the line table has the first. */
	vec_for_each(site, &index->sites) {
		if (!kept || index->sites.v[kept - 1].end <= site->start)
			index->sites.v[kept++] = *site;
	}
	index->sites.nr = kept;
}

void function_index_free(struct function_index *index)
{
	vec_free(&index->ranges);
	vec_free(&index->sites);
}

const struct inline_site *function_index_site(const struct function_index *index, u64 address)
{
	size_t at = vec_bisect(&index->sites, site, site->start <= address);

	return at && address < index->sites.v[at - 1].end ? &index->sites.v[at - 1] : NULL;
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

size_t function_index_frames(const struct function_index *index, Dwarf *dwarf, u64 address,
			     struct dwarf_frame *frames, size_t max)
{
	size_t at = vec_bisect(&index->ranges, range, range->start <= address), nr = 0;
	const struct inline_site *site = function_index_site(index, address);
	Dwarf_Die scope;

	if (!at || index->ranges.v[at - 1].end <= address || max < 2)
		return 0;
	if (!dwarf_offdie(dwarf, index->ranges.v[at - 1].entry, &scope))
		return 0;
	frames[nr++] = (struct dwarf_frame){ .start_line = start_line_of(&scope) };
	if (!site || !dwarf_offdie(dwarf, site->entry, &scope))
		return nr;
	frames[nr++] = inlined_frame(&scope);
	while (nr < max && enter_scope(index, &scope, address))
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			frames[nr++] = inlined_frame(&scope);
	return nr;
}
