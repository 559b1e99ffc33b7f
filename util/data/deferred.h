/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holds back samples whose user frames the kernel sends later, and joins the two. */
#ifndef BRPERF_DATA_DEFERRED_H
#define BRPERF_DATA_DEFERRED_H

#include "util/data/record.h"

/*
 * Such a call chain ends in PERF_CONTEXT_USER_DEFERRED and a cookie. The frames follow in a
 * CALLCHAIN_DEFERRED record with that cookie, when the thread returns to user space. As in perf,
 * the sample then comes after those that other threads had meanwhile.
 */
struct held_sample {
	struct perf_event_header *bytes;
	u64 offset;
	u64 cookie;
	VEC(struct event_period) periods;
	const u64 *user_frames; /* the thread's */
	size_t nr_user_frames; /* 0 if they never came */
};

struct deferring_thread {
	u32 key; /* the tid */
	VEC(struct held_sample) waiting;
	/* The last to come: a sample on the way out of the kernel may follow its own frames. */
	u64 cookie;
	u64_vec frames;
};

/* Zeroed is empty. */
struct deferred {
	HASH(struct deferring_thread) threads;
	VEC(struct held_sample) ready;
	size_t next_ready;
	u64 held_bytes;
};

static inline bool sample_is_deferred(const struct sample *sample)
{
	return sample->nr_callchain >= 2 &&
	       sample->callchain[sample->nr_callchain - 2] == PERF_CONTEXT_USER_DEFERRED;
}

/* Before each of the next three, deferred_next() must have given NULL. */

/* Copies the sample. False if too many wait already. */
bool deferred_hold(struct deferred *deferred, const struct record *record);
/* For CALLCHAIN_DEFERRED and EXIT, which end a thread's wait. */
void deferred_follow(struct deferred *deferred, const struct record *record);
/* No more records will come. */
void deferred_finish(struct deferred *deferred);
/* The next sample that waits no longer, or NULL. It lasts until the next call on @deferred. */
const struct held_sample *deferred_next(struct deferred *deferred);
void deferred_free(struct deferred *deferred);

#endif
