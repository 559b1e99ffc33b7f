// SPDX-License-Identifier: GPL-2.0-or-later
/* One function has nearly all the instructions, and the other nearly all the branch misses. */
static unsigned long state = 1;

static __attribute__((noinline)) void many_instructions(void)
{
	for (int i = 0; i < 40; i++)
		__asm__ volatile(".rept 20; nop; .endr");
}

static __attribute__((noinline)) void many_misses(void)
{
	for (int i = 0; i < 8; i++) {
		state = state * 6364136223846793005 + 1442695040888963407;
		if (state >> 63)
			__asm__ volatile("nop");
	}
}

int main(void)
{
	for (int i = 0; i < 200000; i++) {
		many_instructions();
		many_misses();
	}
	return 0;
}
