/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When events are enabled: by the times of -D, and by the commands that come through --control. */
#ifndef BRPERF_RECORD_CONTROL_H
#define BRPERF_RECORD_CONTROL_H

#include "util/base/error.h"
#include "util/base/vec.h"

#define CONTROL_LONGEST_COMMAND 255

/*
 * An engine calls control_start() as the program starts, and then whenever control_fd() is
 * readable or control_wait_ns() is over:
 *
 *	while (control_next(control)) {
 *		enable or disable, by control->is_enabled;
 *		control_done(control);
 *	}
 *
 * Zeroed is always enabled.
 */
struct control {
	bool starts_disabled;
	u64_vec switches_ms; /* the first enables, the next disables, and so on */
	const char *channel; /* as given to --control; may be NULL */
	/* Each may be NULL. They are called by control_done(), before the sender is answered. */
	void (*tell)(const char *news);
	void (*switched)(void *context);
	void *context;

	bool is_enabled;
	const char *event; /* the only one that the last switch is for, or NULL */
	bool wants_stop;

	bool is_open, owns_descriptors, has_ended, owes_answer;
	int commands, answers;
	u64 started_ns;
	size_t next_switch;
	char command[CONTROL_LONGEST_COMMAND + 1];
	size_t length;
};

/* "500", "-1" or "10-20,30-40". */
int control_parse_delay(struct control *control, const char *text, struct error *err);
/* Opens control->channel, if there is one. */
int control_open(struct control *control, struct error *err);
void control_close(struct control *control);

static inline bool control_may_switch(const struct control *control)
{
	return control->starts_disabled || control->channel;
}

void control_start(struct control *control);
/* -1 if there is nothing to poll. */
int control_fd(const struct control *control);
/* Until the next switch of -D, but at most @longest. */
u64 control_wait_ns(const struct control *control, u64 longest);
/* Does not block. Commands that switch nothing are answered at once. */
bool control_next(struct control *control);
void control_done(struct control *control);

/* Whether the last switch is for the event of this name. */
bool control_concerns(const struct control *control, const char *name);

#endif
