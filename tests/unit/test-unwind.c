// SPDX-License-Identifier: GPL-2.0-or-later
#include <dwarf.h>

#include "tests/unit/unit.h"
#include "util/sym/frame-value.h"
#include "util/unwind/unwind.h"

#define RSP_NUMBER 7
#define RIP_NUMBER 16

#define OP(name, value) ((Dwarf_Op){ .atom = DW_OP_##name, .number = (value) })

/* The push of a lazy entry ends at byte 11 of its 16. */
static void a_plt_has_a_plain_rule_at_each_address(void **state)
{
	const Dwarf_Op plt[] = { OP(breg7, 8), OP(breg16, 0), OP(lit15, 0),
				 OP(and, 0),   OP(lit11, 0),  OP(ge, 0),
				 OP(lit3, 0),  OP(shl, 0),    OP(plus, 0) };
	struct frame_value value;

	for (u64 at = 0; at < 16; at++) {
		assert_true(frame_value_of_expression(&value, plt, ARRAY_SIZE(plt),
						      (struct program_counter){ RIP_NUMBER,
										0x1020 + at }));
		assert_int_equal(value.base, RSP_NUMBER);
		assert_int_equal(value.offset, at < 11 ? 8 : 16);
		assert_false(value.loads);
	}
	for (size_t first = 1; first < 3; first++)
		assert_false(frame_value_of_expression(&value, plt + first, ARRAY_SIZE(plt) - first,
						       (struct program_counter){ RIP_NUMBER, 0 }));
}

/* A leaf that has its return address in x30, under code that has only frame records. */
static const struct frame_rule *arm64_rule_at(void *context, u64 address)
{
	static const struct frame_rule leaf = { .kind = FRAME_PLAIN,
						.cfa = { .base = 31, .index = FRAME_ZERO },
						.return_address = { .base = 30,
								    .index = FRAME_ZERO } };

	return address >> 12 == 1 ? &leaf : address >> 12 == 2 ? &no_frame_rule : NULL;
}

static void arm64_takes_the_link_register_and_strips_signatures(void **state)
{
	const struct unwind_program program = { .version = 1, .rule_at = arm64_rule_at };
	u64 values[33] = { [29] = 0x8000, [30] = 0x2104, [31] = 0x8000, [32] = 0x1010 };
	u64 words[] = { 0x8010, 0x00ab000000002208, 0, 0x230c };
	struct stack_copy stack = { (const u8 *)words, sizeof(words) };
	struct unwind_registers registers;
	struct unwinder unwinder = { 0 };

	assert_true(unwind_registers_of_sample(&registers, "aarch64", 2,
					       unwind_register_mask("aarch64"), values));
	assert_true(unwind(&unwinder, &program, &registers, stack, 10));
	assert_int_equal(unwinder.callers.nr, 3);
	assert_int_equal(unwinder.callers.v[0].return_address, 0x2104);
	assert_int_equal(unwinder.callers.v[1].return_address, 0x2208);
	assert_int_equal(unwinder.callers.v[2].return_address, 0x230c);

	stack.size -= 1;
	assert_false(unwind(&unwinder, &program, &registers, stack, 10));
	assert_int_equal(unwinder.callers.nr, 2);

	stack.size += 1;
	words[2] = 0x8000; /* a cycle */
	assert_false(unwind(&unwinder, &program, &registers, stack, 10));
	assert_int_equal(unwinder.callers.nr, 10);
	unwinder_free(&unwinder);
}

RUN_TESTS(TEST(a_plt_has_a_plain_rule_at_each_address),
	  TEST(arm64_takes_the_link_register_and_strips_signatures))
