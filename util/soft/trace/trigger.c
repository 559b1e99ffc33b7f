// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/trigger.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/soft/trace/task-events.h"
#include "util/soft/trace/task-status.h"

static bool aim_signal(int fd, pid_t tid, int signal)
{
	return !fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, tid }) &&
	       !fcntl(fd, F_SETSIG, signal);
}

bool trigger_open(struct trigger *trigger, pid_t tid, u64 period_ns)
{
	struct perf_event_attr attr = user_timer_attr(period_ns);

	*trigger = (struct trigger)NO_TRIGGER;
	trigger->tid = tid;
	/* A dying thread's files are released from the highest down, so the timer goes first. */
	if (pipe2(trigger->pipe, O_CLOEXEC) < 0)
		return false;
	trigger->timer = perf_event_open(&attr, tid, -1, -1);
	return trigger->timer >= 0 && aim_signal(trigger->timer, tid, SIGSTOP) &&
	       aim_signal(trigger->pipe[0], tid, SIGCONT);
}

void trigger_arm(struct trigger *trigger)
{
	trigger->is_armed = true;
	fcntl(trigger->pipe[0], F_SETFL, O_ASYNC);
	fcntl(trigger->timer, F_SETFL, O_ASYNC);
	ioctl(trigger->timer, PERF_EVENT_IOC_ENABLE, 0);
}

void trigger_set_period(const struct trigger *trigger, u64 period_ns)
{
	ioctl(trigger->timer, PERF_EVENT_IOC_PERIOD, &period_ns);
}

u64 trigger_elapsed_ns(const struct trigger *trigger)
{
	u64 ns;

	return read(trigger->timer, &ns, sizeof(ns)) == sizeof(ns) ? ns : 0;
}

static void silence(const struct trigger *trigger)
{
	fcntl(trigger->timer, F_SETFL, 0);
	ioctl(trigger->timer, PERF_EVENT_IOC_DISABLE, 0);
}

static void stand_down(struct trigger *trigger)
{
	fcntl(trigger->pipe[0], F_SETFL, 0);
	trigger->is_armed = false;
}

bool trigger_caused(struct trigger *trigger, const struct stop *stop)
{
	int code;

	if (stop->tid != trigger->tid || stop->kind != STOP_SIGNAL || stop->signal != SIGSTOP)
		return false;
	code = tracer_signal_code(stop->tid);
	if (code != POLL_IN && code != POLL_HUP)
		return false;
	silence(trigger);
	stand_down(trigger);
	return true;
}

bool trigger_disarm(struct trigger *trigger)
{
	if (!trigger->is_armed)
		return true;
	silence(trigger);
	return !task_has_own_signal(trigger->tid, SIGSTOP);
}

void trigger_close(struct trigger *trigger)
{
	if (trigger->pipe[0] < 0)
		return;
	close(trigger->timer);
	stand_down(trigger);
	close(trigger->pipe[0]);
	close(trigger->pipe[1]);
	trigger->timer = trigger->pipe[0] = trigger->pipe[1] = -1;
}
