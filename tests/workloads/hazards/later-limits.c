// SPDX-License-Identifier: GPL-2.0-or-later
/* Limits that come after the first bursts leave room as they would, and so would a core dump. */
#include <sys/resource.h>

#include "hazard.h"

#define MIB (1L << 20)

struct footprint {
	long all, dumped;
};

static struct footprint footprint(void)
{
	FILE *maps = fopen("/proc/self/smaps", "r");
	struct footprint sum = { 0 };
	char line[512];
	long size = 0;

	while (fgets(line, sizeof(line), maps)) {
		if (sscanf(line, "Size: %ld", &size) == 1)
			sum.all += size * 1024;
		if (!strncmp(line, "VmFlags:", 8) && !strstr(line, " dd"))
			sum.dumped += size * 1024;
	}
	fclose(maps);
	return sum;
}

int main(void)
{
	struct footprint before = (footprint(), footprint());
	struct rlimit room = { before.all + 64 * MIB, RLIM_INFINITY },
		      locked = { 8 * MIB, 8 * MIB };
	void *memory;

	churn_to_the_end();
	CHECK(footprint().dumped == before.dumped);
	CHECK(!setrlimit(RLIMIT_AS, &room) && (memory = malloc(56 * MIB)));
	free(memory);
	if (!setrlimit(RLIMIT_MEMLOCK, &locked) && (geteuid() || !setuid(65534)))
		CHECK(!mlockall(MCL_CURRENT));
	return passed();
}
