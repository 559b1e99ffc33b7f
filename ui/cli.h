/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Option parsing, messages and exit paths for the subcommands. */
#ifndef BRPERF_UI_CLI_H
#define BRPERF_UI_CLI_H

#include "util/base/options.h"

#define EXIT_USAGE 129 /* as perf's */

/* options_parse(), but it prints the help or the error and exits. */
void cli_parse(const struct command_line *spec, int *argc, char **argv);
_Noreturn void cli_usage_error(const char *fmt, ...) PRINTF_LIKE(1, 2);

/* One line on stderr, after "brperf: ". Control characters do not get through. */
void cli_message(const char *fmt, ...) PRINTF_LIKE(1, 2);
/* Prints the notes as messages, and empties them. */
void cli_print_notes(struct notes *notes);

/* Flushes and frees @out. A reader that went away is no error. */
int cli_finish_output(struct out *out, struct error *err);

/* Turns the SIGBUS of a mapped file that shrank into a message and an exit status. */
void cli_catch_shrinking_files(void);
/* For a recorder, which must outlive a program that overwrites its own files: they read as zero. */
void cli_survive_shrinking_files(void);
/* @restore, which must be async-signal-safe, runs before that message and the out-of-memory one. */
void cli_before_fatal_exit(void (*restore)(void));

#endif
