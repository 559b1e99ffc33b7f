// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/control.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/text.h"

/* With its NUL, as perf sends it: programs read these five bytes. */
static const char answer[] = "ack\n";

static bool add_switch(struct control *control, u64 ms)
{
	u64_vec *switches = &control->switches_ms;

	if (ms > UINT32_MAX || (switches->nr && ms <= *vec_last(switches)))
		return false;
	vec_push(switches, ms);
	return true;
}

static bool parse_spans(struct control *control, const char *text)
{
	struct arena arena = { 0 };
	string_vec spans = { 0 };
	bool valid;
	u64 first, last;

	text_split(&arena, text, ",", &spans);
	valid = spans.nr;
	vec_for_each(span, &spans)
		valid = valid && parse_u64_range(*span, &first, &last) &&
			add_switch(control, first) && add_switch(control, last);
	vec_free(&spans);
	arena_free(&arena);
	return valid;
}

int control_parse_delay(struct control *control, const char *text, struct error *err)
{
	u64 ms = 1;
	bool valid;

	control->switches_ms.nr = 0;
	if (parse_u64(text, &ms))
		valid = !ms || add_switch(control, ms);
	else
		valid = !strcmp(text, "-1") || parse_spans(control, text);
	control->starts_disabled = ms;
	if (!valid)
		return error_set(
			err,
			"'%s' is not a delay in milliseconds, -1, or rising spans such as 10-20,30-40",
			text);
	return 0;
}

/* For both reading and writing, so that it neither waits for the other side nor ends with it. */
static int open_fifo(const char *path, struct error *err)
{
	struct stat status;
	int fd;

	if (stat(path, &status) < 0 || !S_ISFIFO(status.st_mode))
		return error_set(err, "--control: %s is not a FIFO; make one with mkfifo", path);
	fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? error_errno(err, "--control: cannot open %s", path) : fd;
}

static int take_descriptor(const char *text, int wrong_mode, struct error *err)
{
	u64 fd;
	int flags = parse_u64(text, &fd) && fd <= INT_MAX ? fcntl((int)fd, F_GETFL) : -1;

	if (flags < 0 || (flags & O_ACCMODE) == wrong_mode)
		return error_set(
			err,
			"--control: '%s' is not a descriptor that is open for %s; in bash, exec {fd}<>FIFO opens one",
			text, wrong_mode == O_WRONLY ? "reading" : "writing");
	return (int)fd;
}

static int open_end(const struct control *control, const char *name, int wrong_mode,
		    struct error *err)
{
	return control->owns_descriptors ? open_fifo(name, err) :
					   take_descriptor(name, wrong_mode, err);
}

int control_open(struct control *control, struct error *err)
{
	const char *channel = control->channel;
	char *first, *second;
	bool failed;

	if (!channel)
		return 0;
	control->owns_descriptors = starts_with(channel, "fifo:");
	if (!control->owns_descriptors && !starts_with(channel, "fd:"))
		return error_set(
			err, "--control takes fifo:COMMANDS[,ACKS] or fd:COMMANDS[,ACKS], not '%s'",
			channel);
	second = xstrdup(strchr(channel, ':') + 1);
	first = strsep(&second, ",");
	control->is_open = true;
	control->answers = -1;
	control->commands = open_end(control, first, O_WRONLY, err);
	failed = control->commands < 0;
	if (!failed && second && *second) {
		control->answers = open_end(control, second, O_RDONLY, err);
		failed = control->answers < 0;
	}
	free(first);
	return failed ? -1 : 0;
}

void control_close(struct control *control)
{
	if (control->is_open && control->owns_descriptors) {
		if (control->commands >= 0)
			close(control->commands);
		if (control->answers >= 0)
			close(control->answers);
	}
	control->is_open = false;
	vec_free(&control->switches_ms);
}

static void tell(const struct control *control, const char *news)
{
	if (control->tell)
		control->tell(news);
}

void control_start(struct control *control)
{
	control->is_enabled = !control->starts_disabled;
	control->event = NULL;
	control->wants_stop = false;
	control->next_switch = 0;
	control->started_ns = monotonic_ns();
	if (control->starts_disabled)
		tell(control, "Events disabled");
}

int control_fd(const struct control *control)
{
	return control->is_open && !control->has_ended ? control->commands : -1;
}

u64 control_wait_ns(const struct control *control, u64 longest)
{
	u64 due, now;

	if (control->next_switch == control->switches_ms.nr)
		return longest;
	due = control->started_ns + control->switches_ms.v[control->next_switch] * NSEC_PER_MSEC;
	now = monotonic_ns();
	return MIN(due - MIN(now, due), longest);
}

/* The user's descriptors may block, and are shared, so their flags are not ours to change. */
static bool is_ready(int fd, short events)
{
	return fd >= 0 && poll(&(struct pollfd){ .fd = fd, .events = events }, 1, 0) > 0;
}

/* A command ends with its line, at a NUL, or with what has been sent so far. */
static bool read_command(struct control *control)
{
	char c;

	control->length = 0;
	for (int i = 0; i < CONTROL_LONGEST_COMMAND && is_ready(control_fd(control), POLLIN); i++) {
		if (read(control->commands, &c, 1) != 1)
			control->has_ended = true;
		else if (!c || c == '\n' || c == '\r')
			break;
		else if (control->length || !isblank((u8)c))
			control->command[control->length++] = c;
	}
	while (control->length && isblank((u8)control->command[control->length - 1]))
		control->length--;
	control->command[control->length] = '\0';
	return control->length;
}

static void acknowledge(struct control *control)
{
	if (control->owes_answer && is_ready(control->answers, POLLOUT) &&
	    write(control->answers, answer, sizeof(answer)) < 0)
		tell(control, "--control: nobody reads the acknowledgements");
	control->owes_answer = false;
}

/* Tells whether it is a switch. */
static bool obey(struct control *control)
{
	char *rest = control->command, news[CONTROL_LONGEST_COMMAND + 128];
	const char *word = strsep(&rest, " \t");

	control->owes_answer = true;
	if (!strcmp(word, "enable") || !strcmp(word, "disable")) {
		control->is_enabled = !strcmp(word, "enable");
		control->event = rest && *rest ? rest : NULL;
		return true;
	}
	if (!strcmp(word, "stop")) {
		control->wants_stop = true;
	} else if (strcmp(word, "ping") != 0) {
		snprintf(
			news, sizeof(news),
			"--control: unknown command '%s'; there are enable, disable, ping and stop",
			word);
		tell(control, news);
	}
	acknowledge(control);
	return false;
}

bool control_next(struct control *control)
{
	if (!control_wait_ns(control, 1)) {
		control->is_enabled = control->next_switch++ % 2 == 0;
		control->event = NULL;
		return true;
	}
	/* Bounded, so that a sender that never pauses cannot keep the engine here. */
	for (int i = 0; i < CONTROL_LONGEST_COMMAND && is_ready(control_fd(control), POLLIN); i++) {
		if (read_command(control) && obey(control))
			return true;
	}
	return false;
}

void control_done(struct control *control)
{
	if (control->switched)
		control->switched(control->context);
	if (!control->event)
		tell(control, control->is_enabled ? "Events enabled" : "Events disabled");
	acknowledge(control);
}

bool control_concerns(const struct control *control, const char *name)
{
	return !control->event || !strcmp(control->event, name);
}
