/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The entries of a branch stack, each as FROM/TO/P/-/-/CYCLES/TYPE/SPECULATION. */
#ifndef BRPERF_UI_SCRIPT_ENTRIES_H
#define BRPERF_UI_SCRIPT_ENTRIES_H

#include "ui/script/state.h"

/* brstack, brstacksym and brstackoff */
void script_print_entries(struct script *script);

#endif
