/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The instructions that ran between the branches of a stack. */
#ifndef BRPERF_UI_SCRIPT_PATH_H
#define BRPERF_UI_SCRIPT_PATH_H

#include "ui/script/state.h"

/* brstackinsn and its kin */
void script_print_path(struct script *script);

#endif
