// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/build-id.h"

#include <endian.h>
#include <lzma.h>
#include <stdio.h>

#include "util/base/file.h"
#include "util/sym/elf-file.h"

#define MAX_NOTES_SIZE 65536

struct build_id build_id_of(const u8 *bytes, size_t size)
{
	struct build_id id = { .size = MIN(size, BUILD_ID_MAX) };

	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	for (size_t i = 0; i < BUILD_ID_MAX; i++)
		if ((i < a->size ? a->bytes[i] : 0) != (i < b->size ? b->bytes[i] : 0))
			return false;
	return a->size && b->size;
}

const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	text[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}

static bool take_build_id(struct elf_file *file, struct build_id *id)
{
	*id = file ? file->build_id : (struct build_id){ 0 };
	elf_file_close(file);
	return id->size;
}

bool build_id_of_file(const char *path, struct build_id *id)
{
	return take_build_id(elf_file_open(path, NULL), id);
}

static u64 checksum(const u8 *bytes, size_t size)
{
	return htole64(size ? lzma_crc64(bytes, size, 0) : 0);
}

struct build_id elf_content_id(const struct elf_file *file)
{
	const struct elf_section *section = elf_section_named(file, ".note.go.buildid");
	const u8 *note = elf_section_bytes(file, section);
	struct cursor code = elf_bytes_at_address(file, file->code_start);
	u64 sums[2];

	/* The id is hashes between slashes, unless it was set by hand, as Bazel does. */
	if (note && memchr(note, '/', section->header.sh_size)) {
		sums[0] = sums[1] = checksum(note, section->header.sh_size);
	} else {
		sums[0] = checksum(code.at, MIN(code.left, file->code_end - file->code_start));
		sums[1] = checksum(file->image, file->size);
	}
	return build_id_of((const u8 *)sums, sizeof(sums));
}

bool content_id_of_file(const char *path, struct build_id *id)
{
	struct elf_file *file = elf_file_open(path, NULL);

	*id = file ? elf_content_id(file) : (struct build_id){ 0 };
	elf_file_close(file);
	return id->size;
}

bool build_id_of_running_vdso(struct build_id *id)
{
	return take_build_id(elf_file_of_running_vdso(), id);
}

static bool build_id_of_notes_file(const char *path, struct build_id *id)
{
	size_t size;
	char *notes = file_read(path, MAX_NOTES_SIZE, &size, NULL);

	*id = (struct build_id){ 0 };
	if (notes)
		elf_notes_build_id(notes, size, false, id);
	free(notes);
	return id->size;
}

bool build_id_of_running_kernel(struct build_id *id)
{
	return build_id_of_notes_file("/sys/kernel/notes", id);
}

bool build_id_of_running_module(const char *name, struct build_id *id)
{
	char *path = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", name);
	bool found = build_id_of_notes_file(path, id);

	free(path);
	return found;
}
