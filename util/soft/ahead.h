/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_AHEAD_H
#define BRPERF_SOFT_AHEAD_H

#include "util/soft/engine.h"

/* Translates a function that bursts will probably need. False if none is worth its cost now. */
bool ahead_translate(struct engine *engine);

#endif
