/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwinds the running program's stacks, so that only addresses reach the recording. */
#ifndef BRPERF_SOFT_SAMPLE_UNWINDING_H
#define BRPERF_SOFT_SAMPLE_UNWINDING_H

#include "util/record/sink.h"
#include "util/soft/decode/frame-tables.h"
#include "util/soft/sample/tasks.h"
#include "util/soft/trace/stack-snapshot.h"

/* Zeroed is ready. */
struct unwinding {
	struct unwinder unwinder;
	struct frame_tables tables;
	struct late_page *pages;
	u64_vec callers;
};

/*
 * They last until the next call. @snapshot may be NULL, and then there are none. @pc, unless 0,
 * replaces the snapshot's: at the start of an anchor's stub the thread is as good as at its target.
 */
struct callers unwinding_callers(struct unwinding *unwinding, struct sampled_thread *thread,
				 const struct stack_snapshot *snapshot, u64 pc, u64 time);
void unwinding_free(struct unwinding *unwinding);

#endif
