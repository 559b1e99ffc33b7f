/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds up the program's time and the recorder's, for the budget and for the facts. */
#ifndef BRPERF_SOFT_SAMPLE_ACCOUNTING_H
#define BRPERF_SOFT_SAMPLE_ACCOUNTING_H

#include "util/soft/sample/sampler.h"

/* After following_catch_up(). Time counts only if the events were enabled since the last call. */
void account_for_tick(struct sampler *sampler, bool was_enabled);
/* The same, and the time in the kernel too, which a tick leaves for later. */
void account_for_all(struct sampler *sampler, bool was_enabled);

#endif
