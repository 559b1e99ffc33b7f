// SPDX-License-Identifier: GPL-2.0-or-later
/* Usage: interactive repl|suspend|count|wait. Says which signals and lines reach it. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	struct pollfd watched[2] = { { .events = POLLIN }, { .events = POLLIN } };
	struct signalfd_siginfo info;
	char line[80];
	int signals = 0;
	sigset_t set;

	setlinebuf(stdout);
	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	sigaddset(&set, SIGRTMAX);
	if (!strcmp(mode, "repl"))
		sigaddset(&set, SIGINT);
	sigprocmask(SIG_BLOCK, &set, NULL);
	watched[0].fd = signalfd(-1, &set, 0);
	watched[1].fd = strcmp(mode, "count") ? STDIN_FILENO : -1;
	if (!strcmp(mode, "suspend"))
		raise(SIGTSTP);
	puts("listening");
	while (poll(watched, 2, -1) < 0 || watched[0].revents) {
		if (!watched[0].revents || read(watched[0].fd, &info, sizeof(info)) < 0)
			continue;
		if ((int)info.ssi_signo == SIGRTMAX)
			return printf("ended after %d signals\n", signals) < 0;
		printf("signal %d\n", ++signals);
	}
	if (!fgets(line, sizeof(line), stdin))
		return 1;
	return printf("read \"%.*s\" after %d signals\n", (int)strcspn(line, "\n"), line, signals) <
	       0;
}
