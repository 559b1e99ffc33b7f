/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Knows the runtimes that generate code, and how each is made to name it. */
#ifndef BRPERF_MACHINE_RUNTIMES_H
#define BRPERF_MACHINE_RUNTIMES_H

#include "util/machine/space.h"

/* What the user can do so that the next recording of this process has names for its JIT code. */
const char *runtime_naming_advice(const struct space *space);

#endif
