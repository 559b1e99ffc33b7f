// SPDX-License-Identifier: GPL-2.0-or-later
/* Usage: stale-code memory|thread. Text that was long left alone changes, and the change runs at
 * once. */
#include "hazard.h"

#define CONSTANT_AT 1

int constant(void);
__asm__(".text\n.balign 4096");
FUNCTION(constant, "mov $1, %eax\nret\n.balign 4096");

static volatile int wanted = 1;
static volatile bool may_call = true, is_parked, is_over;

static void call_often(void)
{
	for (int i = 0; i < 1000; i++)
		CHECK(constant() == wanted);
}

static void *call_when_allowed(void *unused)
{
	while (!is_over) {
		if (may_call)
			call_often();
		else
			is_parked = true;
	}
	return NULL;
}

static void change_from_another_thread(void)
{
	pthread_t thread = start_thread(call_when_allowed, NULL);

	while (milliseconds(CLOCK_PROCESS_CPUTIME_ID) < budget_ms() / 2)
		usleep(1000);
	do {
		may_call = false;
		/* The first answer may be from before. */
		for (int i = 0; i < 2; i++) {
			for (is_parked = false; !is_parked;)
				sched_yield();
		}
		CHECK(!mprotect(constant, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC));
		((char *)constant)[CONSTANT_AT] = (char)(wanted ^= 3);
		CHECK(!mprotect(constant, PAGE, PROT_READ | PROT_EXEC));
		may_call = true;
		usleep(1000);
	} while (time_left());
	is_over = true;
	pthread_join(thread, NULL);
}

static int change_through_procfs(void)
{
	int memory = open("/proc/self/mem", O_WRONLY);

	while (time_left()) {
		for (int i = 0; i < 100; i++)
			call_often();
		if (milliseconds(CLOCK_PROCESS_CPUTIME_ID) < budget_ms() / 2)
			continue;
		wanted ^= 3;
		if (pwrite(memory, &(char){ (char)wanted }, 1, (off_t)constant + CONSTANT_AT) != 1)
			return UNSUPPORTED;
	}
	return passed();
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "memory"))
		return change_through_procfs();
	change_from_another_thread();
	return passed();
}
