/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options of perf 6.12, so that those we lack are refused by name. */
#ifndef BRPERF_UI_PERF_OPTIONS_H
#define BRPERF_UI_PERF_OPTIONS_H

#include "util/base/arena.h"
#include "util/base/options.h"

/* @own, and then as unsupported ones those of perf's @command that they leave. */
const struct option *with_perf_options(const struct option *own, const char *command,
				       struct arena *arena);
/* Whether it is one of those that go before the command's name. */
bool is_perf_global_option(const char *word);

#endif
