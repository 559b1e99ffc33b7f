/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way in to util/data: a recording's header, and its decoded records in time order. */
#ifndef BRPERF_DATA_READER_H
#define BRPERF_DATA_READER_H

#include "util/base/error.h"
#include "util/data/record.h"

/*
 * Reads a perf.data file, a --threads directory or a stream, in either byte order, compressed or
 * not. Views go through util/machine/session.h instead.
 *
 * How long things live: the header, its events and its strings, until reader_close(). The struct
 * record, and a sample's periods and reads, until the next reader_next(). What else a record points
 * to (branches, counters, call chain, raw data, names) until the next reader_next() too, unless
 * config.hold is set: then until a reader_release() covers it, and any thread may read it. So a
 * batch for other threads is copies of struct sample, followed by a reader_mark().
 */
struct reader;

struct reader_config {
	const char *path; /* "-": standard input. NULL: that if it is a pipe, or else perf.data */
	bool force; /* read a file that belongs to neither us nor root */
	bool without_estimates; /* save the memory of the facts' blocks and edges */
	bool hold;
	struct notes *notes; /* may be NULL */
};

struct record_counts {
	u64 total;
	u64 by_type[PERF_RECORD_HEADER_MAX];
	u64 unknown_type;
	u64 unknown_id; /* samples of no event in the header: skipped */
	u64 out_of_order;
};

/* NULL on failure. */
struct reader *reader_open(const struct reader_config *config, struct error *err);
/* The same over bytes that are aligned to 8 and outlive the reader. config->path names them. */
struct reader *reader_open_memory(const struct reader_config *config, const void *data, size_t size,
				  struct error *err);
void reader_close(struct reader *reader);

/* A stream may add events, build-ids and facts as it is read. */
const struct header *reader_header(const struct reader *reader);
/* For messages: the path, or "standard input". */
const char *reader_name(const struct reader *reader);
/* Of the records so far. */
const struct record_counts *reader_counts(const struct reader *reader);

/*
 * Gives 1 and the next record in perf's time order, or 0 at the end. A cut or damaged file gives
 * -1 once all that precedes the fault has been delivered: show the results, and then the error.
 */
int reader_next(struct reader *reader, const struct record **record, struct error *err);

/* For those who read no records: -1 if what was read so far is cut or damaged. */
int reader_check_header(const struct reader *reader, struct error *err);

/* Stands for all the records delivered so far. */
u64 reader_mark(const struct reader *reader);
/* Call it from the thread that reads. */
void reader_release(struct reader *reader, u64 mark);
/* After the last record, on any thread: the slow part of reader_close(), which changes nothing. */
void reader_drop_pages(const struct reader *reader);

/*
 * The fields of tracepoint samples, as perf script has them. Another process prints them, so ask
 * well ahead; they are taken in the same order, and taking waits unless some are ready. Each is
 * false if the file lacks the format, and then nothing is to be taken for that question. A damaged
 * format appends nothing, and is told at the end like other damage.
 */
bool reader_ask_tracepoint(struct reader *reader, const struct sample *sample);
size_t reader_tracepoints_ready(const struct reader *reader);
bool reader_take_tracepoint(struct reader *reader, struct out *out);
/* Appends the names of a tracepoint's own fields. */
void reader_tracepoint_fields(struct reader *reader, const struct event *event, string_vec *names);
/* Lets formats with %ps name kernel functions. @resolve gives NULL, or a name and its start. */
typedef const char *kernel_symbol_fn(void *context, u64 address, u64 *start);
void reader_set_kernel_resolver(struct reader *reader, kernel_symbol_fn *resolve, void *context);

#endif
