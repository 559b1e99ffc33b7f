/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways into the TUI. */
#ifndef BRPERF_UI_TUI_TUI_H
#define BRPERF_UI_TUI_TUI_H

#include "ui/annotate.h"
#include "ui/diff.h"
#include "ui/live/live.h"
#include "ui/report.h"

/* Whether standard output is a terminal that can show the TUI. */
bool tui_is_possible(void);

/* Each loads the recording, browses it until the user leaves, and then prints the notes. */
int tui_report(const struct report_options *given, struct error *err);
int tui_annotate(const struct annotate_options *options, struct error *err);
/* The same for the last seconds of @live, which the caller stops. */
int tui_top(struct live *live, const struct report_options *given, struct error *err);
int tui_diff(const struct diff_options *options, struct error *err);

#endif
