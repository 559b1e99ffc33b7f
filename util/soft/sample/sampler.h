/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of a sampled run, which its parts share. */
#ifndef BRPERF_SOFT_SAMPLE_SAMPLER_H
#define BRPERF_SOFT_SAMPLE_SAMPLER_H

#include "util/soft/jit/visit.h"
#include "util/soft/sample/budget.h"
#include "util/soft/sample/burst-plan.h"
#include "util/soft/sample/calibration.h"
#include "util/soft/sample/sampling.h"
#include "util/soft/sample/sleep-watch.h"
#include "util/soft/sample/tasks.h"
#include "util/soft/sample/unwinding.h"
#include "util/soft/trace/cpu-load.h"

/* A visit for a burst or, where there are no timers, for a sample of time. */
struct sampling_visit {
	struct visit visit;
	struct sampler *sampler;
	struct burst_plan plan;
	u64 time, pc; /* of the stop; 0 if there was none in user code */
	struct stack_snapshot *stack; /* there; may be NULL */
	u64 writes; /* by the process, when its code was last found unchanged */
	u64 time_tsc;
	u64 stopped_at, cpu_ns; /* by the TSC; and the CPU time of the thread then */
	u64 earlier_ticks; /* of its burst, before the last system call that it has crossed */
	u64 setup_ticks; /* for a new workspace, which is no part of what a burst costs */
};

struct sampler {
	struct soft_run *run;
	enum sampling_goal goal;
	pthread_mutex_t lock; /* over all of this, and the run */
	struct tasks tasks;
	VEC(struct sampling_visit *) visits;

	bool has_timers; /* or else procfs tells of the program, and our stops sample its time */
	struct task_events events;
	u32 nr_changes; /* to tasks and mappings, among the events of this tick */
	u32_vec strangers; /* children that a process had before we attached */
	u64 walked_at; /* through procfs */

	struct unwinding unwinding;
	struct budget budget;
	struct cpu_load load;
	struct sleep_watch sleep_watch;
	struct calibration calibration;
	u64 cpu_ns, own_cpu_ns; /* of the program and the recorder, as last accounted */
	u64 accounted_at;
	double explained_ns; /* of the CPU time since then: by timer periods and by our stops */
	double kernel_ns, lost_ns; /* the latter in user space, but its samples found no room */
	double sampled_ns; /* since the last tick */
	unsigned int nr_running;
	double due_ns; /* the program's time since a visit was last due */

	struct loop_speeds loop_speeds;
	struct anchor_rules anchor_rules;
	u64 left_at; /* later samples are not recorded */
};

struct anchored_process sampler_anchored(struct sampler *sampler, struct sampled_process *process);
/* The timer, or a stop, has found @thread at @pc. */
void sampler_add_time(struct sampler *sampler, struct sampled_thread *thread, u64 time, u64 pc,
		      double ns, const struct stack_snapshot *stack);

#endif
