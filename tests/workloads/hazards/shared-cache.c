// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs until it has had a code cache for a while, and prints the cache's inode and whether it can
 * be made writable. With an argument, it changes its own code once it has the cache.
 */
#include "hazard.h"

#ifndef VERSION
#define VERSION 1
#endif

#define STRING(value) #value
#define RETURNS(value) "mov $" STRING(value) ", %eax; ret"

int version(void);
FUNCTION(version, RETURNS(VERSION));

static void work(int expected)
{
	for (int i = 0; i < 1000000; i++)
		CHECK(version() == expected);
}

static bool find_cache(void **start, unsigned long *inode)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	bool found = false;
	char line[512];

	CHECK(maps);
	while (!found && fgets(line, sizeof(line), maps))
		found = strstr(line, "memfd:brperf") &&
			sscanf(line, "%p-%*x r-xs %*x %*s %lu", start, inode) == 2;
	fclose(maps);
	return found;
}

static void patch_version(int value)
{
	char *operand = (char *)version + 1, *page = operand - (uintptr_t)operand % PAGE;

	CHECK(!mprotect(page, 2 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC));
	memcpy(operand, &value, sizeof(value));
	CHECK(!mprotect(page, 2 * PAGE, PROT_READ | PROT_EXEC));
}

int main(int argc, char **argv)
{
	int expected = argc > 1 ? atoi(argv[1]) : VERSION;
	unsigned long inode;
	void *cache;

	while (!find_cache(&cache, &inode))
		work(VERSION);
	if (argc > 1)
		patch_version(expected);
	for (int i = 0; i < 80; i++)
		work(expected);
	/* Only its first page, which is never used. */
	printf("%lu %s\n", inode, mprotect(cache, PAGE, PROT_WRITE) ? "sealed" : "own");
	return 0;
}
