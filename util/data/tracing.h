/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields of tracepoints, by the formats in the TRACING_DATA feature. See trace-server.h. */
#ifndef BRPERF_DATA_TRACING_H
#define BRPERF_DATA_TRACING_H

#include <sys/types.h>

#include "util/data/reader.h"

/* Zeroed is empty. The server starts when it is first needed. */
struct tracing {
	struct trace_message *message; /* NULL until then */
	pid_t server; /* 0 once it has failed */
	int socket;
	struct out questions; /* not yet sent */
	struct out answers;
	size_t answers_taken; /* bytes */
	size_t nr_open; /* asked and not taken: the unsent ones, those sent, and those answered */
	size_t nr_sent, nr_answered;
	kernel_symbol_fn *resolve;
	void *resolve_context;
};

/* Each gives 1, or 0 if there is no such format, or -1 with a text to follow the file's name. */
int tracing_ask(struct tracing *tracing, const struct header *header, const struct sample *sample,
		struct error *err);
int tracing_take(struct tracing *tracing, struct out *out, struct error *err);
/* Not while samples are being asked about. */
int tracing_fields(struct tracing *tracing, struct header *header, const struct event *event,
		   string_vec *names, struct error *err);
void tracing_free(struct tracing *tracing);

#endif
