// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: regions WAY. Each way calls counted(N) both inside and outside of a function of assembly,
 * whose own instructions are easy to count.
 */
#include "../hazards/hazard.h"

#define N 1000
#define CALLS 100

void counted(long n);
/* 4 instructions, one of which calls @callee(@argument). */
void around(long argument, void (*callee)(long));
FUNCTION(around, "push %rax\ncall *%rsi\npop %rax\nret");
/* Another, which is not the region. */
void beside(long argument, void (*callee)(long));
FUNCTION(beside, "push %rax\ncall *%rsi\npop %rax\nret");
/* 1 instruction, and the callee returns for it. */
void tail(long n);
FUNCTION(tail, "jmp counted");
/* ping(n) calls pong(n), which calls ping(n - 1): so the outermost ping returns to such a pong. */
void pong(long n);
FUNCTION(ping, "test %rdi, %rdi\njz 1f\ncall pong\n1: ret");
FUNCTION(pong, "dec %rdi\ncall ping\nret");
/* escape(1) never returns: it drops its frame and jumps, to where escape(0) has been before. */
void escaping(long leaves);
FUNCTION(escape, "test %rdi, %rdi\njz escaped\nlea escaped(%rip), %rax\nadd $8, %rsp\njmp *%rax");
FUNCTION(escaping, "call escape\nescaped: nop\nret");

static void *in_thread(void *unused)
{
	counted(N);
	for (int i = 0; i < CALLS / 4; i++)
		around(N, counted);
	return NULL;
}

static void in_threads(void)
{
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		threads[i] = start_thread(in_thread, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	const char *way = argv[1];

	if (!strcmp(way, "threads")) {
		in_threads();
		return 0;
	}
	for (int i = 0; i < CALLS; i++) {
		beside(N, counted);
		around(N, counted);
		tail(N);
		pong(4);
		escaping(i & 1);
	}
	/* More crossings than a log holds. */
	for (int i = 0; !strcmp(way, "often") && i < 100000; i++)
		around(4, counted);
	return 0;
}
