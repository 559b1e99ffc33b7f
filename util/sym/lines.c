// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/lines.h"

#include <dwarf.h>

#include "util/base/parallel.h"
#include "util/base/text.h"
#include "util/sym/demangle.h"
#include "util/sym/frames.h"
#include "util/sym/internal.h"
#include "util/sym/line-table.h"
#include "util/sym/split-dwarf.h"

struct unit {
	Dwarf_Die die;
	const char *folder;
	u64 table_offset;
	atomic_bool loaded;
	struct line_table table;
	atomic_bool indexed;
	struct split_unit *split;
	struct function_index functions;
};

struct unit_range {
	u64 start, end;
	u64 reach; /* the highest end up to here */
	u32 unit;
};

struct source_sum {
	const char *key; /* the path, interned */
	const u8 *md5;
};

struct inlined_name {
	const char *key; /* libdw's */
	const char *name, *signature;
};

struct lines {
	struct binary *binary;
	struct dwarf_view main, shared;
	struct line_sections sections;
	VEC(struct unit) units;
	VEC(struct unit_range) ranges;

	pthread_mutex_t loading; /* a Dwarf is for one thread at a time */
	HASH(struct inlined_name) inlined_names;
	struct split_search split_search;
	bool split_unit_missed;

	pthread_mutex_t naming; /* of what follows */
	struct strings names;
	HASH(struct source_sum) sums;
};

bool elf_file_has_lines(const struct elf_file *file)
{
	return elf_section_named(file, ".debug_line") || elf_section_named(file, ".zdebug_line");
}

static int compare_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	/* The search runs backwards, and the linker keeps the first copy of an inline function. */
	return COMPARE(a->start, b->start) ?: COMPARE(b->unit, a->unit);
}

/* From the units themselves, as clang writes no .debug_aranges. Only their first entry is read. */
static void index_units(struct lines *lines)
{
	Dwarf_CU *unit = NULL;
	u64 reach = 0;
	Dwarf_Die die;

	while (!dwarf_get_units(lines->main.dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		Dwarf_Addr base, start, end;
		size_t nr_earlier = lines->ranges.nr;

		if (!die.addr)
			continue;
		for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
			if (start < end && elf_may_be_code(lines->sections.file, start))
				vec_push(&lines->ranges, { start, end, 0, lines->units.nr });
		if (lines->ranges.nr > nr_earlier)
			vec_add(&lines->units)->die = die;
	}
	vec_sort(&lines->ranges, compare_ranges);
	vec_for_each(range, &lines->ranges)
		range->reach = reach = MAX(reach, range->end);
}

struct lines *lines_new(struct binary *binary, const struct elf_file *file,
			const struct elf_file *shared, struct error *err)
{
	struct lines *lines = xcalloc(1, sizeof(*lines));

	lines->binary = binary;
	lines->split_search = (struct split_search){
		.symfs = binary->owner->search.symfs,
		.binaries = { binary->file->path, binary->ref.path },
	};
	pthread_mutex_init(&lines->loading, NULL);
	pthread_mutex_init(&lines->naming, NULL);
	dwarf_view_take_sections(&lines->main, file, "");
	if (!dwarf_view_open(&lines->main)) {
		error_format(err, "cannot read the source lines in %s: %s", file->path,
			     dwarf_errmsg(-1));
		lines_free(lines);
		return NULL;
	}
	lines->sections = (struct line_sections){ file, lines->main.sections[DEBUG_LINE],
						  lines->main.sections[DEBUG_STR],
						  lines->main.sections[DEBUG_LINE_STR] };
	if (shared)
		dwarf_view_take_sections(&lines->shared, shared, "");
	if (shared && dwarf_view_open(&lines->shared))
		dwarf_setalt(lines->main.dwarf, lines->shared.dwarf);
	index_units(lines);
	return lines;
}

void lines_free(struct lines *lines)
{
	if (!lines)
		return;
	vec_for_each(unit, &lines->units) {
		line_table_free(&unit->table);
		function_index_free(&unit->functions);
		split_unit_close(unit->split);
	}
	vec_free(&lines->units);
	vec_free(&lines->ranges);
	strings_free(&lines->names);
	hash_free(&lines->sums);
	hash_free(&lines->inlined_names);
	split_search_end(&lines->split_search);
	dwarf_view_close(&lines->main);
	dwarf_view_close(&lines->shared);
	free(lines);
}

static char *join_path(const char *folder, const char *name)
{
	return folder && *folder && *name != '/' ? xasprintf("%s/%s", folder, name) : xstrdup(name);
}

static const char *path_of(struct lines *lines, const struct unit *unit, struct line_file *file)
{
	char *inner, *whole;

	if (file->path || !file->name)
		return file->path;
	/* DWARF 5 lists the unit's own folder too, which may be relative. */
	inner = join_path(file->folder && unit->folder && !strcmp(file->folder, unit->folder) ?
				  NULL :
				  file->folder,
			  file->name);
	whole = join_path(unit->folder, inner);
	pthread_mutex_lock(&lines->naming);
	file->path = strings_intern(&lines->names, whole);
	if (file->md5)
		hash_get(&lines->sums, file->path)->md5 = file->md5;
	pthread_mutex_unlock(&lines->naming);
	free(whole);
	free(inner);
	return file->path;
}

const u8 *lines_md5(struct lines *lines, const char *path)
{
	const struct source_sum *sum;
	const u8 *md5;

	pthread_mutex_lock(&lines->naming);
	sum = hash_find(&lines->sums, strings_intern(&lines->names, path));
	md5 = sum ? sum->md5 : NULL;
	pthread_mutex_unlock(&lines->naming);
	return md5;
}

/* All that load_unit() needs of libdw, so that it can run on several threads. */
static void prepare_unit(struct unit *unit)
{
	Dwarf_Attribute folder;

	unit->folder = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &folder));
	unit->table_offset = die_number(&unit->die, DW_AT_stmt_list, UINT64_MAX);
}

static void load_unit(struct lines *lines, struct unit *unit)
{
	line_table_read(&unit->table, &lines->sections, unit->table_offset);
	vec_for_each(row, &unit->table.rows)
		if (row->line)
			path_of(lines, unit, &unit->table.files.v[row->file]);
	unit->loaded = true;
}

static struct unit *unit_at(const struct lines *lines, u64 address)
{
	const struct unit_range *ranges = lines->ranges.v;
	size_t at = vec_bisect(&lines->ranges, range, range->start <= address);

	while (at-- && ranges[at].reach > address)
		if (ranges[at].end > address)
			return &lines->units.v[ranges[at].unit];
	return NULL;
}

static struct source_line line_in(struct lines *lines, struct unit *unit, u64 address)
{
	const struct line_row *found;
	size_t at;

	if (!unit->loaded) {
		pthread_mutex_lock(&lines->loading);
		if (!unit->loaded) {
			prepare_unit(unit);
			load_unit(lines, unit);
		}
		pthread_mutex_unlock(&lines->loading);
	}
	at = vec_bisect(&unit->table.rows, row, row->address <= address);
	if (!at || !unit->table.rows.v[at - 1].line)
		return (struct source_line){ 0 };
	found = &unit->table.rows.v[at - 1];
	return (struct source_line){ unit->table.files.v[found->file].path, found->line,
				     found->discriminator };
}

bool lines_find(struct lines *lines, u64 address, struct source_line *line)
{
	struct unit *unit = unit_at(lines, address);

	*line = unit ? line_in(lines, unit, address) : (struct source_line){ 0 };
	return line->line;
}

static void open_split_unit(struct lines *lines, struct unit *unit, const char *name)
{
	Dwarf_Attribute base;

	unit->split = split_unit_open(&lines->split_search, &lines->main, &unit->die);
	if (unit->split) {
		dwarf_formaddr(dwarf_attr(&unit->die, DW_AT_low_pc, &base), &unit->functions.base);
	} else if (!lines->split_unit_missed) {
		lines->split_unit_missed = true;
		binaries_note(lines->binary->owner,
			      "%s lacks inlined calls, as %s is missing or from another build: "
			      "put the .dwo files or %s.dwp beside it",
			      lines->binary->ref.path, name, lines->binary->ref.name);
	}
}

/* @die is the unit's, in any view of its DWARF. Its line table must be loaded. */
static void index_functions(struct lines *lines, struct unit *unit, Dwarf_Die *die)
{
	unit->functions.file = lines->sections.file;
	function_index_fill(&unit->functions, die);
	vec_for_each(site, &unit->functions.sites) {
		if (site->call_file >= unit->table.files.nr ||
		    !path_of(lines, unit, &unit->table.files.v[site->call_file]))
			site->call_line = 0;
	}
	unit->indexed = true;
}

static Dwarf_Die *entries_of(struct unit *unit)
{
	return unit->split ? &unit->split->die : &unit->die;
}

static const struct function_index *functions_of(struct lines *lines, struct unit *unit)
{
	if (unit->indexed)
		return &unit->functions;
	pthread_mutex_lock(&lines->loading);
	if (!unit->indexed) {
		const char *split_name = split_unit_name(&unit->die);

		if (split_name)
			open_split_unit(lines, unit, split_name);
		index_functions(lines, unit, entries_of(unit));
	}
	pthread_mutex_unlock(&lines->loading);
	return &unit->functions;
}

static const char *shown_name(struct lines *lines, const char *name, bool with_parameters)
{
	char *demangled = lines->binary->owner->search.no_demangle ?
				  NULL :
				  demangle(name, with_parameters);

	pthread_mutex_lock(&lines->naming);
	name = strings_intern(&lines->names, demangled ?: name);
	pthread_mutex_unlock(&lines->naming);
	free(demangled);
	return name;
}

static struct source_line call_site(struct lines *lines, struct unit *unit,
				    const struct dwarf_frame *frame)
{
	const char *path = NULL;

	if (frame->call_line && frame->call_file < unit->table.files.nr)
		path = path_of(lines, unit, &unit->table.files.v[frame->call_file]);
	return (struct source_line){ .file = path, .line = path ? frame->call_line : 0 };
}

static struct source_frame named_frame(struct lines *lines, const char *raw_name)
{
	struct inlined_name *known;

	if (!raw_name)
		return (struct source_frame){ 0 };
	known = hash_get(&lines->inlined_names, raw_name);
	if (!known->name) {
		known->name = shown_name(lines, raw_name, false);
		known->signature = shown_name(lines, raw_name, true);
	}
	return (struct source_frame){ .function = known->signature, .name = known->name };
}

size_t lines_frames(struct lines *lines, u64 address, struct source_frame frames[MAX_SOURCE_FRAMES])
{
	struct dwarf_frame found[MAX_SOURCE_FRAMES];
	struct unit *unit = unit_at(lines, address);
	const struct function_index *functions;
	struct source_line source;
	size_t nr;

	if (!unit)
		return 0;
	source = line_in(lines, unit, address);
	functions = functions_of(lines, unit);
	pthread_mutex_lock(&lines->loading);
	nr = function_index_frames(functions, dwarf_cu_getdwarf(entries_of(unit)->cu), address,
				   found, ARRAY_SIZE(found));
	for (size_t i = 0; i < nr; i++) {
		const struct dwarf_frame *frame = &found[nr - 1 - i];

		frames[i] = named_frame(lines, frame->function);
		frames[i].source = source;
		frames[i].start_line = frame->start_line;
		source = call_site(lines, unit, frame);
	}
	pthread_mutex_unlock(&lines->loading);
	return nr;
}

bool lines_find_own(struct lines *lines, u64 address, struct source_line *line)
{
	struct unit *unit = unit_at(lines, address);
	const struct inline_site *site;

	*line = unit ? line_in(lines, unit, address) : (struct source_line){ 0 };
	site = unit ? function_index_site(functions_of(lines, unit), address) : NULL;
	if (site && site->call_line)
		*line = (struct source_line){ .file = unit->table.files.v[site->call_file].path,
					      .line = site->call_line };
	return line->line;
}

struct wanted_unit {
	struct unit *key;
	u64 offset; /* of its entry, if its inlined calls are wanted; else 0 */
};

struct prefetch {
	struct lines *lines;
	HASH(struct wanted_unit) units;
	struct dwarf_view views[PARALLEL_MAX_WORKERS];
};

static void prefetch_unit(void *context, size_t item, unsigned int worker)
{
	struct prefetch *prefetch = context;
	const struct wanted_unit *wanted = &prefetch->units.v[item];
	struct dwarf_view *view = &prefetch->views[worker];
	Dwarf_Die die;

	if (!wanted->key->loaded)
		load_unit(prefetch->lines, wanted->key);
	if (!wanted->offset)
		return;
	if (!view->headers) {
		memcpy(view->sections, prefetch->lines->main.sections, sizeof(view->sections));
		dwarf_view_open(view);
	}
	if (dwarf_offdie(view->dwarf, wanted->offset, &die))
		index_functions(prefetch->lines, wanted->key, &die);
}

void lines_prefetch(struct lines *lines, const u64 *addresses, size_t nr, bool own)
{
	struct prefetch prefetch = { .lines = lines };

	pthread_mutex_lock(&lines->loading);
	for (size_t i = 0; i < nr; i++) {
		struct unit *unit = unit_at(lines, addresses[i]);

		if (unit && (!unit->loaded || (own && !unit->indexed)))
			hash_get(&prefetch.units, unit);
	}
	vec_for_each(unit, &prefetch.units) {
		prepare_unit(unit->key);
		if (own && !split_unit_name(&unit->key->die))
			unit->offset = dwarf_dieoffset(&unit->key->die);
	}
	parallel_for(prefetch.units.nr, prefetch_unit, &prefetch);
	pthread_mutex_unlock(&lines->loading);
	for (size_t i = 0; i < ARRAY_SIZE(prefetch.views); i++)
		dwarf_view_close(&prefetch.views[i]);
	hash_free(&prefetch.units);
}
