/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples whether the whole program is asleep, and in which calls, from procfs alone. */
#ifndef BRPERF_SOFT_SAMPLE_SLEEP_WATCH_H
#define BRPERF_SOFT_SAMPLE_SLEEP_WATCH_H

#include <sys/types.h>

#include "util/base/hash.h"

struct sampler;

/* Zeroed is ready. */
struct sleep_watch {
	u64 looked_at, next_look;
	pid_t last_awake;
	/* In the order of facts.waits. */
	HASH(struct waiting_frame {
		struct {
			u64 caller;
			u64 location;
		} key;
	}) frames;
};

/* Call it often. It adds to the facts, and takes a small part of the time however many threads. */
void sleep_watch_look(struct sampler *sampler);
void sleep_watch_free(struct sleep_watch *watch);

#endif
