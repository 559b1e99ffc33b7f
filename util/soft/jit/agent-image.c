// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/agent-image.h"

#ifdef AGENT_IMAGE
__asm__(".pushsection .rodata\n"
	".globl agent_image, agent_image_size\n"
	"agent_image: .incbin \"" AGENT_IMAGE "\"\n"
	"1: .balign 4\n"
	"agent_image_size: .long 1b - agent_image\n"
	".popsection");
#else
const u8 agent_image[1];
const u32 agent_image_size;
#endif
