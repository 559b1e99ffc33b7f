// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bench/program.h"

#include "util/insn/operands.h"

#define STACK_POINTER 4
#define NO_REGISTER (-1)

struct emitter {
	u8 *at;
	u64 address;
};

static void emit(struct emitter *emitter, const void *bytes, size_t size)
{
	memcpy(emitter->at, bytes, size);
	emitter->at += size;
	emitter->address += size;
}

#define EMIT(emitter, ...) emit(emitter, (u8[]){ __VA_ARGS__ }, sizeof((u8[]){ __VA_ARGS__ }))
#define BYTES_OF(x) (u8)(x), (u8)((x) >> 8), (u8)((x) >> 16), (u8)((x) >> 24)
/* The ModRM and SIB bytes and the displacement for a register and an absolute address. */
#define ABSOLUTE(reg, address) ((reg)&7) << 3 | 4, 0x25, BYTES_OF(address)
#define LFENCE 0x0f, 0xae, 0xe8
#define MFENCE 0x0f, 0xae, 0xf0
#define RDTSC 0x0f, 0x31

/* One that the snippet leaves alone. Failing that, the count is kept in memory. */
static int counter_register(const struct snippet *body)
{
	u16 used = operands_survey(snippet_bytes(body), body->code.len).used | BIT(STACK_POINTER);

	for (int reg = 15; reg >= 0; reg--)
		if (!(used & BIT(reg)))
			return reg;
	return NO_REGISTER;
}

/* Keeps the registers and flags that the setup left. */
static void emit_start_stamp(struct emitter *emitter)
{
	EMIT(emitter, 0x48, 0x89, ABSOLUTE(0, CONTROL_RAX)); /* mov %rax, ... */
	EMIT(emitter, 0x48, 0x89, ABSOLUTE(2, CONTROL_RDX));
	EMIT(emitter, MFENCE, LFENCE, RDTSC);
	EMIT(emitter, 0x89, ABSOLUTE(0, CONTROL_START)); /* mov %eax, ... */
	EMIT(emitter, 0x89, ABSOLUTE(2, CONTROL_START + 4));
	EMIT(emitter, 0x48, 0x8b, ABSOLUTE(0, CONTROL_RAX)); /* mov ..., %rax */
	EMIT(emitter, 0x48, 0x8b, ABSOLUTE(2, CONTROL_RDX));
}

static void emit_copy(struct emitter *emitter, const struct snippet *snippet)
{
	struct emitter start = *emitter;

	emit(emitter, snippet_bytes(snippet), snippet->code.len);
	vec_for_each(fixup, &snippet->fixups) {
		u32 displacement = fixup->value - (start.address + fixup->displacement);

		memcpy(start.at + fixup->displacement, &displacement, sizeof(displacement));
	}
}

/* Gives the address of the branch. */
static u64 emit_back_edge(struct emitter *emitter, int counter, u64 head)
{
	u64 branch;

	if (counter == NO_REGISTER)
		EMIT(emitter, 0x48, 0xff, ABSOLUTE(1, CONTROL_LOOPS)); /* decq */
	else
		EMIT(emitter, 0x48 | counter >> 3, 0xff, 0xc8 | (counter & 7));
	branch = emitter->address;
	EMIT(emitter, 0x0f, 0x85, BYTES_OF(head - (branch + 6))); /* jnz */
	return branch;
}

u64 program_write(const struct program *program, u8 *code, enum code_slot slot)
{
	struct emitter entry = { code + (size_t)slot * SLOT_SIZE, slot_address(slot) };
	struct emitter body = { entry.at + PROGRAM_BODY, entry.address + PROGRAM_BODY };
	int counter = program->loops ? counter_register(program->body) : NO_REGISTER;
	u64 head = body.address, back_edge = 0;

	if (program->setup)
		emit_copy(&entry, program->setup);
	emit_start_stamp(&entry);
	if (counter != NO_REGISTER)
		EMIT(&entry, 0x48 | counter >> 3 << 2, 0x8b, ABSOLUTE(counter, CONTROL_LOOPS));
	EMIT(&entry, LFENCE);
	EMIT(&entry, 0xe9, BYTES_OF(head - (entry.address + 5))); /* jmp */

	for (u32 i = 0; i < program->copies; i++)
		emit_copy(&body, program->body);
	if (program->loops)
		back_edge = emit_back_edge(&body, counter, head);
	EMIT(&body, LFENCE, RDTSC, 0xff, ABSOLUTE(4, CONTROL_LEAVE)); /* jmp *... */
	return back_edge;
}
