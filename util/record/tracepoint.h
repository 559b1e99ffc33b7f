/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds tracepoints and their formats in tracefs. */
#ifndef BRPERF_RECORD_TRACEPOINT_H
#define BRPERF_RECORD_TRACEPOINT_H

#include "util/base/arena.h"
#include "util/base/error.h"
#include "util/base/out.h"
#include "util/base/vec.h"

struct tracepoint {
	const char *name; /* system:event */
	u64 id;
};

typedef VEC(struct tracepoint) tracepoint_vec;

/* Appends those that match system:event, which may hold wildcards. To match none is an error. */
int tracepoints_find(const char *pattern, struct arena *arena, tracepoint_vec *found,
		     struct error *err);
/* The payload of the tracing data feature, with the formats of the tracepoints of these @names. */
int tracepoints_encode(const string_vec *names, struct out *out, struct error *err);

#endif
