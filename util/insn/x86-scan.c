// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/insn/x86-scan.h"

#include <string.h>

/* What follows an opcode, and what it does. The low bits are the size of its immediate. */
enum trait {
	IMMEDIATE = 7,
	MODRM = 0x08,
	SETS_FLAGS = 0x10,
	MAY_STORE = 0x20,
	SPECIAL = 0x40, /* the table does not tell all */
	PREFIX = 0x80,
	UNMOVABLE = SPECIAL | IMMEDIATE,
};

enum prefix {
	OPERAND_SIZE = 1,
	ADDRESS_SIZE = 2,
	SEGMENT_FS = 4,
	SEGMENT_GS = 8,
	LOCK = 16,
	REPEAT = 32
};

enum rex { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

#define LD MODRM
#define ST (MODRM | MAY_STORE)
#define LF (LD | SETS_FLAGS)
#define SF (ST | SETS_FLAGS)
#define FL SETS_FLAGS
#define MS MAY_STORE
#define SP SPECIAL
#define PF PREFIX
#define NO UNMOVABLE

/* clang-format off */
static const u8 one_byte_opcodes[256] = {
/* 00 */ SF,   SF,   LF,   LF,   FL|1, FL|4, NO,   NO,   SF,   SF,   LF,   LF,   FL|1, FL|4, NO,   SP,
/* 10 */ ST,   ST,   LD,   LD,   1,    4,    NO,   NO,   ST,   ST,   LD,   LD,   1,    4,    NO,   NO,
/* 20 */ SF,   SF,   LF,   LF,   FL|1, FL|4, PF,   NO,   SF,   SF,   LF,   LF,   FL|1, FL|4, PF,   NO,
/* 30 */ SF,   SF,   LF,   LF,   FL|1, FL|4, PF,   NO,   LF,   LF,   LF,   LF,   FL|1, FL|4, PF,   NO,
/* 40 */ PF,   PF,   PF,   PF,   PF,   PF,   PF,   PF,   PF,   PF,   PF,   PF,   PF,   PF,   PF,   PF,
/* 50 */ 0,    0,    0,    0,    0,    0,    0,    0,    0,    0,    0,    0,    0,    0,    0,    0,
/* 60 */ NO,   NO,   SP,   LD,   PF,   PF,   PF,   PF,   4,    LD|4, 1,    LD|1, NO,   NO,   NO,   NO,
/* 70 */ SP|1, SP|1, SP|1, SP|1, SP|1, SP|1, SP|1, SP|1, SP|1, SP|1, SP|1, SP|1, SP|1, SP|1, SP|1, SP|1,
/* 80 */ SF|1, SF|4, NO,   SF|1, LF,   LF,   ST,   ST,   ST,   ST,   LD,   LD,   SP,   LD,   NO,   SP,
/* 90 */ 0,    0,    0,    0,    0,    0,    0,    0,    0,    0,    NO,   0,    0,    NO,   0,    0,
/* a0 */ SP,   SP,   SP,   SP,   MS,   MS,   0,    0,    FL|1, FL|4, MS,   MS,   0,    0,    0,    0,
/* b0 */ 1,    1,    1,    1,    1,    1,    1,    1,    SP,   SP,   SP,   SP,   SP,   SP,   SP,   SP,
/* c0 */ ST|1, ST|1, SP|2, SP,   SP,   SP,   SP,   SP,   3,    0,    NO,   NO,   NO,   NO,   NO,   NO,
/* d0 */ ST,   ST,   ST,   ST,   NO,   NO,   NO,   0,    ST,   ST,   ST,   ST,   ST,   ST,   ST,   ST,
/* e0 */ SP|1, SP|1, SP|1, SP|1, NO,   NO,   NO,   NO,   SP|4, SP|4, NO,   SP|1, NO,   NO,   NO,   NO,
/* f0 */ PF,   NO,   PF,   PF,   NO,   0,    SP,   SP,   0,    0,    NO,   NO,   0,    0,    SF,   SP,
};

/* After 0f. */
static const u8 two_byte_opcodes[256] = {
/* 00 */ NO,   SP,   LD,   LD,   NO,   SP,   NO,   NO,   NO,   NO,   NO,   NO,   NO,   LD,   0,    LD|1,
/* 10 */ LD,   ST,   LD,   ST,   LD,   LD,   LD,   ST,   LD,   LD,   ST,   ST,   LD,   LD,   LD,   LD,
/* 20 */ NO,   NO,   NO,   NO,   NO,   NO,   NO,   NO,   LD,   ST,   LD,   ST,   LD,   LD,   LF,   LF,
/* 30 */ NO,   0,    NO,   0,    NO,   NO,   NO,   NO,   SP,   NO,   SP,   NO,   NO,   NO,   NO,   NO,
/* 40 */ LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,
/* 50 */ LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,
/* 60 */ LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,
/* 70 */ LD|1, LD|1, LD|1, LD|1, LD,   LD,   LD,   0,    SP,   SP,   NO,   NO,   LD,   LD,   ST,   ST,
/* 80 */ SP|4, SP|4, SP|4, SP|4, SP|4, SP|4, SP|4, SP|4, SP|4, SP|4, SP|4, SP|4, SP|4, SP|4, SP|4, SP|4,
/* 90 */ ST,   ST,   ST,   ST,   ST,   ST,   ST,   ST,   ST,   ST,   ST,   ST,   ST,   ST,   ST,   ST,
/* a0 */ 0,    NO,   0,    LD,   ST|1, ST,   NO,   NO,   NO,   NO,   NO,   ST,   ST|1, ST,   SP,   LD,
/* b0 */ ST,   ST,   NO,   ST,   NO,   NO,   LD,   LD,   LD,   NO,   ST|1, ST,   LD,   LD,   LD,   LD,
/* c0 */ ST,   ST,   LD|1, ST,   LD|1, LD|1, LD|1, SP,   0,    0,    0,    0,    0,    0,    0,    0,
/* d0 */ LD,   LD,   LD,   LD,   LD,   LD,   ST,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,
/* e0 */ LD,   LD,   LD,   LD,   LD,   LD,   LD,   ST,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   LD,
/* f0 */ LD,   LD,   LD,   LD,   LD,   LD,   LD,   SP,   LD,   LD,   LD,   LD,   LD,   LD,   LD,   NO,
};
/* clang-format on */

struct scan {
	struct x86_insn *insn;
	const u8 *at;
	u8 prefixes, rex;
	u8 second_register; /* of a vector prefix */
	u8 long_immediate; /* for the sizes that no trait has */
	bool has_constant;
};

static u8 modrm_reg(u8 modrm)
{
	return modrm >> 3 & 7;
}

static void note_prefix(struct scan *scan, u8 byte)
{
	/* A REX counts only right before the opcode. */
	scan->rex = byte >> 4 == 4 ? byte : 0;
	if (scan->rex)
		return;
	scan->prefixes |= (byte == 0x66) * OPERAND_SIZE | (byte == 0x67) * ADDRESS_SIZE |
			  (byte == 0x64) * SEGMENT_FS | (byte == 0x65) * SEGMENT_GS |
			  (byte == 0xf0) * LOCK | (byte >= 0xf2) * REPEAT;
}

static bool has_short_operands(const struct scan *scan)
{
	return (scan->prefixes & OPERAND_SIZE) && !(scan->rex & REX_W);
}

/* Intel and AMD disagree on what an operand-size prefix does to a branch. */
static u8 branch(struct scan *scan, enum x86_kind kind, u8 traits)
{
	if (has_short_operands(scan) || (scan->prefixes & LOCK))
		return UNMOVABLE;
	scan->insn->kind = kind;
	return traits & ~SPECIAL;
}

static u8 vector_opcode(struct scan *scan, u8 map)
{
	u8 opcode = *scan->at++;

	scan->insn->opcode = opcode;
	switch (map) {
	case 1:
		scan->insn->may_store_off_stack = opcode == 0xf7; /* vmaskmovdqu */
		if (opcode == 0x77)
			return 0;
		return ST | ((opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 ||
			     (opcode >= 0xc4 && opcode <= 0xc6));
	case 2:
	case 5:
	case 6:
	case 9:
		return ST;
	case 3:
	case 8:
		return ST | 1;
	case 10:
		return ST | 4;
	default:
		return UNMOVABLE;
	}
}

/* VEX, XOP and EVEX, which store their register bits inverted. */
static u8 vector_prefix(struct scan *scan, u8 first)
{
	const u8 *bytes = scan->at;
	bool is_short = first == 0xc5, is_evex = first == 0x62;
	u8 map = is_short ? 1 : bytes[0] & (is_evex ? 15 : 31);

	/* The last is how APX names its further registers. */
	if (scan->rex || (scan->prefixes & OPERAND_SIZE) || (map >= 8) != (first == 0x8f) ||
	    (!is_evex && (map == 5 || map == 6)) || (is_evex && !(bytes[1] & 4)))
		return UNMOVABLE;
	scan->rex = (u8)~bytes[0] >> 5 & (is_short ? REX_R : REX_R | REX_X | REX_B);
	scan->second_register = (u8)~bytes[!is_short] >> 3 & 15;
	scan->at += is_short ? 1 : is_evex ? 3 : 2;
	return vector_opcode(scan, map);
}

/* xgetbv, xtest, serialize, rdpkru, wrpkru and rdtscp. */
static bool is_harmless_system_insn(u8 modrm)
{
	return modrm == 0xd0 || modrm == 0xd6 || modrm == 0xe8 || modrm == 0xee || modrm == 0xef ||
	       modrm == 0xf9;
}

static u8 two_byte_opcode(struct scan *scan)
{
	u8 opcode = *scan->at++, traits = two_byte_opcodes[opcode], modrm = *scan->at;
	bool is_sse4a = scan->prefixes & (OPERAND_SIZE | REPEAT);

	scan->insn->opcode = opcode;
	if (!(traits & SPECIAL) || traits == UNMOVABLE)
		return traits;
	switch (opcode) {
	case 0x01:
		return is_harmless_system_insn(modrm) && !scan->prefixes ? LD : UNMOVABLE;
	case 0x05:
		scan->insn->kind = X86_SYSCALL;
		return 0;
	case 0x38:
		scan->at++;
		scan->insn->may_store_off_stack = modrm == 0xf8; /* movdir64b */
		/* Three are privileged. */
		return modrm >= 0x80 && modrm <= 0x82 ? UNMOVABLE : ST;
	case 0x3a:
		scan->at++;
		return ST | 1;
	case 0x78:
		return is_sse4a ? LD | 2 : UNMOVABLE;
	case 0x79:
		return is_sse4a ? LD : UNMOVABLE;
	case 0xae: /* rdgsbase and wrgsbase */
		return (modrm & 0xe8) == 0xc8 ? UNMOVABLE : ST;
	case 0xc7:
		return modrm_reg(modrm) == 1 || modrm_reg(modrm) == 4 ||
				       (modrm >= 0xf0 && !(scan->prefixes & REPEAT)) ||
				       modrm >= 0xf8 ?
			       ST :
			       UNMOVABLE;
	case 0xf7: /* maskmovq */
		scan->insn->may_store_off_stack = true;
		return LD;
	default:
		return branch(scan, X86_JCC, traits);
	}
}

static u8 group_ff(struct scan *scan, u8 reg)
{
	if (reg == 2 || reg == 4)
		return branch(scan, reg == 2 ? X86_CALL_INDIRECT : X86_JMP_INDIRECT, LD);
	return reg < 2 ? SF : reg == 6 ? LD : UNMOVABLE;
}

static u8 special_opcode(struct scan *scan, u8 opcode, u8 traits)
{
	u8 reg = modrm_reg(*scan->at);

	switch (opcode) {
	case 0x0f:
		return two_byte_opcode(scan);
	case 0x70 ... 0x7f:
		return branch(scan, X86_JCC, traits);
	case 0x8c:
		return reg == 5 ? UNMOVABLE : ST;
	case 0x8f:
		return reg ? vector_prefix(scan, opcode) : ST;
	case 0x62:
	case 0xc4:
	case 0xc5:
		return vector_prefix(scan, opcode);
	case 0xa0 ... 0xa3:
		scan->long_immediate = scan->prefixes & ADDRESS_SIZE ? 4 : 8;
		return MAY_STORE;
	case 0xb8 ... 0xbf:
		scan->has_constant = true;
		scan->long_immediate = scan->rex & REX_W ? 8 : 0;
		return scan->long_immediate ? 0 : 4;
	case 0xc2:
	case 0xc3:
		return branch(scan, X86_RET, traits);
	case 0xc6:
	case 0xc7: /* the others begin and abort transactions */
		scan->has_constant = true;
		return reg ? UNMOVABLE : ST | (opcode & 1 ? 4 : 1);
	case 0xe0 ... 0xe3:
		return scan->prefixes & ADDRESS_SIZE ? UNMOVABLE : branch(scan, X86_LOOP, traits);
	case 0xe8:
		return branch(scan, X86_CALL, traits);
	case 0xe9:
	case 0xeb:
		return branch(scan, X86_JMP, traits);
	case 0xf6:
	case 0xf7:
		return reg < 2 ? LF | (opcode & 1 ? 4 : 1) : reg == 3 ? SF : ST;
	case 0xff:
		return group_ff(scan, reg);
	default:
		return UNMOVABLE;
	}
}

static s64 signed_at(const u8 *bytes, u8 size)
{
	u64 word;

	memcpy(&word, bytes, sizeof(word));
	return (s64)(word << (64 - 8 * size)) >> (64 - 8 * size);
}

/* Without branches, which would often be mispredicted. */
static void skip_modrm(struct scan *scan, u8 traits)
{
	u8 modrm = scan->at[0], mod = modrm >> 6;
	bool has_sib = (mod != 3) & ((modrm & 7) == RSP);
	u8 base = scan->at[has_sib] & 7;
	bool on_stack = has_sib & (base == RSP) & !(scan->rex & REX_B);

	scan->insn->rip_relative = (modrm & 0xc7) == RBP;
	scan->insn->may_store_off_stack |= !!(traits & MAY_STORE) & (mod != 3) & !on_stack;
	scan->at += 1 + has_sib + (mod == 1) + 4 * ((mod == 2) | (!mod & (base == RBP)));
}

static void note_rip_operand(const struct scan *scan, bool is_lea)
{
	struct x86_insn *insn = scan->insn;
	u8 reg = modrm_reg(insn->bytes[insn->modrm_at]);

	insn->target = insn->pc + insn->size + signed_at(insn->bytes + insn->modrm_at + 1, 4);
	insn->registers = 0x101 << reg | 0x101 << scan->second_register % 8;
	if (insn->short_address)
		insn->kind = X86_UNMOVABLE;
	if (is_lea) {
		insn->constant = insn->target;
		if (scan->rex & REX_W)
			insn->lea64_register = 1 + (reg | (scan->rex & REX_R ? R8 : 0));
	}
}

static void note_immediate(const struct scan *scan, u8 size)
{
	struct x86_insn *insn = scan->insn;
	s64 value = signed_at(scan->at, size);

	if (insn->kind == X86_RET)
		insn->pops = value;
	else if (insn->kind != X86_PLAIN)
		insn->target = insn->pc + insn->size + value;
	else if (scan->has_constant)
		insn->constant = size == 4 ? (u32)value : (u64)value;
}

bool x86_scan(struct x86_insn *insn, const u8 *bytes, size_t size, u64 pc)
{
	struct scan scan = { .insn = insn, .at = bytes };
	u8 opcode, traits, immediate;

	while ((traits = one_byte_opcodes[opcode = *scan.at++]) & PREFIX) {
		if (scan.at - bytes == X86_LONGEST_INSN)
			return false;
		note_prefix(&scan, opcode);
	}
	*insn = (struct x86_insn){ .bytes = bytes, .pc = pc, .opcode = opcode };
	if (traits & SPECIAL)
		traits = special_opcode(&scan, opcode, traits);
	if (traits == UNMOVABLE || (scan.prefixes & SEGMENT_GS)) {
		insn->kind = X86_UNMOVABLE;
		insn->size = 1;
		return size;
	}

	insn->modrm_at = scan.at - bytes - !(traits & MODRM);
	/* Among 80 to 83, adc and sbb read the flags. */
	insn->sets_flags = !!(traits & SETS_FLAGS) &
			   !(((opcode & 0xfc) == 0x80) & ((*scan.at & 0x30) == 0x10));
	if (traits & MODRM)
		skip_modrm(&scan, traits);
	else
		insn->may_store_off_stack = traits & MAY_STORE;
	immediate = traits & IMMEDIATE;
	immediate += scan.long_immediate - 2 * (immediate == 4 && has_short_operands(&scan));
	insn->size = scan.at - bytes + immediate;
	if (insn->size > MIN(size, X86_LONGEST_INSN))
		return false;

	insn->extends_base = scan.rex & REX_B;
	insn->extends_index = scan.rex & REX_X;
	insn->fs_relative = scan.prefixes & SEGMENT_FS;
	insn->short_address = scan.prefixes & ADDRESS_SIZE;
	if (immediate && (scan.has_constant || insn->kind != X86_PLAIN))
		note_immediate(&scan, immediate);
	if (insn->rip_relative)
		note_rip_operand(&scan, opcode == 0x8d);
	return true;
}
