// SPDX-License-Identifier: GPL-2.0-or-later
/* Usage: sanitized [thread]. Built with LeakSanitizer, it is still busy as that checks it. */
#include "hazard.h"

static void *churn_for_ever(void *unused)
{
	void *volatile only_here = malloc(1);

	while (only_here)
		churn(100000);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		start_thread(churn_for_ever, NULL);
	churn_to_the_end();
	/* Not by passed(), as dprintf() leaks in some C libraries. */
	return puts("ok") < 0;
}
