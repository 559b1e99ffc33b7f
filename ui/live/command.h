/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command that `top` starts, and whose output it keeps off the screen. */
#ifndef BRPERF_UI_LIVE_COMMAND_H
#define BRPERF_UI_LIVE_COMMAND_H

#include <signal.h>

#include "util/base/error.h"

/* Zeroed is none. */
struct live_command {
	pid_t pid;
	bool keeps_output;
	int output;
};

/* With @off_terminal, it reads nothing from a terminal, and what it writes to one is kept. */
int live_command_start(struct live_command *command, char **argv, const sigset_t *mask,
		       bool off_terminal, struct error *err);
/* Sends it SIGTERM, gives it a moment to end, and prints what was kept. */
void live_command_end(struct live_command *command);

#endif
