/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The limits on what a recording may hold; Documentation/file-format.md lists them. */
#ifndef BRPERF_DATA_LIMITS_H
#define BRPERF_DATA_LIMITS_H

#include "util/base/types.h"

#define MAX_EVENTS 16384
#define MAX_EVENT_IDS (4 * MIB)
#define MAX_ATTR_SIZE 4096
#define MAX_PMUS 4096
#define MAX_PMU_CAPS 256
#define MAX_FEATURE_SIZE (1024 * MIB)
#define MAX_EVENT_CHANGES 256 /* times that events are described anew among the records */
#define MAX_DIRECTORY_FILES 4096

/* Compressed data may grow by this factor, once it is past the allowance. */
#define MAX_EXPANSION 4096
#define EXPANSION_ALLOWANCE (64 * MIB)

/* For libtraceevent: memory, and CPU time for the formats and each so many samples. */
#define MAX_TRACING_MEMORY (256 * MIB)
#define MAX_TRACING_SECONDS 2
#define TRACING_SAMPLES_IN_TIME 4096

/* Samples that wait for their user frames; and those frames, so that a chain fits a chunk. */
#define MAX_DEFERRED_BYTES (64 * MIB)
#define MAX_DEFERRED_FRAMES 4000

/* Beyond either, the oldest records are delivered without waiting for the end of the round. */
#define MAX_QUEUED_BYTES (128 * MIB)
#define MAX_QUEUED_RUNS (1 << 19)

#endif
