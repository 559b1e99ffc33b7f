// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/script/trace-text.h"

#define MAX_WAITING_BYTES (1 << 20)

static void note_no_format(struct trace_text *text, const struct event *event)
{
	notes_add(&text->session->notes,
		  "the recording lacks the format of %s, so its fields are left out", event->name);
}

void trace_text_add(struct trace_text *text, const struct sample *sample)
{
	if (reader_ask_tracepoint(text->session->reader, sample))
		vec_push(&text->gaps, { text->waiting.len, sample->event });
	else
		note_no_format(text, sample->event);
}

static void fill_gaps(struct trace_text *text, size_t nr)
{
	struct out *waiting = &text->waiting;
	size_t done = 0;

	out_make_room(waiting, 1);
	for (size_t i = 0; i < nr; i++) {
		out_bytes(text->out, waiting->buf + done, text->gaps.v[i].at - done);
		done = text->gaps.v[i].at;
		if (!reader_take_tracepoint(text->session->reader, text->out))
			note_no_format(text, text->gaps.v[i].event);
	}
	text->gaps.nr -= nr;
	for (size_t i = 0; i < text->gaps.nr; i++) {
		text->gaps.v[i] = text->gaps.v[nr + i];
		text->gaps.v[i].at -= done;
	}
	waiting->len -= done;
	memmove(waiting->buf, waiting->buf + done, waiting->len);
	if (!text->gaps.nr) {
		out_bytes(text->out, waiting->buf, waiting->len);
		waiting->len = 0;
	}
}

void trace_text_flush(struct trace_text *text)
{
	size_t nr;

	if (likely(!text->waiting.len && !text->gaps.nr))
		return;
	nr = text->waiting.len > MAX_WAITING_BYTES ?
		     text->gaps.nr :
		     reader_tracepoints_ready(text->session->reader);
	if (nr || !text->gaps.nr)
		fill_gaps(text, nr);
}

void trace_text_finish(struct trace_text *text)
{
	fill_gaps(text, text->gaps.nr);
	out_free(&text->waiting);
	vec_free(&text->gaps);
}
