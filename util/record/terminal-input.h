/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pseudoterminal as standard input, which takes typed text only when the command asks. */
#ifndef BRPERF_RECORD_TERMINAL_INPUT_H
#define BRPERF_RECORD_TERMINAL_INPUT_H

#include "util/record/stand-in.h"

/*
 * The real terminal still edits, echoes and makes signals, in the modes that the command sets on
 * this one. This one only queues (EXTPROC).
 */
struct terminal_input {
	const struct stdio_original *original;
	struct stand_in ends;
	int probe; /* their end again, but it does not block */
	struct termios modes; /* as last seen */
};

int terminal_input_open(struct terminal_input *terminal, const struct stdio_original *original,
			struct stand_in ends, struct error *err);
/* Keeps up with the command's modes. If @mirror, so does the real terminal. */
void terminal_input_follow(struct terminal_input *terminal, bool mirror);
bool terminal_input_is_wanted(const struct terminal_input *terminal);
/* Takes up to one line from the real terminal, if one is typed and wanted. Gives its length. */
size_t terminal_input_take(const struct terminal_input *terminal, u8 *buf, size_t size);
void terminal_input_close(struct terminal_input *terminal);

#endif
