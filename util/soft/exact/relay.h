/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process that takes a digest of a command's output, and passes it on or drops it. */
#ifndef BRPERF_SOFT_EXACT_RELAY_H
#define BRPERF_SOFT_EXACT_RELAY_H

#include "util/base/error.h"

/* The order of the lines does not count, as that of parallel writers is chance. Starts zeroed. */
struct output_digest {
	u64 bytes;
	u64 whole_lines, last_line;
};

void output_digest_add(struct output_digest *digest, const u8 *data, size_t size);
bool output_digest_equal(const struct output_digest *a, const struct output_digest *b);

struct relay_report {
	struct output_digest digest;
	bool complete; /* nothing has the descriptor open any more */
	bool reader_left;
};

/*
 * Reads @from, which must not block, and writes to @to unless that is -1. It closes @from when @to
 * loses its reader, or after @limit bytes. It is no child of ours, and lives as long as there is a
 * writer, which a background process may be for longer than we run. Gives a handle, or -1.
 */
int relay_start(int from, int to, u64 limit, struct error *err);
/* Waits until all that was written so far has been passed on, and closes @handle. */
void relay_finish(int handle, struct relay_report *report);

#endif
