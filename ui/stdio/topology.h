/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints the features that --header shows only with -I. */
#ifndef BRPERF_UI_STDIO_TOPOLOGY_H
#define BRPERF_UI_STDIO_TOPOLOGY_H

#include "util/base/out.h"
#include "util/data/header.h"

/* Of a damaged feature, it prints what is whole. */
void print_topology(struct out *out, const struct header *header, enum feature feature);

#endif
