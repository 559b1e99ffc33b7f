/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints the events' part of --header. */
#ifndef BRPERF_UI_STDIO_HEADER_EVENTS_H
#define BRPERF_UI_STDIO_HEADER_EVENTS_H

#include "util/data/reader.h"

struct event_list_style {
	bool frequency, groups, attributes, trace_fields;
};

void print_event_list(struct out *out, struct reader *reader, const struct event_list_style *style);

#endif
