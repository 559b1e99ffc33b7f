// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/deferred.h"

#include "util/base/cursor.h"
#include "util/data/limits.h"

static void release(struct deferred *deferred, struct deferring_thread *thread)
{
	vec_for_each(held, &thread->waiting) {
		held->user_frames = thread->frames.v;
		held->nr_user_frames = held->cookie == thread->cookie ? thread->frames.nr : 0;
		vec_push(&deferred->ready, *held);
	}
	thread->waiting.nr = 0;
}

bool deferred_hold(struct deferred *deferred, const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct deferring_thread *thread;
	struct held_sample *held;

	if (deferred->held_bytes > MAX_DEFERRED_BYTES)
		return false;
	thread = hash_get(&deferred->threads, sample->tid);
	held = vec_add(&thread->waiting);
	held->bytes = xmemdup(record->bytes, record->bytes->size);
	held->offset = record->offset;
	held->cookie = sample->callchain[sample->nr_callchain - 1];
	for (u32 i = 0; i < sample->nr_periods; i++)
		vec_push(&held->periods, sample->periods[i]);
	deferred->held_bytes += record->bytes->size;
	if (thread->frames.nr && held->cookie == thread->cookie)
		release(deferred, thread);
	return true;
}

static void take_frames(struct deferring_thread *thread, const struct perf_event_header *bytes)
{
	struct cursor in = cursor_of(bytes + 1, bytes->size - sizeof(*bytes), false);
	u64 nr;

	thread->cookie = cursor_u64(&in);
	nr = cursor_u64(&in);
	thread->frames.nr = 0;
	if (nr > in.left / sizeof(u64))
		return;
	while (thread->frames.nr < MIN(nr, MAX_DEFERRED_FRAMES))
		vec_push(&thread->frames, cursor_u64(&in));
}

static void forget(struct deferred *deferred, struct deferring_thread *thread)
{
	vec_free(&thread->frames);
	release(deferred, thread);
	vec_free(&thread->waiting);
	hash_remove(&deferred->threads, thread);
}

void deferred_follow(struct deferred *deferred, const struct record *record)
{
	bool exits = record->type == PERF_RECORD_EXIT;
	struct deferring_thread *thread = hash_find(&deferred->threads,
						    exits ? record->task.tid : record->sample.tid);

	if (thread && exits) {
		forget(deferred, thread);
	} else if (thread) {
		take_frames(thread, record->bytes);
		release(deferred, thread);
	}
}

void deferred_finish(struct deferred *deferred)
{
	while (deferred->threads.nr)
		forget(deferred, deferred->threads.v);
}

const struct held_sample *deferred_next(struct deferred *deferred)
{
	if (deferred->next_ready < deferred->ready.nr)
		return &deferred->ready.v[deferred->next_ready++];
	vec_for_each(held, &deferred->ready) {
		deferred->held_bytes -= held->bytes->size;
		free(held->bytes);
		vec_free(&held->periods);
	}
	deferred->ready.nr = deferred->next_ready = 0;
	return NULL;
}

void deferred_free(struct deferred *deferred)
{
	deferred_finish(deferred);
	deferred->next_ready = deferred->ready.nr;
	deferred_next(deferred);
	vec_free(&deferred->ready);
	hash_free(&deferred->threads);
}
