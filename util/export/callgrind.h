/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Callgrind's format: each instruction's cost, with calls and jumps. */
#ifndef BRPERF_EXPORT_CALLGRIND_H
#define BRPERF_EXPORT_CALLGRIND_H

#include "util/profile/profile.h"

/* The profile needs weighed_stacks_configure(). */
int callgrind_write(struct profile *profile, struct out *out, struct error *err);

#endif
