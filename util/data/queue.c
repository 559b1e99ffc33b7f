// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/queue.h"

#include "util/data/limits.h"

#define CHUNK_SIZE (96 * 1024)

/* Holds copies of records. */
struct chunk {
	struct chunk *next;
	u64 mark; /* once retired: the last record that can point into it */
	size_t users; /* runs, and the queue while it fills it */
	size_t used;
	u8 bytes[CHUNK_SIZE] __attribute__((aligned(8)));
};

static void drop_chunk(struct queue *queue, struct chunk *chunk)
{
	if (!chunk || --chunk->users)
		return;
	chunk->mark = queue->delivered + 1;
	chunk->next = NULL;
	*(queue->retired ? &queue->last_retired->next : &queue->retired) = chunk;
	queue->last_retired = chunk;
	queue->queued_bytes -= CHUNK_SIZE;
}

void queue_release(struct queue *queue, u64 mark)
{
	while (queue->retired && queue->retired->mark <= mark) {
		struct chunk *chunk = queue->retired;

		queue->retired = chunk->next;
		free(chunk);
	}
}

void *queue_make_room(struct queue *queue, size_t size)
{
	struct chunk *chunk = queue->current;

	if (!chunk || CHUNK_SIZE - chunk->used < size) {
		drop_chunk(queue, chunk);
		chunk = queue->current = xmalloc(sizeof(*chunk));
		chunk->users = 1;
		chunk->used = 0;
		queue->queued_bytes += CHUNK_SIZE;
	}
	chunk->used += ALIGN_UP(size, 8);
	return chunk->bytes + chunk->used - ALIGN_UP(size, 8);
}

const struct perf_event_header *queue_store(struct queue *queue, const struct raw_record *raw)
{
	struct perf_event_header *copy;

	if (raw->lasting && !queue->header->swapped && !((uintptr_t)raw->bytes % 8))
		return (const struct perf_event_header *)raw->bytes;
	copy = memcpy(queue_make_room(queue, raw->header.size), raw->bytes, raw->header.size);
	if (queue->header->swapped)
		record_swap(copy, queue->header, SWAP_TO_HOST);
	return copy;
}

static bool precedes(const struct sorted_run *a, const struct sorted_run *b)
{
	return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

static void close_run(struct queue *queue)
{
	size_t at = queue->heap.nr;

	if (!queue->open.at)
		return;
	vec_add(&queue->heap);
	for (; at && precedes(&queue->open, &queue->heap.v[(at - 1) / 2]); at = (at - 1) / 2)
		queue->heap.v[at] = queue->heap.v[(at - 1) / 2];
	queue->heap.v[at] = queue->open;
	queue->open.at = NULL;
}

static void sift_first_down(struct queue *queue)
{
	struct sorted_run *runs = queue->heap.v, moved = runs[0];
	size_t at = 0, child;

	while ((child = 2 * at + 1) < queue->heap.nr) {
		child += child + 1 < queue->heap.nr && precedes(&runs[child + 1], &runs[child]);
		if (!precedes(&runs[child], &moved))
			break;
		runs[at] = runs[child];
		at = child;
	}
	runs[at] = moved;
}

static bool continues_run(const struct queue *queue, const u8 *at, const struct raw_record *raw,
			  u64 time)
{
	const struct sorted_run *run = &queue->open;

	return run->at && run->end == at && time >= queue->open_last_time &&
	       run->was_compressed == raw->was_compressed &&
	       raw->offset == run->offset + (run->was_compressed ? 0 : run->end - run->at);
}

static bool is_fuller_than(const struct queue *queue, unsigned int percent)
{
	return queue->queued_bytes > MAX_QUEUED_BYTES / 100 * percent ||
	       queue->heap.nr > (size_t)MAX_QUEUED_RUNS / 100 * percent;
}

void queue_push(struct queue *queue, const struct perf_event_header *bytes,
		const struct raw_record *raw, u64 time)
{
	const u8 *at = (const u8 *)bytes;

	queue->max_time = queue->open.at || queue->heap.nr ? MAX(queue->max_time, time) : time;
	queue->limit = 0;
	if (!continues_run(queue, at, raw, time)) {
		close_run(queue);
		queue->open = (struct sorted_run){
			.time = time,
			.sequence = queue->nr_runs++,
			.at = at,
			.chunk = at == raw->bytes ? NULL : queue->current,
			.offset = raw->offset,
			.was_compressed = raw->was_compressed,
		};
		if (queue->open.chunk)
			queue->open.chunk->users++;
		if (is_fuller_than(queue, 100))
			queue->relieving = true;
	}
	queue->open.end = at + raw->header.size;
	queue->open_last_time = time;
	if (queue->relieving)
		close_run(queue);
}

/* A mapped file can change under us, so a size that was checked once is checked again. */
static bool starts_with_record(const struct sorted_run *run)
{
	const struct perf_event_header *bytes = (const struct perf_event_header *)run->at;
	size_t left = run->end - run->at;

	return left >= sizeof(*bytes) && !((uintptr_t)run->at % 8) &&
	       bytes->size >= sizeof(*bytes) && bytes->size <= left;
}

const struct perf_event_header *queue_pop(struct queue *queue, u64 *offset)
{
	struct sorted_run *run = queue->heap.v;
	const struct perf_event_header *bytes;
	size_t size;

	if (queue->relieving)
		queue->relieving = queue->heap.nr && is_fuller_than(queue, 90);
	if (!queue->heap.nr || (run->time > queue->limit && !queue->relieving))
		return NULL;
	bytes = (const struct perf_event_header *)run->at;
	size = MIN(bytes->size, (size_t)(run->end - run->at));
	*offset = run->offset;
	run->at += size;
	run->offset += run->was_compressed ? 0 : size;
	if (starts_with_record(run)) {
		prefetch_record(run->at, run->end - run->at, size);
		run->time = record_time((const struct perf_event_header *)run->at, queue->header);
	} else {
		drop_chunk(queue, run->chunk);
		*run = queue->heap.v[--queue->heap.nr];
	}
	sift_first_down(queue);
	return bytes;
}

/* What a round brings may be older than the last round's newest, but not than the one before. */
void queue_finish_round(struct queue *queue)
{
	close_run(queue);
	queue->limit = queue->next_limit;
	queue->next_limit = queue->max_time;
}

void queue_finish(struct queue *queue)
{
	close_run(queue);
	queue->limit = UINT64_MAX;
}

void queue_free(struct queue *queue)
{
	close_run(queue);
	vec_for_each(run, &queue->heap)
		drop_chunk(queue, run->chunk);
	drop_chunk(queue, queue->current);
	queue_release(queue, UINT64_MAX);
	vec_free(&queue->heap);
}
