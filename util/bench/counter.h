/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens the cycle counter of the process that runs snippets. */
#ifndef BRPERF_BENCH_COUNTER_H
#define BRPERF_BENCH_COUNTER_H

#include "util/bench/method.h"
#include "util/data/abi.h"

/* Completes @attr as the user-mode cycles of the trial's child, and opens it. */
int counter_open(const struct trial *trial, struct perf_event_attr *attr, struct error *err);

#endif
