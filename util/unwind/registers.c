// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/unwind/registers.h"

#define SAMPLE_ABI_32 1
#define PC FRAME_CFA /* until unwinding begins, that slot is free */
#define UNUSED FRAME_ZERO
#define X86_MASK 0xff01ff /* without the flags and the segment registers */

struct architecture {
	struct unwind_abi abi;
	u8 sample_sp, sample_pc;
	/* The DWARF number for each of perf's; NULL where they are the same. */
	const u8 *numbers;
	u8 nr_registers;
};

/* perf's order: ax, bx, cx, dx, si, di, bp, sp, ip, flags, six segments, r8 to r15. */
static const u8 x86_64_numbers[] = { 0,	 3,	 2,	 1,	 4,	 5,	 6,	 7,
				     PC, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED,
				     8,	 9,	 10,	 11,	 12,	 13,	 14,	 15 };
static const u8 i386_numbers[] = { 0, 3, 1, 2, 6, 7, 5, 4, PC };

static const struct architecture x86_64 = {
	{ 8, 7, 6, UINT64_MAX }, 7, 8, x86_64_numbers, ARRAY_SIZE(x86_64_numbers)
};
static const struct architecture x86_32 = {
	{ 4, 4, 5, UINT32_MAX }, 7, 8, i386_numbers, ARRAY_SIZE(i386_numbers)
};
static const struct architecture arm64 = { { 8, 31, 29, BIT(48) - 1 }, 31, PC, NULL, PC + 1 };

static const struct architecture *architecture_named(const char *name, bool is_32_bit)
{
	if (!strcmp(name, "x86_64"))
		return is_32_bit ? &x86_32 : &x86_64;
	if (name[0] == 'i' && name[1] && !strcmp(name + 2, "86"))
		return &x86_32;
	return !is_32_bit && (!strcmp(name, "aarch64") || !strcmp(name, "arm64")) ? &arm64 : NULL;
}

u64 unwind_register_mask(const char *arch)
{
	const struct architecture *known = architecture_named(arch, false);

	if (!known)
		return 0;
	return (BIT(known->nr_registers) - 1) & (known->numbers ? X86_MASK : UINT64_MAX);
}

bool unwind_registers_of_sample(struct unwind_registers *registers, const char *arch, u64 abi,
				u64 mask, const u64 *values)
{
	const struct architecture *known = architecture_named(arch, abi == SAMPLE_ABI_32);

	if (!known || !values || !(mask & BIT(known->sample_sp)) || !(mask & BIT(known->sample_pc)))
		return false;
	*registers = (struct unwind_registers){ .abi = &known->abi };
	for (mask &= BIT(known->nr_registers) - 1; mask; mask &= mask - 1) {
		int index = __builtin_ctzll(mask);

		registers->values[known->numbers ? known->numbers[index] : index] = *values++;
	}
	registers->pc = registers->values[PC];
	registers->values[PC] = registers->values[UNUSED] = 0;
	return true;
}
