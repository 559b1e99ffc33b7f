/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine code of the agent, which is empty but on x86-64. */
#ifndef BRPERF_SOFT_JIT_AGENT_IMAGE_H
#define BRPERF_SOFT_JIT_AGENT_IMAGE_H

#include "util/base/types.h"

extern const u8 agent_image[];
extern const u32 agent_image_size;

#endif
