// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/anchor/rules.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/sym/eh-frame.h"

#define READER_REACH 64

/* Code names the bounds of its text only to copy or to hash it. */
static const char *const text_bounds[] = {
	"BORINGSSL_bcm_text_start",
	"FIPS_text_start",
	"wolfCrypt_FIPS_first",
	"__hot_start",
};
/* These a linker defines on demand, but mold always. */
static const char *const linker_text_bounds[] = { "etext", "_etext", "__etext",
						  "__executable_start" };

static bool section_has(const struct elf_file *elf, const char *name, const void *text, size_t size)
{
	const struct elf_section *section = elf_section_named(elf, name);
	const u8 *bytes = elf_section_bytes(elf, section);

	return bytes && memmem(bytes, section->header.sh_size, text, size);
}

static bool names(const struct elf_file *elf, const char *symbol)
{
	char text[64] = "";
	size_t size = snprintf(text + 1, sizeof(text) - 1, "%s", symbol) + 2;

	return section_has(elf, ".dynstr", text, size) || section_has(elf, ".strtab", text, size);
}

static bool names_its_text(const struct elf_file *elf)
{
	for (size_t i = 0; i < ARRAY_SIZE(text_bounds); i++) {
		if (names(elf, text_bounds[i]))
			return true;
	}
	if (section_has(elf, ".comment", "mold", strlen("mold")))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(linker_text_bounds); i++) {
		if (names(elf, linker_text_bounds[i]))
			return true;
	}
	return false;
}

static void forbid(struct anchored_file *file)
{
	if (file->elf)
		elf_file_close(file->elf);
	file->elf = NULL;
}

static void open_file(struct anchored_file *file, const struct code_map *map,
		      const struct code_region *region)
{
	int fd = code_map_open_file(map, region);
	char path[64];

	if (fd < 0)
		return;
	/* A visit has descriptors of its own, which /proc/self does not show. */
	snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", fd);
	file->elf = elf_file_open(path, NULL);
	close(fd);
	if (!file->elf || !file->elf->eh_frame_index || names_its_text(file->elf)) {
		forbid(file);
		return;
	}
	/* By the end of a name, as the table may share that between the two. */
	file->moves_heap = !elf_section_named(file->elf, ".dynstr") ||
			   section_has(file->elf, ".dynstr", "brk", sizeof("brk"));
}

const struct anchored_file *anchor_rules_file(struct anchor_rules *rules,
					      const struct code_map *map,
					      const struct code_region *region)
{
	struct anchored_file *file;

	if (!region || !region->relied_on || !region->mapping.inode ||
	    region->mapping.prot != (PROT_READ | PROT_EXEC))
		return NULL;
	file = hash_find(&rules->files, region->object);
	if (!file) {
		file = hash_get(&rules->files, region->object);
		open_file(file, map, region);
	}
	return file->elf ? file : NULL;
}

/* The address in the file's own terms, or 0. */
static u64 file_address(const struct elf_file *elf, const struct code_region *region, u64 address)
{
	u64 offset = address - region->mapping.start + region->mapping.offset;
	const struct elf_segment *segment = elf_segment_at_offset(elf, offset);

	return segment ? segment->address + (offset - segment->offset) : 0;
}

/* An FDE shows that a compiler wrote it, and that it is no blob such as V8's builtins. */
static bool is_fit(const struct elf_file *elf, u64 site, u64 target, bool is_call)
{
	struct cursor after = elf_bytes_at_address(elf, target), function;
	u64 start, size;

	if (!eh_frame_function_at(elf, site, &start, &size) ||
	    !code_ignores_flags(after.at, after.left, target))
		return false;
	function = elf_bytes_at_address(elf, start);
	return (is_call && target - start >= size) ||
	       !code_can_be_copied(function.at, MIN(size, function.left), start);
}

bool anchor_rules_allow(struct anchor_rules *rules, const struct code_map *map, u64 site,
			struct long_branch *branch)
{
	const struct code_region *region = code_map_region(map, site);
	const struct anchored_file *file = anchor_rules_file(rules, map, region);
	u64 address = file ? file_address(file->elf, region, site) : 0;
	struct site_verdict *verdict;
	struct cursor code;

	if (!address || code_map_is_restartable(map, site))
		return false;
	code = elf_bytes_at_address(file->elf, address);
	if (!long_branch_decode(branch, code.at, code.left, site) ||
	    code_map_region(map, branch->target) != region)
		return false;
	verdict = hash_find(&rules->sites, code_map_locate(map, site));
	if (!verdict) {
		verdict = hash_get(&rules->sites, code_map_locate(map, site));
		verdict->is_fit = is_fit(file->elf, address, address + (branch->target - site),
					 branch->is_call);
	}
	return verdict->is_fit;
}

struct reader_search {
	struct anchor_rules *rules;
	const struct code_map *map;
};

/* Constants may share the text's mapping, but have no FDE. */
static bool is_in_function(void *context, u64 address)
{
	const struct reader_search *search = context;
	const struct code_region *region = code_map_region(search->map, address);
	const struct anchored_file *file = anchor_rules_file(search->rules, search->map, region);
	u64 start, size;

	return file && eh_frame_function_at(file->elf, file_address(file->elf, region, address),
					    &start, &size);
}

bool anchor_rules_catch_reader(struct anchor_rules *rules, const struct code_map *map,
			       const struct registers *registers)
{
	struct reader_search search = { rules, map };
	bool points_at_code = false;
	u8 code[2 * READER_REACH];
	u64 address, start = registers->pc - READER_REACH;

	for (size_t reg = 0; reg < ARRAY_SIZE(registers->gpr); reg++)
		points_at_code |= code_map_region(map, registers->gpr[reg]) != NULL;
	if (!points_at_code)
		return false;
	address = code_loads_from(code, code_map_read(map, start, code, sizeof(code)), start,
				  registers, is_in_function, &search);
	if (address)
		forbid(hash_find(&rules->files, code_map_region(map, address)->object));
	return address;
}

void anchor_rules_free(struct anchor_rules *rules)
{
	vec_for_each(file, &rules->files)
		forbid(file);
	hash_free(&rules->files);
	hash_free(&rules->sites);
}
