/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the formats of tracepoints in a recording's tracing data. */
#ifndef BRPERF_DATA_TRACE_FORMATS_H
#define BRPERF_DATA_TRACE_FORMATS_H

#include "util/base/cursor.h"
#include "util/data/header.h"

/* Walks the formats in the tracing data. */
struct formats {
	struct cursor in;
	bool big_endian;
	u8 long_size;
	u32 page_size;
	u32 systems_left, formats_left;
	const char *system;
};

struct formats formats_of(const struct header *header);
bool next_format(struct formats *formats, struct cursor *text);

/* Gives the tracepoints that have no name that of their format. */
void tracing_name_events(struct header *header);

#endif
