// SPDX-License-Identifier: GPL-2.0-or-later
/* The expected values are from the instruction set's manual. */
#include "tests/unit/unit.h"
#include "util/insn/effects.h"

enum { AX = 1 << 0, CX = 1 << 1, DX = 1 << 2, SI = 1 << 6, DI = 1 << 7 };

#define XMM(n) BIT(REG_FIRST_VECTOR + (n))
#define FLAGS BIT(REG_FLAGS)
#define CODE(text) (const u8 *)(text), sizeof(text) - 1

static struct insn_effects effects_of(const u8 *code, size_t size)
{
	struct insn_effects effects;

	assert_true(insn_effects(INSN_ARCH_X86_64, code, size, 0x1000, &effects));
	assert_int_equal(effects.length, size);
	return effects;
}

static void sorts_by_category_extension_and_width(void **state)
{
	static const struct {
		const u8 *code;
		size_t size;
		const char *extension;
		enum insn_category category;
		u16 bits;
		bool is_float;
	} cases[] = {
		{ CODE("\x48\x98"), "BASE", CATEGORY_MOVE, 0, false }, /* cltq */
		{ CODE("\x48\x87\x07"), "BASE", CATEGORY_ATOMIC, 0, false }, /* xchg to memory */
		{ CODE("\x48\x87\xd1"), "BASE", CATEGORY_MOVE, 0, false }, /* of registers */
		{ CODE("\xf3\xa4"), "BASE", CATEGORY_STRING, 0, false }, /* rep movsb */
		{ CODE("\xc4\xe2\x71\xf7\xc0"), "BMI2", CATEGORY_SHIFT, 0, false }, /* shlx */
		{ CODE("\xf2\x0f\x58\xc1"), "SSE2", CATEGORY_ADD, 0, true }, /* addsd */
		{ CODE("\x66\x0f\x38\x39\xc1"), "SSE4", CATEGORY_ADD, 128, false }, /* pminsd */
		{ CODE("\xf2\x0f\x2c\xc0"), "SSE2", CATEGORY_CONVERT, 0, true }, /* cvttsd2si */
		{ CODE("\x0f\x52\xc1"), "SSE", CATEGORY_OTHER, 128, true }, /* rsqrtps */
		{ CODE("\x66\x0f\x38\xdc\xc1"), "AES", CATEGORY_CRYPTO, 128, false }, /* aesenc */
		{ CODE("\xc5\xfd\x58\xc1"), "AVX", CATEGORY_ADD, 256, true }, /* vaddpd */
		{ CODE("\xc4\xe2\x7d\x18\x07"), "AVX", CATEGORY_SHUFFLE, 256,
		  true }, /* broadcast */
		{ CODE("\xc4\xe2\x75\xb8\xc2"), "FMA", CATEGORY_FMA, 256, true }, /* vfmadd231ps */
		{ CODE("\xc4\xe2\x75\xb6\xc2"), "FMA", CATEGORY_FMA, 256, true }, /* vfmaddsub */
		{ CODE("\x62\xf1\x7c\x48\x5e\xc1"), "AVX512", CATEGORY_DIVIDE, 512, true },
		{ CODE("\x0f\xfe\xc1"), "MMX", CATEGORY_ADD, 64, false }, /* paddd */
		{ CODE("\xd8\xf1"), "X87", CATEGORY_DIVIDE, 0, true }, /* fdiv */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct insn_effects effects = effects_of(cases[i].code, cases[i].size);

		assert_string_equal(insn_category_names[effects.category],
				    insn_category_names[cases[i].category]);
		assert_string_equal(effects.extension, cases[i].extension);
		assert_int_equal(effects.vector_bits, cases[i].bits);
		assert_int_equal(effects.is_float, cases[i].is_float);
	}
}

static void knows_what_is_read_and_written(void **state)
{
	static const struct {
		const u8 *code;
		size_t size;
		u64 reads, address_reads, writes;
	} cases[] = {
		{ CODE("\x31\xc0"), 0, 0, AX | FLAGS }, /* xor %eax, %eax */
		{ CODE("\x66\x0f\xef\xc9"), 0, 0, XMM(1) }, /* pxor %xmm1, %xmm1 */
		{ CODE("\x8a\x07"), AX, DI, AX }, /* mov (%rdi), %al */
		{ CODE("\x0f\xb6\x04\x37"), 0, DI | SI, AX }, /* movzbl (%rdi, %rsi), %eax */
		{ CODE("\x48\x8d\x04\x37"), DI | SI, 0, AX }, /* lea (%rdi, %rsi), %rax */
		{ CODE("\x0f\x44\xc1"), AX | CX | FLAGS, 0, AX }, /* cmove %ecx, %eax */
		{ CODE("\x48\xf7\xf6"), AX | DX | SI, 0, AX | DX | FLAGS }, /* div %rsi */
		{ CODE("\xc5\xf3\x59\xc2"), XMM(1) | XMM(2), 0, XMM(0) }, /* vmulsd */
		{ CODE("\x51"), CX, 0, 0 }, /* push %rcx */
		{ CODE("\x0f\x1f\x04\x00"), 0, 0, 0 }, /* nopl (%rax, %rax) */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct insn_effects effects = effects_of(cases[i].code, cases[i].size);

		assert_int_equal(effects.reads, cases[i].reads);
		assert_int_equal(effects.address_reads, cases[i].address_reads);
		assert_int_equal(effects.writes, cases[i].writes);
	}
}

static void refuses_what_it_cannot_decode(void **state)
{
	struct insn_effects effects;

	assert_false(insn_effects(INSN_ARCH_X86_64, CODE("\x48\x8b"), 0, &effects));
	assert_false(insn_effects(INSN_ARCH_ARM64, CODE("\x1f\x20\x03\xd5"), 0, &effects));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sorts_by_category_extension_and_width),
		cmocka_unit_test(knows_what_is_read_and_written),
		cmocka_unit_test(refuses_what_it_cannot_decode),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
