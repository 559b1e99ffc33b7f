/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recognises the text that a program has copied onto huge pages, as llvm-bolt -hugify has it do. */
#ifndef BRPERF_RECORD_MOVED_TEXT_H
#define BRPERF_RECORD_MOVED_TEXT_H

#include "util/record/proc.h"

/* Gives such a mapping the path and the offset that it had, and marks it. */
void moved_text_restore(struct proc_maps *maps, pid_t pid);

#endif
