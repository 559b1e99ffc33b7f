/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lets script run ahead of the process that prints tracepoints' fields. */
#ifndef BRPERF_UI_SCRIPT_TRACE_TEXT_H
#define BRPERF_UI_SCRIPT_TRACE_TEXT_H

#include "util/machine/session.h"

struct trace_gap {
	size_t at;
	const struct event *event;
};

/* The lines wait in memory, with gaps for the fields, until those come. Set the first two. */
struct trace_text {
	struct session *session;
	struct out *out;
	struct out waiting;
	VEC(struct trace_gap) gaps;
};

/* Where to print a record. @sample may be NULL. */
static inline struct out *trace_text_out(struct trace_text *text, const struct sample *sample)
{
	return text->gaps.nr || (sample && sample->raw) ? &text->waiting : text->out;
}

/* Leaves a gap for the sample's fields. */
void trace_text_add(struct trace_text *text, const struct sample *sample);
/* After each record: passes on what is complete. */
void trace_text_flush(struct trace_text *text);
/* Passes on all, and frees it. */
void trace_text_finish(struct trace_text *text);

#endif
