/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The queue that puts records in time order. */
#ifndef BRPERF_DATA_QUEUE_H
#define BRPERF_DATA_QUEUE_H

#include "util/data/record-iter.h"

/*
 * Puts records in time order. They arrive as long sorted runs, one from each ring buffer, so it
 * keeps only where each run starts and ends, and merges the runs. Equal times keep their order.
 */

struct sorted_run {
	u64 time; /* of its first record */
	u64 sequence;
	const u8 *at, *end;
	struct chunk *chunk; /* NULL: the bytes are the file's own */
	u64 offset;
	bool was_compressed;
};

/* Zeroed, with @header set, is empty. */
struct queue {
	const struct header *header;
	VEC(struct sorted_run) heap;
	struct sorted_run open; /* the one still growing, if .at */
	u64 open_last_time, nr_runs;
	u64 max_time, next_limit;
	u64 limit; /* records up to this time may leave */
	bool relieving; /* and so may any, until we are well within our limits */

	struct chunk *current; /* being filled */
	struct chunk *retired, *last_retired;
	u64 queued_bytes;
	u64 delivered; /* the number of records; the reader counts them */
};

/* Gives the record aligned and in the host's order: where it lies, or else as a copy. */
const struct perf_event_header *queue_store(struct queue *queue, const struct raw_record *raw);
/* Up to 96 KiB that last as long as the next record to be delivered. */
void *queue_make_room(struct queue *queue, size_t size);
/* For the record that was just stored. */
void queue_push(struct queue *queue, const struct perf_event_header *bytes,
		const struct raw_record *raw, u64 time);
/* NULL if no record may leave yet. */
const struct perf_event_header *queue_pop(struct queue *queue, u64 *offset);

void queue_finish_round(struct queue *queue);
void queue_finish(struct queue *queue);
/* Frees the copies that were delivered up to @mark, a past value of queue->delivered. */
void queue_release(struct queue *queue, u64 mark);
void queue_free(struct queue *queue);

#endif
