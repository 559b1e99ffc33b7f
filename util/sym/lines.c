// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <pthread.h>
#include <stdatomic.h>

#include "util/base/intern.h"
#include "util/base/parallel.h"
#include "util/base/text.h"
#include "util/sym/demangle.h"
#include "util/sym/frames.h"

#define ROWS_PER_READER 20000
#define ROWS_PER_HEADER 20

/* Holds from its address to that of the next row. Line 0 is a gap. */
struct row {
	u64 address;
	struct source_line source;
};

struct unit {
	Dwarf_Off die;
	atomic_bool loaded;
	VEC(struct row) rows;
	bool indexed;
	function_ranges functions;
};

struct unit_range {
	u64 start, end;
	u64 reach; /* the highest end up to here */
	u32 unit;
};

struct lines {
	Elf *elf;
	Dwarf *dwarf, *shared;
	VEC(struct unit) units;
	VEC(struct unit_range) ranges;
	pthread_mutex_t loading; /* a Dwarf is for one thread at a time */
	pthread_mutex_t sharing; /* of what the workers have in common: @names and @elf */
	struct strings names;
};

bool elf_file_has_lines(const struct elf_file *file)
{
	return elf_section_named(file, ".debug_line") || elf_section_named(file, ".zdebug_line");
}

static bool is_listed(const char *name, const char *const *list)
{
	while (*list && strcmp(name, *list) != 0)
		list++;
	return *list;
}

/* libdw checks where a string starts, but not that it ends. It sees the size that we set. */
static void drop_unended_strings(const struct elf_file *file)
{
	vec_for_each(section, &file->sections) {
		Elf_Data *data = NULL;
		const char *last;

		if (strstr(section->name, "debug") && ends_with(section->name, "_str"))
			data = elf_getdata(section->scn, NULL);
		if (!data || !data->d_buf)
			continue;
		last = memrchr(data->d_buf, '\0', data->d_size);
		if (!last)
			last = data->d_buf = (char *)"";
		/* In .debug_str it also admits an offset that equals the size. */
		data->d_size = last - (const char *)data->d_buf +
			       !ends_with(section->name, "debug_str");
	}
}

/* The same for a string within the last entry. A sound childless unit may end in any byte. */
static void pad_debug_info(struct elf_file *file)
{
	vec_for_each(section, &file->sections) {
		Elf_Data *data = ends_with(section->name, "debug_info") ?
					 elf_getdata(section->scn, NULL) :
					 NULL;

		if (file->padded_info || !data || !data->d_buf || !data->d_size ||
		    !((const char *)data->d_buf)[data->d_size - 1])
			continue;
		file->padded_info = memcpy(xcalloc(data->d_size + 1, 1), data->d_buf, data->d_size);
		data->d_buf = file->padded_info;
	}
}

/*
 * libdw inflates every section that it knows, at once, and opens whatever .gnu_debugaltlink names,
 * be it a FIFO. It skips empty sections, and the headers changed here are libelf's own copies.
 */
static Dwarf *begin_with_only(struct elf_file *file, const char *const *wanted)
{
	Dwarf *dwarf;

	vec_for_each(section, &file->sections) {
		const char *kind = strstr(section->name, "debug");
		GElf_Shdr header;

		if (kind && !is_listed(kind, wanted) && gelf_getshdr(section->scn, &header)) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section->scn, &header);
		}
	}
	dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!dwarf)
		return NULL;
	drop_unended_strings(file);
	pad_debug_info(file);
	return dwarf;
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

	while (!dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
		Dwarf_Addr base, start, end;

		if (!die.addr)
			continue;
		/* Linkers leave the ranges of discarded code at 0 or 1. */
		for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
			if (start > 1 && start < end)
				vec_push(&lines->ranges,
					 (struct unit_range){ start, end, 0, lines->units.nr });
		vec_add(&lines->units)->die = dwarf_dieoffset(&die);
	}
	vec_sort(&lines->ranges, compare_ranges);
	vec_for_each(range, &lines->ranges)
		range->reach = reach = MAX(reach, range->end);
}

static const char *why_unreadable(const struct elf_file *file)
{
	const struct elf_section *info = elf_section_named(file, ".debug_info");
	const char *cause = dwarf_errmsg(-1);
	GElf_Chdr header;

	if (info && gelf_getchdr(info->scn, &header) && header.ch_type != ELFCOMPRESS_ZLIB)
		return "this libdw cannot inflate them; run 'objcopy --decompress-debug-sections' on it";
	return cause;
}

struct lines *lines_new(struct elf_file *file, struct elf_file *shared, struct error *err)
{
	static const char *const wanted[] = {
		"debug_info", "debug_abbrev",	   "debug_line",   "debug_line_str", "debug_str",
		"debug_addr", "debug_str_offsets", "debug_ranges", "debug_rnglists", NULL,
	};
	struct lines *lines = xcalloc(1, sizeof(*lines));

	lines->elf = file->elf;
	pthread_mutex_init(&lines->loading, NULL);
	pthread_mutex_init(&lines->sharing, NULL);
	lines->dwarf = begin_with_only(file, wanted);
	if (!lines->dwarf) {
		error_format(err, "cannot read the source lines in %s: %s", file->path,
			     why_unreadable(file));
		lines_free(lines);
		return NULL;
	}
	lines->shared = shared ? begin_with_only(shared, wanted) : NULL;
	if (lines->shared)
		dwarf_setalt(lines->dwarf, lines->shared);
	index_units(lines);
	return lines;
}

void lines_free(struct lines *lines)
{
	if (!lines)
		return;
	vec_for_each(unit, &lines->units) {
		vec_free(&unit->rows);
		vec_free(&unit->functions);
	}
	vec_free(&lines->units);
	vec_free(&lines->ranges);
	strings_free(&lines->names);
	dwarf_end(lines->dwarf);
	dwarf_end(lines->shared);
	free(lines);
}

/* Frees @made, which stands in for @text unless it is NULL. */
static const char *keep_name(struct lines *lines, const char *text, char *made)
{
	pthread_mutex_lock(&lines->sharing);
	text = strings_intern(&lines->names, made ?: text);
	pthread_mutex_unlock(&lines->sharing);
	free(made);
	return text;
}

static const char *unit_folder(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
}

static const char *whole_path(struct lines *lines, const char *folder, const char *name)
{
	char *joined = NULL;

	/* Names in the unit's own folder come with it in front, even where it is relative. */
	if (folder && *name != '/' && !(starts_with(name, folder) && name[strlen(folder)] == '/'))
		joined = xasprintf("%s/%s", folder, name);
	return keep_name(lines, name, joined);
}

/* The file is libdw's name for it. */
static struct row read_row(Dwarf_Line *line)
{
	unsigned int discriminator = 0;
	Dwarf_Addr address = 0;
	bool ends = true;
	const char *file = dwarf_linesrc(line, NULL, NULL);
	int number = 0;

	dwarf_lineaddr(line, &address);
	dwarf_lineno(line, &number);
	dwarf_lineendsequence(line, &ends);
	dwarf_linediscriminator(line, &discriminator);
	if (ends || !file || number <= 0)
		return (struct row){ .address = address };
	return (struct row){ address, { file, number, discriminator } };
}

/* Of the rows for one address the last counts, and one that changes nothing is left out. */
static void add_row(struct unit *unit, struct row row)
{
	if (unit->rows.nr && vec_last(&unit->rows)->address == row.address)
		unit->rows.nr--;
	if (!unit->rows.nr ||
	    memcmp(&vec_last(&unit->rows)->source, &row.source, sizeof(row.source)) != 0)
		vec_push(&unit->rows, row);
}

/* Gives the number of rows that libdw now holds for it. */
static size_t load_unit(struct lines *lines, Dwarf *dwarf, struct unit *unit)
{
	struct path {
		const char *key, *whole;
	};
	HASH(struct path) paths = { 0 };
	Dwarf_Lines *table;
	Dwarf_Die die;
	size_t nr;

	if (!dwarf_offdie(dwarf, unit->die, &die) || dwarf_getsrclines(&die, &table, &nr))
		return 0;
	for (size_t i = 0; i < nr; i++)
		add_row(unit, read_row(dwarf_onesrcline(table, i)));
	vec_for_each(row, &unit->rows) {
		struct path *path = hash_get(&paths, row->source.file);

		if (path->key && !path->whole)
			path->whole = whole_path(lines, unit_folder(&die), path->key);
		row->source.file = path->whole;
	}
	hash_free(&paths);
	unit->rows.cap = unit->rows.nr;
	unit->rows.v = xreallocarray(unit->rows.v, unit->rows.cap, sizeof(struct row));
	return nr;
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

bool lines_find(struct lines *lines, u64 address, struct source_line *line)
{
	struct unit *unit = unit_at(lines, address);
	size_t at;

	if (!unit)
		return false;
	if (!unit->loaded) {
		pthread_mutex_lock(&lines->loading);
		if (!unit->loaded)
			load_unit(lines, lines->dwarf, unit);
		unit->loaded = true;
		pthread_mutex_unlock(&lines->loading);
	}
	at = vec_bisect(&unit->rows, row, row->address <= address);
	if (at)
		*line = unit->rows.v[at - 1].source;
	return at && line->line;
}

size_t lines_frames(struct lines *lines, u64 address, bool demangled,
		    struct source_frame frames[MAX_SOURCE_FRAMES])
{
	struct dwarf_frame found[MAX_SOURCE_FRAMES];
	struct unit *unit = unit_at(lines, address);
	struct source_line source = { 0 };
	Dwarf_Die die;
	size_t nr = 0;

	if (!unit || !lines_find(lines, address, &source))
		return 0;
	pthread_mutex_lock(&lines->loading);
	if (dwarf_offdie(lines->dwarf, unit->die, &die)) {
		if (!unit->indexed)
			functions_index(&unit->functions, &die);
		unit->indexed = true;
		nr = functions_frames(&unit->functions, address, found, ARRAY_SIZE(found));
	}
	for (size_t i = 0; i < nr; i++) {
		const struct dwarf_frame *frame = &found[nr - 1 - i];
		const char *name = frame->function;

		if (name)
			name = keep_name(lines, name, demangled ? demangle(name, true) : NULL);
		frames[i] = (struct source_frame){ name, source };
		source = (struct source_line){ .line = frame->call_file ? frame->call_line : 0 };
		if (source.line)
			source.file = whole_path(lines, unit_folder(&die), frame->call_file);
	}
	pthread_mutex_unlock(&lines->loading);
	return nr;
}

struct wanted_unit {
	struct unit *key;
};

struct prefetch {
	struct lines *lines;
	HASH(struct wanted_unit) units;
	struct unit_reader {
		Dwarf *dwarf;
		size_t rows;
	} readers[PARALLEL_MAX_WORKERS];
};

/* All share the sections, which are inflated by now. */
static Dwarf *begin_another(struct lines *lines)
{
	Dwarf *dwarf;

	pthread_mutex_lock(&lines->sharing);
	dwarf = dwarf_begin_elf(lines->elf, DWARF_C_READ, NULL);
	if (dwarf && lines->shared)
		dwarf_setalt(dwarf, lines->shared);
	pthread_mutex_unlock(&lines->sharing);
	return dwarf;
}

static void prefetch_unit(void *context, size_t item, unsigned int worker)
{
	struct prefetch *prefetch = context;
	struct unit_reader *reader = &prefetch->readers[worker];
	struct unit *unit = prefetch->units.v[item].key;
	struct lines *lines = prefetch->lines;

	if (!reader->dwarf)
		reader->dwarf = begin_another(lines);
	reader->rows += load_unit(lines, reader->dwarf, unit);
	unit->loaded = true;
	/* libdw frees its bulky rows only at the end, but a restart passes every unit header. */
	if (reader->rows > MAX(ROWS_PER_READER, ROWS_PER_HEADER * lines->units.nr)) {
		dwarf_end(reader->dwarf);
		*reader = (struct unit_reader){ 0 };
	}
}

void lines_prefetch(struct lines *lines, const u64 *addresses, size_t nr)
{
	struct prefetch prefetch = { .lines = lines };

	pthread_mutex_lock(&lines->loading);
	for (size_t i = 0; i < nr; i++) {
		struct unit *unit = unit_at(lines, addresses[i]);

		if (unit && !unit->loaded)
			hash_get(&prefetch.units, unit);
	}
	parallel_for(prefetch.units.nr, prefetch_unit, &prefetch);
	for (size_t i = 0; i < ARRAY_SIZE(prefetch.readers); i++)
		dwarf_end(prefetch.readers[i].dwarf);
	pthread_mutex_unlock(&lines->loading);
	hash_free(&prefetch.units);
}
