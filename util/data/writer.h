/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way out of util/data: makes a recording from a header and records. */
#ifndef BRPERF_DATA_WRITER_H
#define BRPERF_DATA_WRITER_H

#include "util/base/error.h"
#include "util/data/record.h"

/*
 * Writes a perf.data. A file opens at every moment, with its event names, groups and counter
 * widths, also if the recorder is killed or the disk fills.
 *
 * Adding does not fail: after a write error the rest is dropped, and the next writer_flush() or
 * writer_finish() tells. One thread at a time.
 */
struct writer;

struct writer_config {
	const char *path; /* "-": standard output. That, or a FIFO, gets the pipe format */
	bool pipe_format; /* in a file too */
	int zstd_level; /* 0: no compression */
	bool other_byte_order;
	u64 time_shift; /* is added to every time but 0, except by writer_add_raw() */
	bool rewritable; /* for writer_rewrite(); a pipe then gets nothing until the end */
};

/*
 * Creates the file with mode 0600. One that is there stays until writer_commit(). NULL on failure,
 * also if another writer has the path. It borrows config->path.
 *
 * The writer borrows @header until it is freed. Events, their ids and their groups must be there
 * by now; an event without an id gets one. Features may be added up to writer_finish(). The writer
 * sets the sample times and the compression.
 */
struct writer *writer_open(const struct writer_config *config, struct header *header,
			   struct error *err);

/*
 * The recording has begun: it takes its name, and an earlier one becomes PATH.old. Rewriting and
 * finishing imply it. A failure counts as a write error.
 */
void writer_commit(struct writer *writer);

/* Anything that record_encode() takes. A NULL sample.event stands for the first event. */
void writer_add(struct writer *writer, const struct record *record);
/* A whole record as the kernel gives it: contiguous and aligned to 8. */
void writer_add_raw(struct writer *writer, const struct perf_event_header *bytes);

/* The values in sample->reads are running totals, one for each member of the group. */
void writer_sample(struct writer *writer, const struct sample *sample);

/*
 * Side-band records, with a sample id made of their own pid and tid, @time, and CPU 0. Time 0
 * means "from the start". writer_mmap() writes MMAP2; a pid of NO_PID makes it the kernel's.
 */
void writer_mmap(struct writer *writer, u64 time, const struct record_mmap *mmap);
void writer_comm(struct writer *writer, u64 time, const struct record_comm *comm);
void writer_fork(struct writer *writer, const struct record_task *task);
void writer_exit(struct writer *writer, const struct record_task *task);

/*
 * Promises that no later record is older than the newest one before the previous round's end.
 * Readers sort within that window. Does nothing if the round is empty.
 */
void writer_finish_round(struct writer *writer);

/* Hands what was added to the kernel, where it survives us. It also happens every 256 KiB. */
int writer_flush(struct writer *writer, struct error *err);

/* Adds to @to whatever is to take the place of the record @bytes. */
typedef int writer_rewrite_fn(void *context, const struct perf_event_header *bytes,
			      struct writer *to, struct error *err);
/* Passes each record so far, in order, through @fn. On failure they stay as they were. */
int writer_rewrite(struct writer *writer, writer_rewrite_fn *fn, void *context, struct error *err);

u64 writer_time_shift(const struct writer *writer);

struct writer_totals {
	u64 samples; /* without the hidden ones */
	u64 record_bytes; /* before compression */
	u64 file_bytes;
};

struct writer_totals writer_totals(const struct writer *writer);

/* Writes the features. Only writer_totals() and writer_free() may follow. */
int writer_finish(struct writer *writer, struct error *err);
/* Before a commit, leaves all files as they were found; after it, the recording stays unfinished.
 */
void writer_discard(struct writer *writer);
void writer_free(struct writer *writer);

#endif
