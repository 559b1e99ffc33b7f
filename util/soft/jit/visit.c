// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/visit.h"

#include <linux/close_range.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/soft/jit/crossing.h"
#include "util/soft/jit/inject.h"
#include "util/soft/jit/repair.h"
#include "util/soft/trace/task-status.h"
#include "util/soft/trace/trigger.h"
#include "util/soft/x86/blocking-calls.h"
#include "util/soft/x86/multiply-chain.h"

#define STACK_SIZE (512 * KIB)
#define SHORTEST_SLEEP_NS (100 * NSEC_PER_USEC)
#define LONGEST_SLEEP_NS (10 * NSEC_PER_MSEC)
#define LONGEST_WAIT_NS (50 * NSEC_PER_MSEC) /* for a turn on a CPU, or for a burst to end */
#define LONGEST_CALL_NS (200 * NSEC_PER_MSEC)
#define LONGEST_CROSSING_NS (2 * NSEC_PER_MSEC)
#define EASED_PERIOD_NS NSEC_PER_MSEC
#define LONGEST_HOLD_NS NSEC_PER_MSEC
#define SIGNALS_LATELY_NS (100 * NSEC_PER_MSEC)

enum host_state {
	HOST_AWAITED,
	HOST_OWES_STOP, /* for a SIGSTOP of ours, which must not outlast the visit */
	HOST_BURSTING,
	HOST_CROSSING, /* it makes a system call natively, after which its burst may go on */
	HOST_LIKE_ESCORT, /* nothing more is wanted of it */
};

struct visitor {
	struct visit *visit;
	struct trigger trigger;
	enum host_state state;
	u64 state_since;
	u64 call_pc, call_entered_at; /* of the one that it crosses; by the TSC, or 0 before then */
	bool has_interrupted, has_detached, is_eased;
};

static void enter_state(struct visitor *visitor, enum host_state state)
{
	visitor->state = state;
	visitor->state_since = monotonic_ns();
}

static struct tracee *find_tracee(const struct visit *visit, const struct stop *stop)
{
	pid_t tid = stop->kind == STOP_EXEC ? stop->other : stop->tid;

	vec_for_each(escort, &visit->escorts) {
		if ((*escort)->tid == tid)
			return *escort;
	}
	return visit->host;
}

/*
 * A transfer can be left to finish alone, though a signal handler would then see our address. But
 * to let go of a thread that has stopped on its way into a call would cut that short.
 */
static bool must_be_seen_through(const struct visit *visit, const struct tracee *tracee)
{
	return tracee->is_finishing && (!visit->should_end || !tracee->has_entered_call);
}

static bool any_is_finishing(const struct visit *visit)
{
	vec_for_each(escort, &visit->escorts) {
		if (must_be_seen_through(visit, *escort))
			return true;
	}
	return must_be_seen_through(visit, visit->host);
}

/* An escort that a signal has woken reports to us only if the host does not take that first. */
static void let_escorts_take_signals(const struct visit *visit)
{
	u64 deadline = monotonic_ns() + LONGEST_HOLD_NS;

	while (visit->escorts.nr && tracer_process_has_signal(visit->host->tid) &&
	       monotonic_ns() < deadline)
		nanosleep(&(struct timespec){ .tv_nsec = SHORTEST_SLEEP_NS / 4 }, NULL);
}

static void let_go(struct visitor *visitor, struct tracee *tracee, pid_t tid, int signal)
{
	struct visit *visit = visitor->visit;
	enum resume how = tracee->is_finishing ? RESUME_TO_SYSCALL : RESUME_DETACHED;

	if (tracee == visit->host) {
		bool owes_stop = !trigger_disarm(&visitor->trigger);

		how = owes_stop ? RESUME_FREELY : how;
		visitor->has_detached = how == RESUME_DETACHED;
		enter_state(visitor, owes_stop ? HOST_OWES_STOP : HOST_LIKE_ESCORT);
		let_escorts_take_signals(visit);
		if (visit->has_burst && !visit->released_at)
			visit->cpu_ns_after_burst = task_cpu_ns(tid);
		visit->released_at = visit->released_at ?: read_tsc();
	}
	tracer_resume(tid, how, signal);
}

static void seize_escorts(const struct visit *visit)
{
	vec_for_each(escort, &visit->escorts)
		tracer_seize((*escort)->tid, false);
}

static void run_burst(struct visitor *visitor)
{
	let_escorts_take_signals(visitor->visit);
	enter_state(visitor, HOST_BURSTING);
	visitor->has_interrupted = false;
	tracer_resume(visitor->visit->host->tid, RESUME_TO_DUMMY_SYSCALL, 0);
}

static void do_work(struct visitor *visitor, struct registers *registers)
{
	struct visit *visit = visitor->visit;
	struct tracee *host = visit->host;

	if (!visit->expects_signals)
		seize_escorts(visit);
	visit->has_worked = true;
	visit->skip = visit->work(visit, registers);
	if (visit->skip == SKIP_THREAD_LEFT) {
		enter_state(visitor, HOST_LIKE_ESCORT);
	} else if (visit->has_burst) {
		run_burst(visitor);
	} else {
		let_go(visitor, host, host->tid, 0);
	}
}

static void on_signal(struct visitor *visitor, struct tracee *tracee, struct registers *registers,
		      int signal)
{
	if (!tracee_rewind_for_signal(tracee, registers, signal)) {
		signal = 0;
	} else if (task_disposition(tracee->tid, signal) == SIGNAL_IGNORED) {
		signal = 0;
		tracee->process->ignored_signal_at = monotonic_ns();
		if (!repair_call(tracee, registers, false))
			return;
	}
	/* A program that gets many signals would otherwise seldom get a burst. */
	if (tracee == visitor->visit->host && visitor->state == HOST_AWAITED &&
	    visitor->trigger.is_armed && !call_is_unsettled(registers) && !tracee->is_finishing)
		tracer_resume(tracee->tid, RESUME_FREELY, signal);
	else
		let_go(visitor, tracee, tracee->tid, signal);
}

static bool may_cross(const struct visitor *visitor, const struct registers *registers)
{
	const struct visit *visit = visitor->visit;
	const struct slot *slot = tracee_slot(visit->host);

	return burst_outcome(slot) == LEAVE_SYSCALL && slot->phase == PHASE_LOG &&
	       visit->crossings < visit->most_crossings && !visit->should_end &&
	       !visitor->has_interrupted && call_can_be_crossed(visit->host, registers);
}

/* At the dummy call by which the agent stops the host. */
static void on_ring(struct visitor *visitor, struct registers *registers)
{
	struct tracee *host = visitor->visit->host;

	tracee_rewind(host, registers);
	if (!may_cross(visitor, registers)) {
		let_go(visitor, host, host->tid, 0);
		return;
	}
	visitor->visit->crossings++;
	visitor->call_pc = registers->pc;
	visitor->call_entered_at = 0;
	let_escorts_take_signals(visitor->visit);
	enter_state(visitor, HOST_CROSSING);
	tracer_resume(host->tid, RESUME_TO_SYSCALL, 0);
}

/* It stops at the end of the dummy call, and then at the start and the end of its own. */
static void on_crossing(struct visitor *visitor, struct registers *registers)
{
	struct visit *visit = visitor->visit;

	if (!visitor->call_entered_at) {
		visitor->call_entered_at = registers->pc == visitor->call_pc ? 0 : read_tsc();
		tracer_resume(visit->host->tid, RESUME_TO_SYSCALL, 0);
		return;
	}
	visit->ticks_in_calls += read_tsc() - visitor->call_entered_at;
	if (!call_is_unsettled(registers) && !visit->should_end && visit->resume(visit, registers))
		run_burst(visitor);
	else if (repair_call(visit->host, registers, false))
		let_go(visitor, visit->host, visit->host->tid, 0);
}

static void on_syscall(struct visitor *visitor, struct tracee *tracee, struct registers *registers)
{
	if (!tracee->is_finishing)
		tracee_rewind(tracee, registers);
	else if (call_result(registers) == -ENOSYS)
		tracee->has_entered_call = true;
	else if (!repair_after_finishing(tracee, registers))
		return;
	let_go(visitor, tracee, tracee->tid, 0);
}

/* A trigger_caused() stop, our interrupt, or the news of a SIGCONT. */
static void on_interrupt(struct visitor *visitor, struct tracee *tracee,
			 struct registers *registers, bool is_triggered)
{
	const struct visit *visit = visitor->visit;
	bool is_wanted = tracee == visit->host && !visit->has_worked &&
			 (is_triggered ||
			  (visitor->state == HOST_AWAITED && visitor->has_interrupted));

	tracee_rewind(tracee, registers);
	/* Even the trigger's signal can take long enough to find the thread in a call. */
	if (!repair_call(tracee, registers, false))
		return;
	if (is_wanted && !tracee->is_finishing)
		do_work(visitor, registers);
	else
		let_go(visitor, tracee, tracee->tid, 0);
}

static void on_job_control(struct visitor *visitor, struct tracee *tracee,
			   struct registers *registers)
{
	const struct visit *visit = visitor->visit;

	tracee_rewind(tracee, registers);
	if (tracee == visit->host) {
		/* The SIGCONT that ends this stop will discard a SIGSTOP of ours. */
		trigger_close(&visitor->trigger);
		if (visitor->state == HOST_AWAITED && visit->works_while_job_stopped) {
			do_work(visitor, registers);
			return;
		}
	}
	let_go(visitor, tracee, tracee->tid, 0);
}

/* The kernel grants no privileges to a thread with an unprivileged tracer. */
static void on_exec(struct visitor *visitor, struct tracee *tracee, pid_t pid)
{
	if (task_was_denied_privileges(pid))
		inject_exec_again(pid, tracee->process->map.objects);
	let_go(visitor, tracee, pid, 0);
}

static void handle(struct visitor *visitor, struct tracee *tracee, const struct stop *stop)
{
	bool is_host = tracee == visitor->visit->host;
	struct registers registers;

	if (!tracer_get(stop->tid, &registers))
		return;
	if (trigger_caused(&visitor->trigger, stop))
		on_interrupt(visitor, tracee, &registers, true);
	else if (stop->kind == STOP_INTERRUPT)
		on_interrupt(visitor, tracee, &registers, false);
	else if (stop->kind == STOP_SIGNAL)
		on_signal(visitor, tracee, &registers, stop->signal);
	else if (stop->kind == STOP_SYSCALL && is_host && visitor->state == HOST_BURSTING)
		on_ring(visitor, &registers);
	else if (stop->kind == STOP_SYSCALL && is_host && visitor->state == HOST_CROSSING)
		on_crossing(visitor, &registers);
	else if (stop->kind == STOP_SYSCALL)
		on_syscall(visitor, tracee, &registers);
	else if (stop->kind == STOP_JOB_CONTROL)
		on_job_control(visitor, tracee, &registers);
	else
		on_exec(visitor, tracee, stop->tid);
}

static void on_stop(struct visitor *visitor, struct stop stop)
{
	struct tracee *tracee = find_tracee(visitor->visit, &stop);

	do {
		tracee->has_next_stop = false;
		handle(visitor, tracee, &stop);
		stop = tracee->next_stop;
	} while (tracee->has_next_stop);
}

/*
 * The host is in the kernel, or waits for a CPU. A signal that came just as we left would cut its
 * call short, with nobody to repair it. So we stay until the call is over, unless that takes long.
 */
static bool is_worth_waiting_for(const struct visitor *visitor, char state)
{
	const struct tracee *host = visitor->visit->host;
	u64 time = monotonic_ns();

	if (visitor->visit->should_end || call_restarts_unnoticed(task_sleep(host->tid).call))
		return false;
	return time - host->process->ignored_signal_at < SIGNALS_LATELY_NS ||
	       time - visitor->state_since < (state == 'R' ? LONGEST_WAIT_NS : LONGEST_CALL_NS);
}

/* Each of its interrupts costs, and in the kernel they are in vain. */
static void ease_trigger(struct visitor *visitor)
{
	struct visit *visit = visitor->visit;
	u64 periods;

	if (visitor->is_eased || !visitor->trigger.is_armed)
		return;
	periods = trigger_elapsed_ns(&visitor->trigger) / visit->trigger_period_ns;
	visit->trigger_periods = periods;
	visitor->is_eased = periods >= visit->most_trigger_periods;
	if (visitor->is_eased)
		trigger_set_period(&visitor->trigger, EASED_PERIOD_NS);
}

/* A burst ends by itself, but for a loop that has no place to count in. */
static void on_timeout(struct visitor *visitor)
{
	struct visit *visit = visitor->visit;
	bool is_late = monotonic_ns() - visitor->state_since > LONGEST_WAIT_NS;
	char state = task_state(visit->host->tid);
	bool gives_up = !state || state == 'Z';

	ease_trigger(visitor);
	if (visitor->state == HOST_BURSTING && is_late && !visitor->has_interrupted)
		visitor->has_interrupted = tracer_interrupt(visit->host->tid);
	else if (visitor->state == HOST_CROSSING)
		gives_up |= state != 't' && (state != 'R' || is_late);
	else if (visitor->state == HOST_AWAITED && visitor->has_interrupted)
		gives_up |= visit->should_end && is_late;
	else if (visitor->state == HOST_AWAITED && !is_worth_waiting_for(visitor, state))
		enter_state(visitor, HOST_OWES_STOP);
	if (gives_up || (visitor->state == HOST_OWES_STOP && trigger_disarm(&visitor->trigger)))
		enter_state(visitor, HOST_LIKE_ESCORT);
}

/* One that has woken a thread must reach us, or nobody repairs the call. */
static bool expects_ignored_signal(const struct visitor *visitor)
{
	const struct visit *visit = visitor->visit;

	if (monotonic_ns() - visitor->state_since > LONGEST_WAIT_NS)
		return false;
	if (!visitor->has_detached && task_has_ignored_signal(visit->host->tid))
		return true;
	return visit->escorts.nr && task_has_ignored_signal(visit->escorts.v[0]->tid);
}

static bool must_stay(struct visitor *visitor)
{
	if (visitor->state != HOST_LIKE_ESCORT || any_is_finishing(visitor->visit))
		return true;
	/* That takes long, and the last look should come just before we leave. */
	trigger_close(&visitor->trigger);
	return expects_ignored_signal(visitor);
}

static struct patience patience_now(const struct visitor *visitor)
{
	u64 waited = monotonic_ns() - visitor->state_since, spin_ns = visitor->visit->host->spin_ns;

	if (visitor->state == HOST_LIKE_ESCORT && !any_is_finishing(visitor->visit))
		return (struct patience){ 0, SHORTEST_SLEEP_NS };
	if (visitor->state != HOST_AWAITED)
		return (struct patience){ waited < spin_ns ? spin_ns : 0,
					  visitor->state == HOST_CROSSING ? LONGEST_CROSSING_NS :
									    LONGEST_SLEEP_NS };
	if (spin_ns && waited < SHORTEST_SLEEP_NS)
		return (struct patience){ SHORTEST_SLEEP_NS, 0 };
	return (struct patience){ 0, CLAMP(waited / 2, SHORTEST_SLEEP_NS, LONGEST_SLEEP_NS) };
}

static void attend(struct visitor *visitor)
{
	pthread_mutex_t *lock = visitor->visit->lock;

	for (;;) {
		struct patience patience;
		enum wait_outcome outcome;
		bool is_last_look;
		struct stop stop;

		is_last_look = !must_stay(visitor);
		patience = is_last_look ? (struct patience){ 0 } : patience_now(visitor);
		pthread_mutex_unlock(lock);
		outcome = tracer_await_stop(-1, patience, &stop);
		if (outcome == WAIT_ALL_DEAD || (outcome == WAIT_TIMED_OUT && is_last_look))
			return;
		pthread_mutex_lock(lock);
		if (outcome == WAIT_STOPPED)
			on_stop(visitor, stop);
		else
			on_timeout(visitor);
	}
}

static bool has_children(pid_t tid)
{
	u32_vec children = { 0 };
	bool any;

	task_list_children(tid, &children);
	any = children.nr;
	vec_free(&children);
	return any;
}

/* The lock is free meanwhile, as seizing waits for an exec that is under way. */
static enum skip take_hold(struct visitor *visitor)
{
	struct visit *visit = visitor->visit;
	pid_t tid = visit->host->tid;

	if (visit->trigger_period_ns &&
	    !trigger_open(&visitor->trigger, tid, visit->trigger_period_ns))
		return errno == ESRCH ? SKIP_THREAD_LEFT : SKIP_UNTRACEABLE;
	if (visit->expects_signals)
		seize_escorts(visit);
	if (task_state(tid) != 'R' && !visit->works_while_job_stopped)
		return SKIP_IN_KERNEL;
	if (visit->shuns_parents && has_children(tid))
		return SKIP_IN_KERNEL;
	if (tracer_seize(tid, false) < 0)
		return task_state(tid) == 'R' ? SKIP_UNTRACEABLE : SKIP_THREAD_LEFT;
	visit->asked_at = read_tsc();
	if (visit->trigger_period_ns)
		trigger_arm(&visitor->trigger);
	else
		visitor->has_interrupted = tracer_interrupt(tid);
	enter_state(visitor, HOST_AWAITED);
	return SKIP_NONE;
}

static void *run_visit(void *context)
{
	struct visit *visit = context;
	struct visitor visitor = { .visit = visit, .trigger = NO_TRIGGER };

	close_range(STDERR_FILENO + 1, ~0u, CLOSE_RANGE_UNSHARE);
	prctl(PR_SET_TIMERSLACK, 1000);
	visit->skip = take_hold(&visitor);
	if (!visit->skip) {
		visit->skip = SKIP_IN_KERNEL;
		pthread_mutex_lock(visit->lock);
		attend(&visitor);
	}
	trigger_close(&visitor.trigger);
	__atomic_store_n(&visit->is_over, true, __ATOMIC_RELEASE);
	return NULL;
}

bool visit_start(struct visit *visit, int cpu)
{
	pthread_attr_t attributes;
	cpu_set_t here;
	int errnum;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	if (cpu >= 0) {
		CPU_ZERO(&here);
		CPU_SET(cpu, &here);
		pthread_attr_setaffinity_np(&attributes, sizeof(here), &here);
	}
	errnum = pthread_create(&visit->thread, &attributes, run_visit, visit);
	pthread_attr_destroy(&attributes);
	return !errnum;
}

bool visit_holds(const struct visit *visit, pid_t tid)
{
	vec_for_each(escort, &visit->escorts) {
		if ((*escort)->tid == tid)
			return true;
	}
	return visit->host->tid == tid;
}

void visit_join(struct visit *visit)
{
	pthread_join(visit->thread, NULL);
}
