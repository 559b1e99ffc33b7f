/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes which CPUs share a core, a die and a socket. */
#ifndef BRPERF_RECORD_TOPOLOGY_H
#define BRPERF_RECORD_TOPOLOGY_H

#include "util/data/header.h"

/* Sets the CPU_TOPOLOGY feature, for header->nr_cpus_available CPUs. */
void topology_describe(struct header *header);

#endif
