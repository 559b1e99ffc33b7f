/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads what a visit has found, and charges its cost. */
#ifndef BRPERF_SOFT_SAMPLE_HARVEST_H
#define BRPERF_SOFT_SAMPLE_HARVEST_H

#include "util/soft/sample/sampler.h"

/* Once it is over. */
void harvest_visit(struct sampler *sampler, const struct sampling_visit *visit);

#endif
