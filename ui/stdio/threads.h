/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints each thread's total of each event: report -T. */
#ifndef BRPERF_UI_STDIO_THREADS_H
#define BRPERF_UI_STDIO_THREADS_H

#include "util/base/out.h"
#include "util/profile/profile.h"

/* The profile has sample tallies by thread. */
void print_thread_totals(struct out *out, const struct profile *profile);

#endif
