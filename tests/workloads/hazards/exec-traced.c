// SPDX-License-Identifier: GPL-2.0-or-later
/* Executes its arguments at the worst moment: just when it finds itself traced. */
#include "hazard.h"

static bool is_traced(int status_file)
{
	char text[256] = "";

	CHECK(pread(status_file, text, sizeof(text) - 1, 0) > 0);
	return !strstr(text, "TracerPid:\t0");
}

int main(int argc, char **argv)
{
	int status_file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);

	CHECK(argc > 2);
	while (!is_traced(status_file)) {
		CHECK(time_left());
		churn(100);
	}
	execv(argv[1], argv + 2);
	CHECK(false);
}
