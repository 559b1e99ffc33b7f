// SPDX-License-Identifier: GPL-2.0-or-later
/* Functions whose disassembly and assembly are pasted into `brperf bench`. */
long table[8];

__attribute__((noinline)) long mix(long x, long y)
{
	if (__builtin_expect(x & 1, 0))
		return x * y * 0x1122334455667788;
	return table[y & 7] + (x ^ x >> 7);
}

__attribute__((noinline)) double scale(double x)
{
	return __builtin_fabs(x * 0.5 + 2.25);
}

int main(int argc, char **argv)
{
	long sum = 0;

	for (long i = 0; i < 60000000; i++)
		sum += mix(i, argc);
	return scale(sum) == 1;
}
