/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The writer's back end: it takes whole records, and makes a file or a stream of them. */
#ifndef BRPERF_DATA_OUTPUT_H
#define BRPERF_DATA_OUTPUT_H

#include "util/data/output-file.h"
#include "util/data/preamble.h"
#include "util/data/writer.h"

struct output {
	struct header *header;
	const char *name; /* for messages */
	int fd; /* where the bytes go: one of the descriptors below */

	struct output_file regular; /* if it has a path */
	int device; /* or else standard output, a FIFO or a device */
	int standby; /* for a device that may get a second version, or -1 */
	struct staged_file staged; /* the first version for such a device, or a file's second */

	bool is_stream, swap;
	struct file_outline file;
	struct stream_outline stream;
	struct ZSTD_CCtx_s *zstd;
	u64 bytes_in, bytes_out;
	struct out scratch;
};

/* Writes all that precedes the records. Call output_close() after a failure too. */
int output_open(struct output *output, const struct writer_config *config, struct header *header,
		struct error *err);
/* See writer_commit() and writer_discard(). */
int output_commit(struct output *output, struct error *err);
void output_discard(struct output *output);
/* @records may be changed. */
int output_write(struct output *output, void *records, size_t size, struct error *err);
int output_finish(struct output *output, struct error *err);
void output_close(struct output *output);

/* Whether the records lie in a regular file as they were given. */
static inline bool output_is_plain(const struct output *output)
{
	return !output->is_stream && !output->swap && !output->zstd;
}

/* Starts a second version of a committed output, without records. Close it after a failure too. */
int output_open_twin(struct output *twin, struct output *output, struct error *err);
/* The output goes on from where the twin is. */
int output_replace(struct output *output, struct output *twin, struct error *err);

#endif
