/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes our anchors and memory out of the processes that run on. */
#ifndef BRPERF_SOFT_SAMPLE_LEAVING_H
#define BRPERF_SOFT_SAMPLE_LEAVING_H

#include "util/soft/sample/sampler.h"

void leave_program(struct sampler *sampler);

#endif
