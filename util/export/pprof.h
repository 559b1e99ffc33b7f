/* SPDX-License-Identifier: GPL-2.0-or-later */
/* pprof's profile.proto, gzipped: for go tool pprof, Go's PGO and fleet profilers. */
#ifndef BRPERF_EXPORT_PPROF_H
#define BRPERF_EXPORT_PPROF_H

#include "util/export/weighed-stacks.h"

/* For the labels, the profile needs TALLY_THREAD. */
void pprof_write(const struct weighed_stacks *stacks, bool inlined, struct out *out);

#endif
