// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/elf-file.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/sym/elf-inflate.h"

#define MAX_SEGMENTS 1024 /* they are searched one by one */

static void set_libelf_version(void)
{
	elf_version(EV_CURRENT);
}

static void start_libelf(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, set_libelf_version);
}

static const u8 *bytes_at(const struct elf_file *file, u64 offset, u64 size)
{
	return offset <= file->size && size <= file->size - offset ? file->image + offset : NULL;
}

static bool elf_file_is_swapped(const struct elf_file *file)
{
	return (file->header.e_ident[EI_DATA] == ELFDATA2MSB) !=
	       (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

struct cursor elf_cursor(const struct elf_file *file, const void *data, size_t size)
{
	return cursor_of(data, data ? size : 0, elf_file_is_swapped(file));
}

u64 elf_read_word(const struct elf_file *file, struct cursor *in)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS32 ? cursor_u32(in) : cursor_u64(in);
}

bool elf_notes_build_id(const void *notes, size_t size, bool swap, struct build_id *id)
{
	struct cursor cursor = cursor_of(notes, size, swap);

	while (cursor.left) {
		u64 name_size = cursor_u32(&cursor);
		u64 content_size = cursor_u32(&cursor);
		u32 type = cursor_u32(&cursor);
		const char *name = cursor_take(&cursor, ALIGN_UP(name_size, 4));
		const u8 *content = cursor_take(&cursor, content_size);

		if (cursor.overrun)
			break;
		if (type == NT_GNU_BUILD_ID && name_size == 4 && !memcmp(name, "GNU", 4) &&
		    content_size) {
			*id = build_id_of(content, content_size);
			return true;
		}
		cursor_take(&cursor, -content_size % 4);
	}
	return false;
}

static void look_for_build_id(struct elf_file *file, u64 offset, u64 size)
{
	const u8 *notes = bytes_at(file, offset, size);

	if (notes && !file->build_id.size)
		elf_notes_build_id(notes, size, elf_file_is_swapped(file), &file->build_id);
}

static void add_segment(struct elf_file *file, struct elf_segment segment)
{
	if (segment.offset >= file->size || file->segments.nr == MAX_SEGMENTS)
		return;
	segment.size = MIN(segment.size, file->size - segment.offset);
	vec_push(&file->segments, segment);
}

static void add_code(struct elf_file *file, u64 start, u64 size)
{
	file->code_start = file->code_end ? MIN(file->code_start, start) : start;
	file->code_end = MAX(file->code_end, start + size);
}

static void read_sections(struct elf_file *file)
{
	size_t names = 0;

	elf_getshdrstrndx(file->elf, &names);
	vec_push(&file->sections, (struct elf_section){ .name = "" });
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));) {
		struct elf_section *section = vec_add(&file->sections);
		GElf_Shdr *header = &section->header;

		section->scn = scn;
		gelf_getshdr(scn, header);
		section->name = elf_strptr(file->elf, names, header->sh_name) ?: "";
		if (header->sh_type == SHT_NOTE)
			look_for_build_id(file, header->sh_offset, header->sh_size);
		if (header->sh_flags & SHF_EXECINSTR && header->sh_type != SHT_NOBITS)
			file->has_code = true;
		if (header->sh_flags & SHF_EXECINSTR && header->sh_flags & SHF_ALLOC)
			add_code(file, header->sh_addr, header->sh_size);
	}
	file->has_code |= file->sections.nr == 1;
}

static void read_segments(struct elf_file *file)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
		if (header.p_type == PT_NOTE)
			look_for_build_id(file, header.p_offset, header.p_filesz);
		if (header.p_type == PT_GNU_EH_FRAME)
			file->eh_frame_index = header.p_vaddr;
		if (header.p_type == PT_LOAD && header.p_flags & PF_X && file->sections.nr == 1)
			add_code(file, header.p_vaddr, header.p_filesz);
		if (header.p_type == PT_LOAD)
			add_segment(file,
				    (struct elf_segment){ header.p_vaddr, header.p_offset,
							  header.p_filesz, header.p_flags & PF_X });
	}
}

/* The kernel puts a module's code first, in the order of its sections, and drops .init. */
static void lay_out_module(struct elf_file *file)
{
	u64 next = 0;

	vec_for_each(section, &file->sections) {
		GElf_Shdr *header = &section->header;

		if (!(header->sh_flags & SHF_EXECINSTR) || starts_with(section->name, ".init")) {
			header->sh_flags &= ~(u64)SHF_ALLOC;
			continue;
		}
		header->sh_addr = ALIGN_UP(next, MAX(header->sh_addralign, 1));
		next = header->sh_addr + header->sh_size;
		add_segment(file, (struct elf_segment){ header->sh_addr, header->sh_offset,
							header->sh_size, true });
	}
}

static struct elf_file *elf_file_new(const char *path, Elf *elf, void *copy)
{
	struct elf_file *file = xcalloc(1, sizeof(*file));

	*file = (struct elf_file){ .path = xstrdup(path), .elf = elf, .copy = copy };
	if (elf_kind(elf) == ELF_K_ELF && gelf_getehdr(elf, &file->header))
		file->image = (const u8 *)elf_rawfile(elf, &file->size);
	if (!file->image) {
		elf_file_close(file);
		return NULL;
	}
	read_sections(file);
	if (file->header.e_type == ET_REL)
		lay_out_module(file);
	else
		read_segments(file);
	return file;
}

struct elf_file *elf_file_open(const char *path, struct error *err)
{
	int fd = file_open_regular(path, err);
	struct elf_file *file = NULL;
	struct stat status;

	if (fd < 0)
		return NULL;
	start_libelf();
	/* Files of procfs claim to be empty, and reading some of them blocks. */
	if (!fstat(fd, &status) && status.st_size >= EI_NIDENT)
		file = elf_file_new(path, elf_begin(fd, ELF_C_READ_MMAP, NULL), NULL);
	if (file) {
		file->modified = file_time_ns(&status);
		elf_cntl(file->elf, ELF_C_FDDONE);
	} else {
		error_format(err, "%s is not an ELF file", path);
	}
	close(fd);
	return file;
}

struct elf_file *elf_file_from_memory(const char *name, void *image, size_t size)
{
	start_libelf();
	return elf_file_new(name, elf_memory(image, size), image);
}

struct elf_file *elf_file_of_running_vdso(void)
{
#if UINTPTR_MAX > UINT32_MAX
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
#else
	const Elf32_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
#endif
	size_t size;

	if (!header)
		return NULL;
	/* The section headers come last. */
	size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return elf_file_from_memory("[vdso]", xmemdup(header, size), size);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	vec_for_each(section, &file->sections)
		free(section->inflated);
	vec_free(&file->sections);
	vec_free(&file->segments);
	free(file->copy);
	free(file->path);
	free(file);
}

const struct elf_section *elf_section_named(const struct elf_file *file, const char *name)
{
	vec_for_each(section, &file->sections)
		if (section->header.sh_type != SHT_NOBITS && !strcmp(section->name, name))
			return section;
	return NULL;
}

const struct elf_section *elf_section_of_type(const struct elf_file *file, u32 type)
{
	vec_for_each(section, &file->sections)
		if (section->header.sh_type == type)
			return section;
	return NULL;
}

const u8 *elf_section_bytes(const struct elf_file *file, const struct elf_section *section)
{
	if (!section || section->header.sh_type == SHT_NOBITS)
		return NULL;
	return bytes_at(file, section->header.sh_offset, section->header.sh_size);
}

struct cursor elf_section_inflated(const struct elf_file *file, const struct elf_section *section)
{
	struct elf_section *kept = section ? &file->sections.v[section - file->sections.v] : NULL;
	const u8 *bytes = elf_section_bytes(file, section);

	if (!bytes)
		return elf_cursor(file, NULL, 0);
	if (!elf_section_is_compressed(section))
		return elf_cursor(file, bytes, section->header.sh_size);
	if (!kept->inflated)
		kept->inflated = elf_inflate(file, section, &kept->inflated_size);
	return elf_cursor(file, kept->inflated, kept->inflated_size);
}

struct cursor elf_debug_section(const struct elf_file *file, const char *name)
{
	char *old_name = xasprintf(".z%s", name + 1);
	const struct elf_section *section = elf_section_named(file, name) ?:
						    elf_section_named(file, old_name);

	free(old_name);
	return elf_section_inflated(file, section);
}

const struct elf_segment *elf_segment_at_address(const struct elf_file *file, u64 address)
{
	vec_for_each(segment, &file->segments)
		if (address - segment->address < segment->size)
			return segment;
	return NULL;
}

struct cursor elf_bytes_at_address(const struct elf_file *file, u64 address)
{
	const struct elf_segment *segment = elf_segment_at_address(file, address);

	if (!segment)
		return elf_cursor(file, NULL, 0);
	return cursor_from(elf_cursor(file, file->image + segment->offset, segment->size),
			   address - segment->address);
}

/* Where segments share bytes of the file, the executable one is meant. */
const struct elf_segment *elf_segment_at_offset(const struct elf_file *file, u64 offset)
{
	const struct elf_segment *found = NULL;

	vec_for_each(segment, &file->segments)
		if (offset - segment->offset < segment->size && (!found || segment->is_code))
			found = segment;
	return found;
}
