/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_ENGINE_H
#define BRPERF_SOFT_ENGINE_H

#include "util/record/workload.h"
#include "util/soft/commons.h"
#include "util/soft/governor.h"
#include "util/soft/pace.h"
#include "util/soft/rate.h"
#include "util/soft/shares.h"
#include "util/soft/stacks.h"
#include "util/soft/timer.h"
#include "util/soft/tracer.h"

/* One traced run of the program: what is being followed, and the strategy that it serves. */

#define NO_CALL (-1)

/* Why a burst did not happen, or a stretch of an exact run went uncounted. */
enum skip {
	SKIP_NONE,
	SKIP_IN_KERNEL,
	SKIP_UNTRANSLATABLE,
	SKIP_CODE_CHANGED,
	SKIP_USES_GS,
	SKIP_RESTARTABLE,
	SKIP_ODD_STATE,
	SKIP_32_BIT,
	SKIP_SECCOMP,
	SKIP_SHADOW_STACK,
	SKIP_NO_CACHE,
	SKIP_NO_SLOT,
	NR_SKIPS,
};

/* An address space. A vfork child shares its parent's. */
struct code {
	struct space space;
	struct cache *cache; /* from the first burst on */
	struct common *common; /* whose cache that is, if it is shared */
	struct slots slots;
	struct path_reader own_reader;
	enum skip refusal; /* why it will have no more bursts */
	u32 users, bursting, unwatched; /* threads: all, in a burst, and without a timer */
	u32 covered_bursts; /* in a row, that met no code that was not translated */
};

static inline bool code_is_covered(const struct code *code)
{
	return code->covered_bursts >= 8;
}

/* Any use that may translate gets the cache from here. */
static inline struct cache *code_cache(struct code *code)
{
	code->cache->space = &code->space;
	return code->cache;
}

static inline struct path_reader *code_reader(struct code *code)
{
	return code->common ? &code->common->reader : &code->own_reader;
}

/* Where a signal broke off a range, which goes on if the handler returns. */
struct broken_range {
	u64 pc, start;
};

struct thread {
	pid_t pid, tid;
	struct code *code;
	struct timer timer;
	char comm[PROC_COMM_SIZE];
	u64 rseq_area;
	u32 slot;
	bool newborn;
	bool interrupted; /* and has not stopped yet */
	bool parked; /* left in its stop, until a flush or the detach */
	bool job_stopped;
	bool left_asleep; /* it needs no stop to be let go */
	s64 finishing; /* the call that routines.finish_call may still be completing, or NO_CALL */
	struct {
		u64 pc, sleeps, first_ns;
	} restarted; /* a call with a timeout that we have restarted */

	bool bursting; /* its slot holds a log that is not read yet */
	struct burst_plan plan;
	u64 range_start;

	/* For the sampler. */
	double credit_ns; /* user time since its last burst */
	double unclaimed_ns; /* that no burst stands for yet */
	double waited_ns; /* for answers, in this burst */
	double burst_cpu_ns; /* spent in bursts since cpu_ns_at_stop */
	u64 cpu_ns, cpu_ns_at_stop;
	u64 interrupted_at; /* by the TSC */
	u64 resumed_at; /* in an attended burst */
	u64 last_sample, stack_pointer; /* where it has lately been seen */
	u32 idle_ticks;

	/* For the exact run. */
	bool in_syscall, entering_handler, steps_itself, has_new_program;
	s64 call;
	u32 log_read; /* entries */
	u64 log_read_at;
	enum skip strayed_for;
	u64 strayed_at; /* where it went back to native code that is no system call; or 0 */
	VEC(struct broken_range) broken;
};

struct engine;

struct strategy {
	/* Each of these gets a thread that is stopped outside the cache, and must resume or park
	 * it. */
	void (*interrupted)(struct engine *engine, struct thread *thread,
			    struct registers *registers, bool asked_for);
	void (*signalled)(struct engine *engine, struct thread *thread, struct registers *registers,
			  int signal);
	void (*at_syscall)(struct engine *engine, struct thread *thread,
			   struct registers *registers);
	/* The thread's burst is over: reads its slot. */
	void (*harvest)(struct engine *engine, struct thread *thread);
	/* Gives the time until the next tick. */
	u64 (*tick)(struct engine *engine);
	/* Answers the threads that ask. True while it should be called again at once. */
	bool (*attend)(struct engine *engine);
	/* Does a little of what can wait. False if there is nothing. */
	bool (*idle)(struct engine *engine);
	enum resume resume;
	bool counts; /* needs the counting flavour */
};

struct known_thread {
	pid_t key;
	struct thread *thread;
};

struct engine {
	const struct record_request *request;
	const struct strategy *strategy;
	struct notes *notes;
	struct signals *signals;
	struct tally *tally;
	struct sink *sink; /* NULL for a run that only times */
	struct stacks *stacks;

	struct workload *command; /* NULL if there is none */
	bool command_traced, command_ran, command_ended, command_is_32_bit;
	int wait_status;
	bool announces, leaving;
	VEC(char *) programs; /* the first files that were executed */

	HASH(struct known_thread) threads;
	VEC(struct code *) codes;
	common_vec commons;
	struct slot_shape shape;
	u64 timer_period_ns; /* 0: threads get no timer */
	double timer_sample_ns; /* of the program's own time, in each period */
	struct governor governor;
	struct pace pace;
	struct random random;
	hop_vec hops;
	bool has_unhandled; /* an injection ran into this stop */
	struct stop unhandled;
	u64 stopped_at; /* when we learnt of the stop that is being handled */
	u64 expect_stop_until; /* spinning meanwhile is quicker than being woken */
	u64 absent_until; /* we have let a thread wait in vain, so the machine is crowded */
	u64 skips[NR_SKIPS];

	/* For the sampler. */
	u64 accounted_at, own_cpu_ns;
	double program_ns; /* since the last tick */
	struct shares shares;
	struct rate rate;
	u32 burst_length;
	u64 logged;

	/* For the exact run, in taken branches. */
	u64 unsampled, window_every;
};

/* Follows the program until the command ends, nothing is left or a signal says so; then detaches.
 */
int engine_run(struct engine *engine, struct error *err);

extern const struct strategy sampling_strategy, exact_strategy;

#endif
