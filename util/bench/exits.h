/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a function, a loop or a part of either end by running off its end. */
#ifndef BRPERF_BENCH_EXITS_H
#define BRPERF_BENCH_EXITS_H

#include "util/bench/link.h"

/* Fills the code and fixups of @snippet, and notes what was changed. */
int exits_redirect(struct snippet *snippet, const struct linked_code *code, bool is_setup,
		   struct error *err);

#endif
