/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_X86_AGENT_IMAGE_H
#define BRPERF_SOFT_X86_AGENT_IMAGE_H

#include "util/base/types.h"

/* What the Makefile builds from util/soft/agent. Empty but on x86-64. */
extern const u8 agent_image[];
extern const u32 agent_image_size;

#endif
