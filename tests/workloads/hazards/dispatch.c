// SPDX-License-Identifier: GPL-2.0-or-later
/* With syscall user dispatch on, any call of the recorder's would raise SIGSYS. */
#include <sys/prctl.h>

#include "hazard.h"

#define SET_SYSCALL_USER_DISPATCH 59

static volatile char blocks_calls;

static void on_call(int signal, siginfo_t *info, void *context)
{
	blocks_calls = 0;
	CHECK(!"a system call that the program did not make");
}

int main(void)
{
	struct sigaction after;

	handle(SIGSYS, on_call, 0);
	if (prctl(SET_SYSCALL_USER_DISPATCH, 1, 0, 0, &blocks_calls))
		return UNSUPPORTED;
	while (time_left()) {
		blocks_calls = 1;
		churn(5000000);
		blocks_calls = 0;
	}
	CHECK(!sigaction(SIGSYS, NULL, &after) && after.sa_sigaction == on_call);
	return passed();
}
