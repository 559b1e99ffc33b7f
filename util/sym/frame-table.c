// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/frame-table.h"

#include "util/sym/frame-value.h"
#include "util/sym/go-table.h"
#include "util/sym/internal.h"

#define X86_64_RSP 7
#define X86_64_RIP 16
#define I386_EIP 8

struct known_rule {
	u64 key; /* the file offset */
	const struct frame_rule *rule;
};

struct frame_table {
	const struct elf_file *file;
	struct elf_file *own_file;
	Dwarf_CFI *cfi;
	struct go_table *go;
	HASH(struct known_rule) rules;
	struct arena arena;
};

static struct frame_table *table_of(const struct elf_file *file)
{
	struct frame_table *table = xcalloc(1, sizeof(*table));

	table->file = file;
	table->cfi = dwarf_getcfi_elf(file->elf);
	if (file->header.e_machine == EM_X86_64 && elf_section_named(file, ".go.buildinfo"))
		table->go = go_table_new(file);
	return table;
}

static struct frame_table *table_that_owns(struct elf_file *file)
{
	struct frame_table *table = file ? table_of(file) : NULL;

	if (table)
		table->own_file = file;
	return table;
}

struct frame_table *frame_table_of_binary(struct binary *binary)
{
	struct frame_table *table;

	if (!binary_file(binary))
		return NULL;
	/* libelf reads a file's parts when they are first asked for. */
	pthread_mutex_lock(&binary->lock);
	table = table_of(binary->file);
	pthread_mutex_unlock(&binary->lock);
	return table;
}

struct frame_table *frame_table_of_file(const char *path)
{
	struct error err;

	return table_that_owns(elf_file_open(path, &err));
}

struct frame_table *frame_table_of_running_vdso(void)
{
	return table_that_owns(elf_file_of_running_vdso());
}

void frame_table_free(struct frame_table *table)
{
	if (!table)
		return;
	dwarf_cfi_end(table->cfi);
	go_table_free(table->go);
	elf_file_close(table->own_file);
	hash_free(&table->rules);
	arena_free(&table->arena);
	free(table);
}

static struct program_counter program_counter_at(const struct frame_table *table, u64 address)
{
	u16 machine = table->file->header.e_machine;

	return (struct program_counter){ machine == EM_X86_64 ? X86_64_RIP :
					 machine == EM_386    ? I386_EIP :
								UINT32_MAX,
					 address };
}

/* A register that is undefined is left as it is: no rule of the caller can depend on it. */
static void read_saved_registers(struct frame_table *table, Dwarf_Frame *frame,
				 struct program_counter pc, struct frame_rule *rule)
{
	struct saved_register saved[FRAME_REGISTERS];

	for (u32 number = 0; number < MIN(pc.number, FRAME_REGISTERS); number++) {
		struct saved_register *next = &saved[rule->nr_saved];
		Dwarf_Op room[3], *ops;
		size_t nr;

		next->number = number;
		rule->nr_saved += !dwarf_frame_register(frame, (int)number, room, &ops, &nr) &&
				  frame_value_of_location(&next->value, ops, nr, pc);
	}
	if (rule->nr_saved)
		rule->saved = arena_memdup(&table->arena, saved, rule->nr_saved * sizeof(*saved));
}

static enum frame_kind read_frame(struct frame_table *table, Dwarf_Frame *frame,
				  struct program_counter pc, struct frame_rule *rule)
{
	bool is_signal;
	int link = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (link < 0 || link >= FRAME_REGISTERS ||
	    dwarf_frame_register(frame, link, room, &ops, &nr))
		return FRAME_UNKNOWN;
	if (!nr && ops)
		return FRAME_OUTERMOST;
	rule->return_address = (struct frame_value){ .base = link, .index = FRAME_ZERO };
	if ((nr && !frame_value_of_location(&rule->return_address, ops, nr, pc)) ||
	    dwarf_frame_cfa(frame, &ops, &nr) ||
	    !frame_value_of_expression(&rule->cfa, ops, nr, pc))
		return FRAME_UNKNOWN;
	read_saved_registers(table, frame, pc, rule);
	return is_signal ? FRAME_SIGNAL : FRAME_PLAIN;
}

/* How far the return address lies above the stack pointer, where the instruction tells; or -1. */
static s32 depth_by_instruction(const struct elf_file *file, u64 address)
{
	static const struct {
		const char *bytes;
		s32 depth;
	} telling[] = {
		{ "\xff\x25", 0 }, /* jmp *disp(%rip): lld and mold describe no PLT */
		{ "\xf2\xff\x25", 0 }, /* the same, with bnd */
		{ "\xf3\x0f\x1e\xfa", 0 }, /* endbr64 */
		{ "\x55", 0 }, /* push %rbp */
		{ "\x48\x89\xe5", 8 }, /* mov %rsp,%rbp */
		{ "\xc3", 0 }, /* ret */
	};
	struct cursor code = elf_bytes_at_address(file, address);

	for (size_t i = 0; i < ARRAY_SIZE(telling); i++) {
		size_t length = strlen(telling[i].bytes);

		if (length <= code.left && !memcmp(code.at, telling[i].bytes, length))
			return telling[i].depth;
	}
	return -1;
}

/* A frame pointer misses the caller of a function that has no frame, or not yet. */
static void guess_innermost(const struct frame_table *table, u64 address, struct frame_rule *rule)
{
	s32 depth = table->go ? go_table_frame_size(table->go, address) : -1;

	if (depth < 0)
		depth = depth_by_instruction(table->file, address);
	if (depth >= 0 && depth < INT32_MAX - 8)
		*rule = (struct frame_rule){
			.kind = FRAME_INNERMOST,
			.cfa = { X86_64_RSP, FRAME_ZERO, .offset = depth + 8 },
			.return_address = { FRAME_CFA, FRAME_ZERO, .loads = true, .offset = -8 },
		};
}

static const struct frame_rule *make_rule(struct frame_table *table, u64 offset)
{
	const struct elf_segment *segment = elf_segment_at_offset(table->file, offset);
	struct frame_rule *rule;
	Dwarf_Frame *frame;
	u64 address;

	if (!segment || !segment->is_code)
		return NULL;
	rule = arena_alloc(&table->arena, sizeof(*rule));
	address = offset - segment->offset + segment->address;
	if (table->cfi && !dwarf_cfi_addrframe(table->cfi, address, &frame)) {
		rule->kind = read_frame(table, frame, program_counter_at(table, address), rule);
		free(frame);
	} else if (table->file->header.e_machine == EM_X86_64) {
		guess_innermost(table, address, rule);
	}
	return rule;
}

const struct frame_rule *frame_table_rule(struct frame_table *table, u64 offset)
{
	struct known_rule *known = hash_get(&table->rules, offset);

	if (!known->rule)
		known->rule = make_rule(table, offset);
	return known->rule;
}
