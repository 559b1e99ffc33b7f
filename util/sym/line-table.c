// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libdw sorts the rows of all sequences into one list. That mixes those of code that the linker
 * discarded, which start at 0, with those of live code. It also drops the checksums of the files.
 */
#include "util/sym/line-table.h"

#include <dwarf.h>

struct line_header {
	const struct line_sections *sections;
	bool is_64_bit;
	u16 version;
	u8 instruction_size, line_range, opcode_base;
	s8 line_base;
	const u8 *nr_operands; /* of each standard opcode, from 1 on */
	string_vec folders;
};

static u64 read_offset(const struct line_header *header, struct cursor *in)
{
	return header->is_64_bit ? cursor_u64(in) : cursor_u32(in);
}

static const char *string_at(struct cursor strings, u64 offset)
{
	struct cursor in = cursor_from(strings, offset);
	const char *text = cursor_string(&in);

	return in.overrun ? NULL : text;
}

struct field {
	const char *text;
	const u8 *data16;
	u64 number;
};

static struct field read_field(const struct line_header *header, struct cursor *in, u64 form)
{
	switch (form) {
	case DW_FORM_string:
		return (struct field){ .text = cursor_string(in) };
	case DW_FORM_strp:
		return (struct field){ .text = string_at(header->sections->str,
							 read_offset(header, in)) };
	case DW_FORM_line_strp:
		return (struct field){ .text = string_at(header->sections->line_str,
							 read_offset(header, in)) };
	case DW_FORM_udata:
		return (struct field){ .number = cursor_uleb128(in) };
	case DW_FORM_data1:
		return (struct field){ .number = cursor_u8(in) };
	case DW_FORM_data2:
		return (struct field){ .number = cursor_u16(in) };
	case DW_FORM_data4:
		return (struct field){ .number = cursor_u32(in) };
	case DW_FORM_data8:
		return (struct field){ .number = cursor_u64(in) };
	case DW_FORM_data16:
		return (struct field){ .data16 = cursor_take(in, SOURCE_MD5_SIZE) };
	default:
		cursor_take(in, form == DW_FORM_block ? cursor_uleb128(in) : UINT64_MAX);
		return (struct field){ 0 };
	}
}

static const char *folder_at(const struct line_header *header, u64 index)
{
	return index < header->folders.nr ? header->folders.v[index] : NULL;
}

/* DWARF 5 describes the fields of the entries before it lists them, folders and files alike. */
static void read_described_entries(const struct line_header *header, struct cursor *in,
				   struct line_table *table)
{
	u8 nr_fields = cursor_u8(in);
	const struct cursor description = *in;

	for (int i = 0; i < 2 * nr_fields; i++)
		cursor_uleb128(in);
	for (u64 left = cursor_uleb128(in); left && nr_fields && !in->overrun; left--) {
		struct line_file *file = vec_add(&table->files);
		struct cursor fields = description;

		for (int i = 0; i < nr_fields; i++) {
			u64 content = cursor_uleb128(&fields);
			struct field field = read_field(header, in, cursor_uleb128(&fields));

			if (content == DW_LNCT_path)
				file->name = field.text;
			else if (content == DW_LNCT_directory_index)
				file->folder = folder_at(header, field.number);
			else if (content == DW_LNCT_MD5)
				file->md5 = field.data16;
		}
	}
}

static void read_files(struct line_header *header, struct cursor *in, struct line_table *table)
{
	const char *name;

	if (header->version >= 5) {
		read_described_entries(header, in, table);
		vec_for_each(folder, &table->files)
			vec_push(&header->folders, folder->name);
		table->files.nr = 0;
		read_described_entries(header, in, table);
		return;
	}
	/* Both lists count from 1. */
	vec_push(&header->folders, NULL);
	vec_add(&table->files);
	while (*(name = cursor_string(in)))
		vec_push(&header->folders, name);
	while (*(name = cursor_string(in))) {
		vec_push(&table->files,
			 { .folder = folder_at(header, cursor_uleb128(in)), .name = name });
		cursor_uleb128(in); /* its time */
		cursor_uleb128(in); /* its size */
	}
}

/* Gives the program that follows the header, or nothing if the header is not sound. */
static struct cursor read_header(struct line_header *header, u64 offset, struct line_table *table)
{
	struct cursor section = cursor_from(header->sections->line, offset), program, in;
	u64 size = cursor_u32(&section);

	header->is_64_bit = size == UINT32_MAX;
	program = cursor_split(&section, header->is_64_bit ? cursor_u64(&section) : size);
	header->version = cursor_u16(&program);
	if (header->version >= 5)
		cursor_take(&program, 2); /* the sizes of an address and a segment */
	in = cursor_split(&program, read_offset(header, &program));
	header->instruction_size = cursor_u8(&in);
	cursor_take(&in, header->version >= 4 ? 2 : 1); /* VLIW operations; default_is_stmt */
	header->line_base = (s8)cursor_u8(&in);
	header->line_range = cursor_u8(&in);
	header->opcode_base = cursor_u8(&in);
	header->nr_operands = cursor_take(&in, (u8)(header->opcode_base - 1));
	if (in.overrun || header->version < 2 || header->version > 5 || !header->line_range ||
	    !header->opcode_base)
		return (struct cursor){ 0 };
	read_files(header, &in, table);
	return program;
}

/* Rows that rise in address, and end with a gap. */
struct line_sequence {
	u64 start, end;
	size_t first, nr;
};

struct line_machine {
	const struct line_header *header;
	struct line_table *table;
	struct line_row row;
	size_t first; /* of the sequence under way */
	VEC(struct line_sequence) sequences;
};

static const struct line_row first_row = { .file = 1, .line = 1 };

/* Of the rows for one address the last counts, and one that changes nothing is left out. */
static void add_row(struct line_machine *machine, struct line_row row)
{
	struct line_table *table = machine->table;
	const struct line_row *last;

	machine->row.discriminator = 0;
	if (!row.line || row.file >= table->files.nr || !table->files.v[row.file].name)
		row = (struct line_row){ .address = row.address };
	while (table->rows.nr > machine->first && vec_last(&table->rows)->address >= row.address)
		table->rows.nr--;
	last = table->rows.nr > machine->first ? vec_last(&table->rows) : NULL;
	if (!last || last->line != row.line || last->file != row.file ||
	    last->discriminator != row.discriminator)
		vec_push(&table->rows, row);
}

static void end_sequence(struct line_machine *machine)
{
	struct line_table *table = machine->table;
	u64 start, end = machine->row.address;

	add_row(machine, (struct line_row){ .address = end });
	start = table->rows.v[machine->first].address;
	if (start < end && elf_may_be_code(machine->header->sections->file, start))
		vec_push(&machine->sequences,
			 { start, end, machine->first, table->rows.nr - machine->first });
	else
		table->rows.nr = machine->first;
	machine->first = table->rows.nr;
	machine->row = first_row;
}

static void run_extended(struct line_machine *machine, struct cursor in)
{
	switch (cursor_u8(&in)) {
	case DW_LNE_end_sequence:
		end_sequence(machine);
		break;
	case DW_LNE_set_address:
		machine->row.address = in.left == sizeof(u32) ? cursor_u32(&in) : cursor_u64(&in);
		break;
	case DW_LNE_set_discriminator:
		machine->row.discriminator = cursor_uleb128(&in);
		break;
	}
}

static void run_standard(struct line_machine *machine, u8 opcode, struct cursor *in)
{
	const struct line_header *header = machine->header;
	struct line_row *row = &machine->row;

	switch (opcode) {
	case DW_LNS_copy:
		add_row(machine, *row);
		break;
	case DW_LNS_advance_pc:
		row->address += cursor_uleb128(in) * header->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += (u32)cursor_sleb128(in);
		break;
	case DW_LNS_set_file:
		row->file = cursor_uleb128(in);
		break;
	case DW_LNS_const_add_pc:
		row->address += (u64)((UINT8_MAX - header->opcode_base) / header->line_range) *
				header->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor_u16(in);
		break;
	default:
		for (int i = 0; i < header->nr_operands[opcode - 1]; i++)
			cursor_uleb128(in);
	}
}

static void run_program(struct line_machine *machine, struct cursor program)
{
	const struct line_header *header = machine->header;

	while (program.left) {
		u8 opcode = cursor_u8(&program), special = opcode - header->opcode_base;

		if (opcode >= header->opcode_base) {
			machine->row.address += (u64)(special / header->line_range) *
						header->instruction_size;
			machine->row.line += header->line_base + special % header->line_range;
			add_row(machine, machine->row);
		} else if (opcode) {
			run_standard(machine, opcode, &program);
		} else {
			run_extended(machine, cursor_split(&program, cursor_uleb128(&program)));
		}
	}
}

static int compare_sequences(const void *left, const void *right)
{
	const struct line_sequence *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->first, b->first);
}

/* Sequences overlap where the linker folded equal functions. It keeps the first, and so do we. */
static void join_sequences(struct line_machine *machine)
{
	struct line_table *table = machine->table;
	struct line_row *rows = xcalloc(machine->first + 1, sizeof(*rows));
	size_t nr = 0;
	u64 end = 0;

	vec_sort(&machine->sequences, compare_sequences);
	vec_for_each(sequence, &machine->sequences) {
		if (sequence->start < end)
			continue;
		memcpy(rows + nr, table->rows.v + sequence->first, sequence->nr * sizeof(*rows));
		nr += sequence->nr;
		end = sequence->end;
	}
	free(table->rows.v);
	table->rows.v = rows;
	table->rows.nr = table->rows.cap = nr;
}

void line_table_read(struct line_table *table, const struct line_sections *sections, u64 offset)
{
	struct line_header header = { .sections = sections };
	struct line_machine machine = { .header = &header, .table = table, .row = first_row };

	run_program(&machine, read_header(&header, offset, table));
	join_sequences(&machine);
	vec_free(&machine.sequences);
	vec_free(&header.folders);
}

void line_table_free(struct line_table *table)
{
	vec_free(&table->files);
	vec_free(&table->rows);
}
