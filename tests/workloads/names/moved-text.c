// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies a function's pages into anonymous memory, says so, and runs it for argv[1] rounds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PAGE 4096

asm(".section .text.moved, \"ax\"\n"
    ".balign 4096\n"
    ".type spin, @function\n"
    "spin: mov $0x100000, %ecx\n"
    "1: imul %eax, %eax\n"
    "dec %ecx\n"
    "jnz 1b\n"
    "ret\n"
    ".size spin, . - spin\n"
    ".balign 4096\n"
    ".text");

extern char text[PAGE] asm("spin");

int main(int argc, char **argv)
{
	char copy[PAGE];

	memcpy(copy, text, PAGE);
	if (argc != 2 || mmap(text, PAGE, PROT_READ | PROT_WRITE,
			      MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
		return 1;
	memcpy(text, copy, PAGE);
	mprotect(text, PAGE, PROT_READ | PROT_EXEC);
	puts("moved");
	fflush(stdout);
	for (long left = strtol(argv[1], NULL, 10); left; left--)
		((void (*)(void))text)();
	return 0;
}
