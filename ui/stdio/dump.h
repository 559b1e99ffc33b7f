/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints raw records and their statistics: report -D and --stats. */
#ifndef BRPERF_UI_STDIO_DUMP_H
#define BRPERF_UI_STDIO_DUMP_H

#include "util/machine/session.h"

/* Each reads a freshly opened session to its end, and gives -1 as session_next() does. */
int read_to_end(struct session *session, struct error *err);
int print_stats(struct out *out, struct session *session, struct error *err); /* --stats */
int print_dump(struct out *out, struct session *session, struct error *err); /* -D */

/* One record of -D. */
void print_record(struct out *out, const struct session *session, const struct session_item *item);
/* "PERF_RECORD_MMAP2 7/7: [0x1000(0x2000) @ ...\n", as script's --show-*-events prints it. */
void print_record_line(struct out *out, const struct record *record);

#endif
