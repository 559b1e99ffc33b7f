// SPDX-License-Identifier: GPL-2.0-or-later
/* Spends its time under one kind of frame that is hard to unwind. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#if __has_attribute(noipa)
#define APART __attribute__((noipa))
#else
#define APART __attribute__((noinline))
#endif

static volatile long sink;

static APART void spin(void)
{
	for (long i = 0; i < 150000000; i++)
		sink += i;
}

static void handler(int signo)
{
	spin();
	sink++;
}

static APART void raises(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	sink++;
}

static APART void reads_clock(void)
{
	struct timespec now;

	for (int i = 0; i < 5000000; i++)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	spin();
	sink++;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static APART void recurses(long depth)
{
	volatile char room[200];

	room[0] = 1;
	if (depth > 1)
		recurses(depth - 1);
	else
		spin();
	sink += room[0];
}

/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
static APART void generates(void)
{
	static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
	void (*generated)(void (*)(void)) = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
						 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy((void *)generated, code, sizeof(code));
	generated(spin);
	sink++;
}

/* The word is made here, so that the binary does not hold it. */
static APART void keeps_secret(void)
{
	volatile char secret[64];

	for (int i = 0; i < 64; i++)
		secret[i] = (char)('A' + i % 8 * 3);
	spin();
	sink += secret[0];
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "signal"))
		raises();
	else if (!strcmp(argv[1], "vdso"))
		reads_clock();
	else if (!strcmp(argv[1], "jit"))
		generates();
	else if (!strcmp(argv[1], "secret"))
		keeps_secret();
	else
		recurses(strtol(argv[1], NULL, 10));
	return sink == 1;
}
