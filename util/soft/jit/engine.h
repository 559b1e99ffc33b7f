/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_JIT_ENGINE_H
#define BRPERF_SOFT_JIT_ENGINE_H

#include "util/record/effort.h"
#include "util/record/workload.h"
#include "util/soft/decode/predictor.h"
#include "util/soft/jit/workspace.h"
#include "util/soft/output/stacks.h"
#include "util/soft/sample/calibration.h"
#include "util/soft/sample/governor.h"
#include "util/soft/sample/loop-time.h"
#include "util/soft/trace/core-clock.h"
#include "util/soft/trace/timer.h"
#include "util/soft/trace/tracer.h"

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
	struct code_map map;
	struct workspaces workspaces; /* from the first burst on */
	enum skip refusal; /* why it will have no more bursts */
	u32 users, bursting, unwatched; /* threads: all, in a burst, and without a timer */
	u32 generation; /* grows when translations are no longer right */
	double cpu_ns;
};

static inline bool code_is_equipped(const struct code *code)
{
	return code->workspaces.memory;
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
	struct workspace *workspace; /* another thread may take it while this one is surely out */
	bool may_be_in_workspace;
	bool was_vetted;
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
	double burst_cpu_ns; /* spent in bursts since cpu_ns_at_stop */
	u64 cpu_ns, cpu_ns_at_stop;
	u64 interrupted_at; /* by the TSC */
	u32 idle_ticks;

	/* For the exact run. */
	bool in_syscall, entering_handler, steps_itself, has_new_program;
	s64 call;
	u32 log_read; /* entries */
	u64 log_read_at;
	u64 must_log; /* taken branches, before it tries counting code again */
	bool owes_window; /* to a trigger */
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
	/* Keeps up with running threads. True while it should be called again at once. */
	bool (*attend)(struct engine *engine);
	enum resume resume;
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
	struct evidence *evidence;
	struct sink *sink; /* NULL for a run that only times */
	struct stacks *stacks;

	struct workload *command; /* NULL if there is none */
	struct effort *effort; /* of the command; NULL if nobody asks */
	bool command_traced, command_ran, command_ended, command_is_32_bit;
	int wait_status;
	bool announces, leaving;
	VEC(char *) programs; /* the first files that were executed */

	HASH(struct known_thread) threads;
	VEC(struct code *) codes;
	struct workspace_plan workspace_plan;
	struct governor governor;
	struct core_clock clock;
	struct random random;
	struct path path;
	struct predictor *predictor;
	bool has_unhandled; /* an injection ran into this stop */
	struct stop unhandled;
	u64 stopped_at; /* when we learnt of the stop that is being handled */
	u64 expect_stop_until; /* spinning meanwhile is quicker than being woken */
	u64 skips[NR_SKIPS];

	/* For the sampler. */
	u64 accounted_at, own_cpu_ns;
	double program_ns; /* since the last tick */
	struct shares shares;
	struct fetch_cost fetch_cost;
	struct calibration calibration;
	u32 burst_length;

	/* For the exact run. */
	u64 unsampled, window_every; /* in taken branches */
	u64 absent_until; /* we have let a thread wait in vain, so the machine is crowded */
};

/* Follows the program until the command ends, nothing is left or a signal comes; detaches. */
int engine_run(struct engine *engine, struct error *err);

extern const struct strategy sampling_strategy, exact_strategy;

#endif
