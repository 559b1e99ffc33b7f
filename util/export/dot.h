/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Control-flow graphs for Graphviz. */
#ifndef BRPERF_EXPORT_DOT_H
#define BRPERF_EXPORT_DOT_H

#include "util/profile/profile.h"

/* The control-flow graphs, for Graphviz, of the functions that --symbols and --dsos leave. */
int dot_write(const struct profile *profile, const struct profile_event *event, struct out *out,
	      struct error *err);

#endif
