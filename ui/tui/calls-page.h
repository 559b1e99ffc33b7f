/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The TUI's call trees: the whole program's, and a function's callers and callees. */
#ifndef BRPERF_UI_TUI_CALLS_PAGE_H
#define BRPERF_UI_TUI_CALLS_PAGE_H

#include "ui/call-options.h"
#include "ui/tui/page.h"

/*
 * Opens the callers and callees of @function, or with NULL the whole tree; or else tells the user
 * why not. It shows @event if that has call stacks, and otherwise the time.
 */
void open_calls(struct tui *tui, const struct profile_event *event,
		const struct call_options *options, const struct symbol *function);

#endif
