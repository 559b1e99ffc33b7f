// SPDX-License-Identifier: GPL-2.0-or-later
/* A signal that a system call raises or unblocks is handled before the call seems to return. */
#include "hazard.h"

static volatile long handled;

static void count(int signal, siginfo_t *info, void *context)
{
	handled++;
}

int main(void)
{
	sigset_t pipe_signal;
	int ends[2];

	sigemptyset(&pipe_signal);
	sigaddset(&pipe_signal, SIGPIPE);
	handle(SIGPIPE, count, 0);
	CHECK(!pipe(ends) && !close(ends[0]));
	while (time_left()) {
		long before = handled;

		churn(2000);
		CHECK(write(ends[1], "", 1) < 0 && errno == EPIPE && handled == before + 1);
		churn(2000);
		CHECK(!sigprocmask(SIG_BLOCK, &pipe_signal, NULL));
		CHECK(write(ends[1], "", 1) < 0 && handled == before + 1);
		churn(2000);
		CHECK(!sigprocmask(SIG_UNBLOCK, &pipe_signal, NULL) && handled == before + 2);
	}
	return passed();
}
