// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/insn/category.h"

#include "util/base/text.h"

const char *const insn_category_names[NR_CATEGORIES] = {
	[CATEGORY_MOVE] = "move",
	[CATEGORY_STACK] = "push, pop",
	[CATEGORY_ADD] = "add, subtract",
	[CATEGORY_MULTIPLY] = "multiply",
	[CATEGORY_FMA] = "multiply-add",
	[CATEGORY_DIVIDE] = "divide, square root",
	[CATEGORY_LOGIC] = "logic",
	[CATEGORY_SHIFT] = "shift, rotate",
	[CATEGORY_BITS] = "bit manipulation",
	[CATEGORY_COMPARE] = "compare",
	[CATEGORY_SELECT] = "conditional move, set",
	[CATEGORY_CONVERT] = "convert",
	[CATEGORY_SHUFFLE] = "shuffle",
	[CATEGORY_CRYPTO] = "cryptography, CRC",
	[CATEGORY_STRING] = "string",
	[CATEGORY_ATOMIC] = "atomic, fence",
	[CATEGORY_CONDITIONAL] = "conditional branch",
	[CATEGORY_JUMP] = "jump",
	[CATEGORY_CALL] = "call",
	[CATEGORY_RETURN] = "return",
	[CATEGORY_SYSCALL] = "system call",
	[CATEGORY_NOP] = "nop",
	[CATEGORY_OTHER] = "other",
};

/* Zydis files vector instructions under their extension, so their names must tell. First wins. */
static const struct {
	enum insn_category category;
	const char *parts[14];
} vector_names[] = {
	{ CATEGORY_CRYPTO, { "aes", "sha", "clmul", "gf2p8" } },
	{ CATEGORY_OTHER, { "rsqrt", "rcp", "zero" } },
	{ CATEGORY_DIVIDE, { "div", "sqrt", "prem" } },
	{ CATEGORY_FMA, { "madd", "msub", "dpp", "vpdp", "dpbf" } },
	{ CATEGORY_MULTIPLY, { "mul" } },
	{ CATEGORY_CONVERT, { "cvt", "round", "rnd", "fild", "fist" } },
	{ CATEGORY_SHUFFLE,
	  { "shuf", "perm", "unpck", "pack", "blend", "broadcast", "insr", "insert", "extr",
	    "align", "dup", "compress", "expand" } },
	{ CATEGORY_COMPARE, { "cmp", "com", "test" } },
	{ CATEGORY_ADD, { "add", "sub", "min", "max", "avg", "abs", "sad", "chs" } },
	{ CATEGORY_SHIFT, { "sll", "srl", "sra", "rol", "ror", "shift", "shld", "shrd" } },
	{ CATEGORY_MOVE, { "mov", "lddqu", "gather", "scatter", "fld", "fst", "fxch" } },
	{ CATEGORY_LOGIC, { "and", "or", "not", "ternlog" } },
	{ CATEGORY_BITS, { "cnt" } },
};

static enum insn_category by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(vector_names); i++) {
		for (const char *const *part = vector_names[i].parts; *part; part++) {
			if (strstr(name, *part))
				return vector_names[i].category;
		}
	}
	return CATEGORY_OTHER;
}

static enum insn_category by_zydis_category(ZydisInstructionCategory category)
{
	static const struct {
		enum insn_category ours;
		ZydisInstructionCategory theirs[4];
	} table[] = {
		{ CATEGORY_MOVE, { ZYDIS_CATEGORY_DATAXFER, ZYDIS_CATEGORY_CONVERT } },
		{ CATEGORY_CONDITIONAL, { ZYDIS_CATEGORY_COND_BR } },
		{ CATEGORY_ADD, { ZYDIS_CATEGORY_BINARY, ZYDIS_CATEGORY_ADOX_ADCX } },
		{ CATEGORY_STACK, { ZYDIS_CATEGORY_PUSH, ZYDIS_CATEGORY_POP } },
		{ CATEGORY_LOGIC, { ZYDIS_CATEGORY_LOGICAL } },
		{ CATEGORY_SHIFT, { ZYDIS_CATEGORY_SHIFT, ZYDIS_CATEGORY_ROTATE } },
		{ CATEGORY_JUMP, { ZYDIS_CATEGORY_UNCOND_BR } },
		{ CATEGORY_CALL, { ZYDIS_CATEGORY_CALL } },
		{ CATEGORY_RETURN, { ZYDIS_CATEGORY_RET } },
		{ CATEGORY_SELECT, { ZYDIS_CATEGORY_CMOV, ZYDIS_CATEGORY_SETCC } },
		{ CATEGORY_NOP, { ZYDIS_CATEGORY_NOP, ZYDIS_CATEGORY_WIDENOP } },
		{ CATEGORY_BITS,
		  { ZYDIS_CATEGORY_BITBYTE, ZYDIS_CATEGORY_BMI1, ZYDIS_CATEGORY_BMI2,
		    ZYDIS_CATEGORY_LZCNT } },
		{ CATEGORY_STRING, { ZYDIS_CATEGORY_STRINGOP } },
		{ CATEGORY_SYSCALL, { ZYDIS_CATEGORY_SYSCALL, ZYDIS_CATEGORY_INTERRUPT } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(table[i].theirs) && table[i].theirs[j]; j++) {
			if (table[i].theirs[j] == category)
				return table[i].ours;
		}
	}
	return CATEGORY_OTHER;
}

static enum insn_category of_integer(const ZydisDecodedInstruction *decoded)
{
	if (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK)
		return CATEGORY_ATOMIC;
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_XCHG:
		return decoded->raw.modrm.offset && decoded->raw.modrm.mod != 3 ? CATEGORY_ATOMIC :
										  CATEGORY_MOVE;
	case ZYDIS_MNEMONIC_MFENCE:
		return CATEGORY_ATOMIC;
	case ZYDIS_MNEMONIC_LEA:
	case ZYDIS_MNEMONIC_XADD:
		return CATEGORY_ADD;
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_TEST:
		return CATEGORY_COMPARE;
	case ZYDIS_MNEMONIC_MUL:
	case ZYDIS_MNEMONIC_IMUL:
	case ZYDIS_MNEMONIC_MULX:
		return CATEGORY_MULTIPLY;
	case ZYDIS_MNEMONIC_DIV:
	case ZYDIS_MNEMONIC_IDIV:
		return CATEGORY_DIVIDE;
	case ZYDIS_MNEMONIC_SHLX:
	case ZYDIS_MNEMONIC_SHRX:
	case ZYDIS_MNEMONIC_SARX:
	case ZYDIS_MNEMONIC_RORX:
		return CATEGORY_SHIFT;
	case ZYDIS_MNEMONIC_POPCNT:
		return CATEGORY_BITS;
	case ZYDIS_MNEMONIC_CRC32:
		return CATEGORY_CRYPTO;
	case ZYDIS_MNEMONIC_LEAVE:
		return CATEGORY_STACK;
	case ZYDIS_MNEMONIC_ENDBR32:
	case ZYDIS_MNEMONIC_ENDBR64:
		return CATEGORY_NOP;
	default:
		return by_zydis_category(decoded->meta.category);
	}
}

/* Such instructions name a whole vector register, and use one element of it. */
static bool is_scalar(const char *name)
{
	name += name[0] == 'v';
	if (!strcmp(name, "movd") || !strcmp(name, "movq") || ends_with(name, "si"))
		return true;
	return name[0] != 'p' && !starts_with(name, "broadcast") &&
	       (ends_with(name, "ss") || ends_with(name, "sd") || ends_with(name, "sh"));
}

void insn_categorise(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands,
		     struct insn_effects *effects)
{
	const char *name = ZydisMnemonicGetString(decoded->mnemonic);
	ZydisISAExt extension = decoded->meta.isa_ext;
	bool is_integer = extension != ZYDIS_ISA_EXT_X87;

	effects->is_float = !is_integer;
	for (const ZydisDecodedOperand *operand = operands;
	     operand < operands + decoded->operand_count_visible; operand++) {
		ZydisRegisterClass class = operand->type == ZYDIS_OPERAND_TYPE_REGISTER ?
						   ZydisRegisterGetClass(operand->reg.value) :
						   ZYDIS_REGCLASS_INVALID;

		is_integer &= class != ZYDIS_REGCLASS_MASK;
		if (class < ZYDIS_REGCLASS_MMX || class > ZYDIS_REGCLASS_ZMM)
			continue;
		is_integer = false;
		effects->vector_bits =
			MAX(effects->vector_bits,
			    ZydisRegisterClassGetWidth(decoded->machine_mode, class));
		effects->is_float |= operand->element_type >= ZYDIS_ELEMENT_TYPE_FLOAT16 &&
				     operand->element_type <= ZYDIS_ELEMENT_TYPE_FLOAT80;
	}
	if (effects->vector_bits && is_scalar(name))
		effects->vector_bits = 0;
	effects->category = is_integer ? of_integer(decoded) : by_name(name);

	if (extension == ZYDIS_ISA_EXT_AVX512EVEX || extension == ZYDIS_ISA_EXT_AVX512VEX)
		effects->extension = "AVX512";
	else
		effects->extension = ZydisISAExtGetString(
			extension == ZYDIS_ISA_EXT_LONGMODE ? ZYDIS_ISA_EXT_BASE : extension);
}
