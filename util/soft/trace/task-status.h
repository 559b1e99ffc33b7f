/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_TRACE_TASK_STATUS_H
#define BRPERF_SOFT_TRACE_TASK_STATUS_H

#include <sys/types.h>

#include "util/base/types.h"

/* What procfs says about a thread. */

/* 'R', 'S', 'Z', ...; 0 if it is gone. */
char task_state(pid_t tid);
/* Where it runs or waits to; -1 if it does neither. */
int task_running_cpu(pid_t tid);
/* How long it has run, in user space and in the kernel. */
u64 task_cpu_ns(pid_t tid);

struct task_family {
	pid_t process, parent, tracer;
};

/* False if it is gone. */
bool task_family(pid_t tid, struct task_family *family);
bool task_program(pid_t tid, char *path, size_t size);
bool task_is_32_bit(pid_t tid);
bool task_locks_memory(pid_t tid);
/* How often it has gone to sleep or stopped. */
u64 task_sleeps(pid_t tid);
/* The system call that it sleeps in, or -1. */
long task_sleeping_call(pid_t tid);
bool task_has_limited_address_space(pid_t tid, u64 needed);

enum disposition { SIGNAL_ACTS, SIGNAL_IGNORED, SIGNAL_HANDLED };

enum disposition task_disposition(pid_t tid, int signal);
/* Whether it has a seccomp filter that we lack, which might kill it for a call of ours. */
bool task_is_confined(pid_t tid);
bool task_has_shadow_stack(pid_t tid);
/* Whether its program asks for privileges, by mode or by file capabilities, that it did not get. */
bool task_was_denied_privileges(pid_t tid);

struct descriptor {
	mode_t mode;
	dev_t device;
	bool blocks;
};

bool task_socket_is_stream(pid_t tid, int fd);
bool task_descriptor(pid_t tid, int fd, struct descriptor *descriptor);

#endif
