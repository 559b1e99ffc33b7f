/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints `top`'s table again and again. */
#ifndef BRPERF_UI_STDIO_TOP_H
#define BRPERF_UI_STDIO_TOP_H

#include "ui/live/live.h"
#include "ui/report.h"

/* Until the target ends or the output is closed. */
int stdio_top(struct live *live, const struct report_options *given, unsigned int nr_rows,
	      struct error *err);

#endif
