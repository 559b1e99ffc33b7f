/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a file's .eh_frame, or Go's own table, says of the stack frame at each instruction. */
#ifndef BRPERF_SYM_FRAME_TABLE_H
#define BRPERF_SYM_FRAME_TABLE_H

#include "util/sym/binary.h"

/* Registers go by their DWARF numbers. These two stand where a number may. */
#define FRAME_REGISTERS 32
#define FRAME_CFA FRAME_REGISTERS /* the caller's stack pointer */
#define FRAME_ZERO (FRAME_REGISTERS + 1)

/* base + index * scale + offset; or if it @loads, the word at that address plus @addend. */
struct frame_value {
	u8 base, index, scale;
	bool loads;
	s32 offset, addend;
};

struct saved_register {
	struct frame_value value;
	u32 number;
};

enum frame_kind {
	FRAME_UNKNOWN, /* there is no rule, but there may be a frame pointer */
	FRAME_PLAIN,
	FRAME_OUTERMOST,
	FRAME_SIGNAL, /* its return address is where the signal came, and follows no call */
	/* As FRAME_PLAIN while the instruction is running. A caller goes by its frame pointer. */
	FRAME_INNERMOST,
};

/* How to get the caller's registers. Those not listed keep their values. */
struct frame_rule {
	enum frame_kind kind;
	u32 nr_saved;
	struct frame_value cfa, return_address;
	const struct saved_register *saved;
};

/* For one thread at a time. It owns its rules. */
struct frame_table;

/* Each is NULL if there is no such ELF file. The first borrows from @binary. */
struct frame_table *frame_table_of_binary(struct binary *binary);
struct frame_table *frame_table_of_file(const char *path);
struct frame_table *frame_table_of_running_vdso(void);
void frame_table_free(struct frame_table *table);

/* For the instruction that holds the file's byte at @offset; NULL if that is no code. */
const struct frame_rule *frame_table_rule(struct frame_table *table, u64 offset);

#endif
