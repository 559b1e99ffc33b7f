// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: debugger [attach|hold]. It traces a child of its own, as debuggers and LeakSanitizer do.
 * With "hold" it prints the id of the child, and keeps it.
 */
#include <sys/ptrace.h>

#include "hazard.h"

int main(int argc, char **argv)
{
	bool attaches = argc > 1 && !strcmp(argv[1], "attach"), holds = argc > 1 && !attaches;
	int ends[2];
	pid_t child;
	char byte;

	CHECK(!pipe(ends));
	churn_to_the_end();
	child = fork();
	if (!child) {
		close(ends[1]);
		CHECK(attaches || (!ptrace(PTRACE_TRACEME, 0, 0, 0) && !raise(SIGSTOP)));
		_exit(read(ends[0], &byte, 1));
	}
	CHECK(!attaches || !ptrace(PTRACE_ATTACH, child, 0, 0));
	CHECK(status_of(child, 0) == W_STOPCODE(SIGSTOP));
	if (holds)
		CHECK(dprintf(STDOUT_FILENO, "%d\n", child) && !pause());
	CHECK(!ptrace(PTRACE_DETACH, child, 0, 0));
	close(ends[1]);
	CHECK(!status_of(child, 0));
	return passed();
}
