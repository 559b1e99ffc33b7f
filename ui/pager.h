/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pager, and colour in printed text. */
#ifndef BRPERF_UI_PAGER_H
#define BRPERF_UI_PAGER_H

#include <sys/types.h>

#include "util/base/error.h"
#include "util/base/out.h"

enum colour_mode { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };

/* For OPT_CHOICE. */
extern const char *const colour_mode_names[];

/* Standard output; on a terminal, by way of $PERF_PAGER, $PAGER or less. */
struct pager {
	struct out out;
	bool colour; /* on a terminal, unless NO_COLOR is set or it is dumb */
	pid_t pid;
};

void pager_open(struct pager *pager, enum colour_mode mode);
/* Flushes, and waits for the user to leave. A reader that went away is no error. */
int pager_close(struct pager *pager, struct error *err);

#define COLOUR_RED "\033[31m"
#define COLOUR_GREEN "\033[32m"
#define COLOUR_BLUE "\033[34m"
#define COLOUR_MAGENTA "\033[35m"
#define COLOUR_BOLD "\033[1m"
#define COLOUR_RESET "\033[m"

/* perf's thresholds. */
#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

/* Red, green or NULL. */
const char *percent_colour(double percent);

#endif
