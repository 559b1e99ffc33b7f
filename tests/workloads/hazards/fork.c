// SPDX-License-Identifier: GPL-2.0-or-later
/* Parent and child run the same code side by side. No other child appears. */
#include "hazard.h"

static OUT_OF_LINE void in_child(void)
{
	for (int i = 0; i < 400000; i++)
		churn(10);
}

int main(void)
{
	for (int round = 0; round < budget_ms() / 25 + 1; round++) {
		pid_t child;

		churn(200000);
		child = fork();
		if (!child) {
			in_child();
			_exit(round % 100);
		}
		churn(500000);
		CHECK(status_of(child, 0) == W_EXITCODE(round % 100, 0));
	}
	CHECK(waitpid(-1, NULL, __WALL | WNOHANG) < 0 && errno == ECHILD);
	return passed();
}
