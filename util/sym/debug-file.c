// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the symbols and DWARF that were split off from a binary. */
#include <elfutils/libdwelf.h>

#include "util/base/cursor.h"
#include "util/base/text.h"
#include "util/sym/cache.h"
#include "util/sym/internal.h"
#include "util/sym/lines.h"

#define DEBUG_ROOT "/usr/lib/debug"

struct candidates {
	string_vec paths;
	struct arena arena;
};

#define add_candidate(candidates, ...) \
	vec_push(&(candidates)->paths, arena_printf(&(candidates)->arena, __VA_ARGS__))

static void candidates_free(struct candidates *candidates)
{
	vec_free(&candidates->paths);
	arena_free(&candidates->arena);
}

/* The CRC-32 of zlib, which is what a debug link holds. */
static u32 checksum(const u8 *data, size_t size)
{
	u32 table[256], sum = UINT32_MAX;

	for (u32 i = 0; i < ARRAY_SIZE(table); i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
	}
	for (size_t i = 0; i < size; i++)
		sum = sum >> 8 ^ table[(u8)sum ^ data[i]];
	return ~sum;
}

static void add_by_build_id(struct candidates *candidates, const struct binaries *binaries,
			    const struct build_id *id)
{
	const char *symfs = binaries->search.symfs;
	char *cached = build_id_cache_path(id, "debug");
	char text[BUILD_ID_TEXT_SIZE];

	vec_for_each(supplied, &binaries->supplied)
		if (build_id_equal(&supplied->build_id, id))
			vec_push(&candidates->paths, supplied->path);
	if (!cached && !id->size)
		return;
	build_id_text(id, text);
	if (*symfs)
		add_candidate(candidates, "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", symfs, text,
			      text + 2);
	add_candidate(candidates, DEBUG_ROOT "/.build-id/%.2s/%s.debug", text, text + 2);
	if (cached)
		add_candidate(candidates, "%s", cached);
	free(cached);
}

static const char *folder_of(struct candidates *candidates, const char *path)
{
	return arena_strndup(&candidates->arena, path, path_basename(path) - path);
}

static void add_by_link(struct candidates *candidates, const struct binary *binary,
			const char *link)
{
	const char *symfs = binary->owner->search.symfs;
	const char *found = folder_of(candidates, binary->file->path);
	const char *recorded = folder_of(candidates, binary->ref.path);

	add_candidate(candidates, "%s%s", found, link);
	add_candidate(candidates, "%s.debug/%s", found, link);
	add_candidate(candidates, "%s%s%s", symfs, recorded, link);
	add_candidate(candidates, "%s%s.debug/%s", symfs, recorded, link);
	add_candidate(candidates, "%s" DEBUG_ROOT "%s%s", symfs, recorded, link);
}

static int usefulness(const struct elf_file *file)
{
	return file ? 2 * elf_file_has_lines(file) + !!elf_section_of_type(file, SHT_SYMTAB) : 0;
}

struct elf_file *find_debug_file(const struct binary *binary)
{
	const struct elf_file *file = binary->file;
	const char *symfs = binary->owner->search.symfs;
	struct candidates candidates = { 0 };
	struct elf_file *best = NULL;
	GElf_Word sum = 0;
	const char *link = dwelf_elf_gnu_debuglink(file->elf, &sum);

	add_by_build_id(&candidates, binary->owner, &file->build_id);
	if (link)
		add_by_link(&candidates, binary, link);
	add_candidate(&candidates, "%s" DEBUG_ROOT "%s.debug", symfs, binary->ref.path);
	add_candidate(&candidates, "%s" DEBUG_ROOT "%s", symfs, binary->ref.path);
	if (file->build_id.size) {
		/* The binary may have been stripped since it was recorded. */
		char *cached = build_id_cache_path(&file->build_id, "elf");

		add_candidate(&candidates, "%s", cached ?: "");
		free(cached);
	}
	vec_for_each(path, &candidates.paths) {
		struct elf_file *debug = elf_file_open(*path, NULL);

		if (debug && usefulness(debug) > usefulness(best ?: file) &&
		    (file->build_id.size ? build_id_equal(&file->build_id, &debug->build_id) :
					   link && checksum(debug->image, debug->size) == sum)) {
			elf_file_close(best);
			best = debug;
		} else {
			elf_file_close(debug);
		}
	}
	candidates_free(&candidates);
	return best;
}

struct elf_file *download_debug_file(const struct binary *binary, const struct build_id *id)
{
	const struct debuginfod_query query = { DEBUGINFOD_DEBUGINFO, *id, binary->ref.name };
	char *path = debuginfod_fetch(binary->owner, &query);
	struct elf_file *file = path ? elf_file_open(path, NULL) : NULL;

	free(path);
	if (file && build_id_equal(&file->build_id, id))
		return file;
	elf_file_close(file);
	return NULL;
}

struct elf_file *find_shared_debug_file(const struct binary *binary, const struct elf_file *user)
{
	const struct elf_section *section = elf_section_named(user, ".gnu_debugaltlink");
	const u8 *bytes = elf_section_bytes(user, section);
	struct cursor link = cursor_of(bytes, bytes ? section->header.sh_size : 0, false);
	const char *name = cursor_string(&link);
	struct build_id id = build_id_of(link.at, link.left);
	struct candidates candidates = { 0 };
	struct elf_file *shared = NULL;

	if (!id.size)
		return NULL;
	add_candidate(&candidates, "%s%s",
		      *name == '/' ? binary->owner->search.symfs :
				     folder_of(&candidates, user->path),
		      name);
	add_by_build_id(&candidates, binary->owner, &id);
	vec_for_each(path, &candidates.paths) {
		shared = elf_file_open(*path, NULL);
		if (shared && build_id_equal(&shared->build_id, &id))
			break;
		elf_file_close(shared);
		shared = NULL;
	}
	candidates_free(&candidates);
	return shared ?: download_debug_file(binary, &id);
}
