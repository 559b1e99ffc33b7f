/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints a recording's header and its events' attributes. */
#ifndef BRPERF_UI_STDIO_HEADER_H
#define BRPERF_UI_STDIO_HEADER_H

#include "util/base/out.h"
#include "util/data/header.h"

/* --header and --header-only: from the first "# ========" to the "#" after the second. */
void print_header(struct out *out, const struct header *header, bool topology);

/* "type: 1 (software), size: 136, ...", where @equals is ": ". */
void print_attr(struct out *out, const struct header *header, const struct event *event,
		const char *equals);
/* "{cycles,instructions}" */
void print_group(struct out *out, const struct header *header, const struct event *leader);

#endif
