// SPDX-License-Identifier: GPL-2.0-or-later
/* The scanner against Zydis, a full decoder: over every opcode, and over random bytes. */
#include "tests/unit/unit.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "util/base/alloc.h"
#include "util/base/random.h"
#include "util/insn/x86-access.h"
#include "util/insn/x86-relocate.h"

#define PC 0x7f0000001000
#define RANDOM_TRIES 300000

struct decoded {
	ZydisDecodedInstruction in;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

#define for_each_operand(operand, decoded)                             \
	for (const ZydisDecodedOperand *operand = (decoded)->operands; \
	     operand < (decoded)->operands + (decoded)->in.operand_count; operand++)

static const u8 *current;

static void expect(bool holds, const char *what)
{
	if (!holds)
		fail_msg("%s: %02x %02x %02x %02x %02x %02x %02x", what, current[0], current[1],
			 current[2], current[3], current[4], current[5], current[6]);
}

static bool decode(struct decoded *decoded, const u8 *bytes)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
	/* The Xeon Phi's own encodings are no other CPU's. */
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, X86_LONGEST_INSN, &decoded->in,
						   decoded->operands)) &&
	       decoded->in.encoding != ZYDIS_INSTRUCTION_ENCODING_MVEX &&
	       decoded->in.meta.isa_ext != ZYDIS_ISA_EXT_KNC &&
	       decoded->in.meta.isa_ext != ZYDIS_ISA_EXT_KNCV;
}

static bool names(const struct decoded *decoded, ZydisRegister reg)
{
	for_each_operand(operand, decoded) {
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    (operand->reg.value == reg ||
		     ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
						      operand->reg.value) == reg))
			return true;
	}
	return false;
}

static enum x86_kind true_kind(const struct decoded *decoded)
{
	bool direct = decoded->operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;

	if (decoded->in.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	    (decoded->in.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS) ||
	    names(decoded, ZYDIS_REGISTER_GS) || decoded->in.mnemonic == ZYDIS_MNEMONIC_RDGSBASE ||
	    decoded->in.mnemonic == ZYDIS_MNEMONIC_WRGSBASE)
		return X86_UNMOVABLE;
	switch (decoded->in.mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return direct ? X86_JMP : X86_JMP_INDIRECT;
	case ZYDIS_MNEMONIC_CALL:
		return direct ? X86_CALL : X86_CALL_INDIRECT;
	case ZYDIS_MNEMONIC_RET:
		return X86_RET;
	case ZYDIS_MNEMONIC_SYSCALL:
		return X86_SYSCALL;
	case ZYDIS_MNEMONIC_POPF:
	case ZYDIS_MNEMONIC_POPFQ:
	case ZYDIS_MNEMONIC_XBEGIN:
		return X86_UNMOVABLE;
	default:
		break;
	}
	if (decoded->in.meta.category == ZYDIS_CATEGORY_COND_BR)
		return decoded->in.opcode >= 0xe0 ? X86_LOOP : X86_JCC;
	return names(decoded, ZYDIS_REGISTER_RIP) ? X86_UNMOVABLE : X86_PLAIN;
}

static void check_flags(const struct decoded *decoded, const struct x86_insn *insn)
{
	const ZydisAccessedFlags *flags = decoded->in.cpu_flags;
	const u32 counted_over = ZYDIS_CPUFLAG_OF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_ZF |
				 ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_PF;
	u32 written = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;

	expect(!insn->sets_flags || (!flags->tested && (written & counted_over) == counted_over),
	       "it does not set the flags");
}

static void check_operand(const struct decoded *decoded, const ZydisDecodedOperand *operand,
			  const struct x86_insn *insn)
{
	bool is_memory = operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
	ZyanU64 target = 0;

	if (is_memory ? operand->mem.base == ZYDIS_REGISTER_RIP :
			operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
		ZydisCalcAbsoluteAddress(&decoded->in, operand, PC, &target);
		expect(insn->target == target && insn->rip_relative == is_memory, "target");
	}
	if (is_memory && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
	    operand->mem.base != ZYDIS_REGISTER_RSP && operand->mem.base != ZYDIS_REGISTER_ESP)
		expect(insn->may_store_off_stack, "it stores");
}

/* Far from its operand, it must be the same instruction with a base that it does not use. */
static void check_move(const struct decoded *decoded, const struct x86_insn *insn)
{
	struct x86_moved moved = x86_move(insn, 0x10000);
	struct decoded again;
	bool has_base = false;

	if (moved.base < 0)
		return;
	expect(decode(&again, moved.bytes) && again.in.mnemonic == decoded->in.mnemonic &&
		       again.in.length == moved.size,
	       "moved");
	for_each_operand(operand, &again)
		has_base |= operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
			    (int)operand->mem.base == ZYDIS_REGISTER_RAX + moved.base;
	expect(has_base && !names(decoded, ZYDIS_REGISTER_RAX + moved.base), "its base");
}

/* Tells whether both take it for an instruction that can be moved. */
static bool check(const u8 *bytes)
{
	struct decoded decoded;
	struct x86_insn insn;

	current = bytes;
	if (!decode(&decoded, bytes))
		return false;
	expect(x86_scan(&insn, bytes, X86_LONGEST_INSN, PC), "refused");
	if (insn.kind == X86_UNMOVABLE) {
		expect(decoded.in.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
			       decoded.in.raw.prefix_count > 4 ||
			       (decoded.in.attributes &
				(ZYDIS_ATTRIB_HAS_SEGMENT_GS | ZYDIS_ATTRIB_HAS_ADDRESSSIZE)) ||
			       memchr(bytes, 0x65, decoded.in.raw.prefix_count),
		       "a vector instruction is given up");
		return false;
	}
	expect(insn.size == decoded.in.length, "size");
	expect(insn.kind == true_kind(&decoded), "kind");
	check_flags(&decoded, &insn);
	for_each_operand(operand, &decoded)
		check_operand(&decoded, operand, &insn);
	if (insn.kind == X86_PLAIN && insn.rip_relative)
		check_move(&decoded, &insn);
	expect(!x86_scan(&insn, bytes, decoded.in.length - 1, PC), "it is cut off");
	return true;
}

static void fill(struct random *random, u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] = random_below(random, 256);
}

static void every_legacy_opcode(void **state)
{
	static const char *const prefixes[] = { "",	"\x66",	    "\xf2", "\xf3",
						"\x48", "\x66\x4d", "\x67" };
	static const char *const escapes[] = { "", "\x0f", "\x0f\x38", "\x0f\x3a" };
	static const u8 operands[] = { 0x00, 0x04, 0x05, 0x44, 0x83, 0xc0, 0xc1 };
	struct random random = { 1 };
	size_t movable = 0;

	for (size_t i = 0; i < ARRAY_SIZE(prefixes) * ARRAY_SIZE(escapes); i++) {
		for (size_t form = 0; form < ARRAY_SIZE(operands) * 8 * 256; form++) {
			u8 bytes[X86_SCAN_REACH], *at = bytes;

			fill(&random, bytes, sizeof(bytes));
			at = (u8 *)stpcpy((char *)at, prefixes[i / ARRAY_SIZE(escapes)]);
			at = (u8 *)stpcpy((char *)at, escapes[i % ARRAY_SIZE(escapes)]);
			at[0] = form % 256;
			at[1] = operands[form / 256 / 8] | form / 256 % 8 << 3;
			movable += check(bytes);
		}
	}
	assert_true(movable > 100000);
}

static void random_vector_instructions(void **state)
{
	static const u8 firsts[] = { 0xc4, 0xc5, 0x62, 0x62, 0x8f };
	struct random random = { 2 };
	size_t movable = 0;

	for (int i = 0; i < RANDOM_TRIES; i++) {
		u8 bytes[X86_SCAN_REACH];

		fill(&random, bytes, sizeof(bytes));
		bytes[0] = firsts[i % ARRAY_SIZE(firsts)];
		/* Most maps are empty, and most instructions have no second register. */
		if (bytes[0] != 0xc5)
			bytes[1] = (bytes[1] & (bytes[0] == 0x62 ? 0xf7 : 0xe3)) |
				   (bytes[0] == 0x8f) * 8;
		if (i % 3)
			bytes[bytes[0] == 0xc5 ? 1 : 2] |= 0x78;
		movable += check(bytes);
	}
	assert_true(movable > RANDOM_TRIES / 50);
}

static void random_prefixes(void **state)
{
	static const u8 prefixes[] = { 0x26, 0x2e, 0x3e, 0x41, 0x48, 0x4e, 0x64,
				       0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3 };
	struct random random = { 3 };
	size_t movable = 0;

	for (int i = 0; i < RANDOM_TRIES; i++) {
		u8 bytes[X86_SCAN_REACH];

		fill(&random, bytes, sizeof(bytes));
		for (size_t nr = random_below(&random, i % 8 ? 4 : 16); nr--;)
			bytes[nr] = prefixes[random_below(&random, ARRAY_SIZE(prefixes))];
		movable += check(bytes);
	}
	assert_true(movable > RANDOM_TRIES / 4);
}

static void loads_and_stores_do_not_depend_on_what_came_before(void **state)
{
	static const struct {
		u8 bytes[X86_SCAN_REACH];
		struct x86_access access;
	} cases[] = {
		{ "\x48\x8b\x07", { true, false } }, /* mov (%rdi),%rax */
		{ "\x48\x8b\xc7", { false, false } }, /* mov %rdi,%rax */
		{ "\x48\x8d\x07", { false, false } }, /* lea (%rdi),%rax */
		{ "\x83\x07\x01", { true, true } }, /* addl $1,(%rdi) */
		{ "\x83\x3f\x01", { true, false } }, /* cmpl $1,(%rdi) */
		{ "\x50", { false, true } }, /* push %rax */
		{ "\xc3", { true, false } }, /* ret */
		{ "\x0f\x1f\x00", { false, false } }, /* nopl (%rax) */
	};
	struct x86_forms *forms = xcalloc(1, sizeof(*forms));

	for (size_t i = 0; i < 2 * ARRAY_SIZE(cases); i++) {
		size_t which = i % ARRAY_SIZE(cases);
		struct x86_access access;
		struct x86_insn insn;

		assert_true(x86_scan(&insn, cases[which].bytes, X86_LONGEST_INSN, PC));
		access = x86_access(forms, &insn);
		assert_memory_equal(&access, &cases[which].access, sizeof(access));
	}
	free(forms);
}

RUN_TESTS(TEST(every_legacy_opcode), TEST(random_vector_instructions), TEST(random_prefixes),
	  TEST(loads_and_stores_do_not_depend_on_what_came_before))
