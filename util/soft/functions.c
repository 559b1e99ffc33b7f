// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/functions.h"

#include <elf.h>

#define MOST_SEGMENTS 32
#define MOST_FUNCTIONS (1u << 20)
#define LONGEST_FUNCTION (128u * 1024)

/* The start of .eh_frame_hdr, in the encodings that every linker uses. */
struct frame_header {
	u8 version, pointer_encoding, count_encoding, table_encoding;
	s32 frames;
	u32 count;
};

#define DW_EH_PE_udata4 0x03
#define DW_EH_PE_datarel_sdata4 0x3b

struct frame_entry {
	s32 function, description;
};

static u64 find_frame_header(const struct space *space, u64 image)
{
	Elf64_Phdr segments[MOST_SEGMENTS];
	u64 bias = 0, header = 0;
	Elf64_Ehdr elf;
	size_t nr;

	if (!image || space_read(space, image, &elf, sizeof(elf)) != sizeof(elf) ||
	    memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0)
		return 0;
	nr = MIN(elf.e_phnum, MOST_SEGMENTS);
	nr = space_read(space, image + elf.e_phoff, segments, nr * sizeof(*segments)) /
	     sizeof(*segments);
	for (size_t i = 0; i < nr; i++) {
		if (segments[i].p_type == PT_LOAD && !segments[i].p_offset)
			bias = image - segments[i].p_vaddr;
		if (segments[i].p_type == PT_GNU_EH_FRAME)
			header = segments[i].p_vaddr;
	}
	return header ? bias + header : 0;
}

static void read_functions(const struct space *space, const struct region *region, u64_vec *starts)
{
	u64 at = find_frame_header(space, region->image);
	struct frame_header header;
	struct frame_entry *table;
	size_t nr;

	if (!at || space_read(space, at, &header, sizeof(header)) != sizeof(header) ||
	    header.count_encoding != DW_EH_PE_udata4 ||
	    header.table_encoding != DW_EH_PE_datarel_sdata4 || header.count > MOST_FUNCTIONS)
		return;
	table = xcalloc(header.count, sizeof(*table));
	nr = space_read(space, at + sizeof(header), table, header.count * sizeof(*table)) /
	     sizeof(*table);
	for (size_t i = 0; i < nr; i++) {
		u64 start = at + table[i].function;

		if (start >= region->start && start < region->end)
			vec_push(starts, start);
	}
	free(table);
}

struct span function_around(const struct space *space, const struct region *region, u64_vec *starts,
			    u64 address)
{
	struct span function;
	size_t next;

	if (!starts->nr) {
		read_functions(space, region, starts);
		vec_push(starts, region->end);
	}
	next = vec_bisect(starts, start, *start <= address);
	if (!next || next == starts->nr)
		return (struct span){ address, address };
	function = (struct span){ starts->v[next - 1], starts->v[next] };
	if (function.end <= address || function.end - function.start > LONGEST_FUNCTION)
		return (struct span){ address, address };
	return function;
}
