/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Translates more code, inside the program. */
#ifndef BRPERF_SOFT_X86_AGENT_EXTEND_H
#define BRPERF_SOFT_X86_AGENT_EXTEND_H

#include "util/soft/x86/code-cache.h"

/*
 * The program has left translated code at @site, and wants to go on at slot.pc. Translates that if
 * it is new, and sees to it that the same way will not come here again. Gives LEAVE_NOT_YET and the
 * offset of the code in @entry, or why there is none.
 */
enum leave_reason extend_cache(const struct code_cache *cache, u32 site, enum flavour flavour,
			       u32 *entry);

#endif
