// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/cli.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ui/perf-options.h"
#include "util/base/file.h"
#include "util/base/text.h"

static void (*volatile restore_before_exit)(void);

PRINTF_LIKE(1, 0) static void print_message(const char *fmt, va_list args)
{
	struct out raw = { 0 }, line = out_to_fd(STDERR_FILENO);

	out_vprintf(&raw, fmt, args);
	out_str(&line, "brperf: ");
	out_text(&line, out_string(&raw));
	out_char(&line, '\n');
	out_flush(&line);
	out_free(&line);
	out_free(&raw);
}

void cli_message(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_message(fmt, args);
	va_end(args);
}

void cli_usage_error(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_message(fmt, args);
	va_end(args);
	_exit(EXIT_USAGE);
}

void cli_parse(const struct command_line *spec, int *argc, char **argv)
{
	struct out out = out_to_fd(STDOUT_FILENO);
	struct command_line whole = *spec;
	struct arena arena = { 0 };
	struct error err;
	int ret;

	whole.options = with_perf_options(spec->options, argv[0], &arena);
	ret = options_parse(&whole, argc, argv, &err);
	arena_free(&arena);
	if (ret < 0)
		cli_usage_error("%s", err.text);
	if (ret == OPTIONS_WANT_HELP) {
		options_print_help(spec, &out);
		_exit(cli_finish_output(&out, &err) < 0);
	}
}

void cli_print_notes(struct notes *notes)
{
	for (size_t i = 0; i < notes->nr; i++)
		cli_message("%s", notes->lines[i]);
	if (notes->dropped)
		cli_message("%zu more notes are not shown", notes->dropped);
	notes_free(notes);
}

int cli_finish_output(struct out *out, struct error *err)
{
	int ret = 0;

	if (out_flush(out) < 0 && errno != EPIPE)
		ret = error_errno(err, "cannot write the output");
	out_free(out);
	return ret;
}

void cli_before_fatal_exit(void (*restore)(void))
{
	restore_before_exit = restore;
}

static _Noreturn void fatal_exit(const char *message)
{
	if (restore_before_exit)
		restore_before_exit();
	file_write_all(STDERR_FILENO, message, strlen(message));
	_exit(1);
}

void out_of_memory(void)
{
	fatal_exit("brperf: out of memory; raise the limit (ulimit -v) or free some\n");
}

static void on_bus_error(int signo, siginfo_t *info, void *context)
{
	if (info->si_code == BUS_ADRERR)
		fatal_exit(
			"brperf: a file shrank while it was being read; try again when nothing writes to it\n");
	raise(signo);
}

static void read_zeroes_instead(int signo, siginfo_t *info, void *context)
{
	uintptr_t page = getpagesize();

	if (info->si_code != BUS_ADRERR ||
	    mmap((void *)ALIGN_DOWN((uintptr_t)info->si_addr, page), page, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
		signal(signo, SIG_DFL);
		raise(signo);
	}
}

void cli_survive_shrinking_files(void)
{
	struct sigaction action = { .sa_sigaction = read_zeroes_instead, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, NULL);
}

void cli_catch_shrinking_files(void)
{
	struct sigaction action = {
		.sa_sigaction = on_bus_error,
		.sa_flags = SA_SIGINFO | SA_RESETHAND,
	};

	sigaction(SIGBUS, &action, NULL);
}
