/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What procfs says about a thread. */
#ifndef BRPERF_SOFT_TRACE_TASK_STATUS_H
#define BRPERF_SOFT_TRACE_TASK_STATUS_H

#include <sys/types.h>

#include "util/base/vec.h"

/* 'R', 'S', 'Z', ...; 0 if it is gone. */
char task_state(pid_t tid);
bool task_lives(pid_t tid);
/* A number that an exec changes, as a rule; 0 if it cannot be read. */
u64 task_program_id(pid_t tid);
/* Where the path lies that was given to its execve(); 0 if that cannot be read. */
u64 task_program_name_address(pid_t tid);
/* How many calls a process has made that write, by which it might have changed its code. */
u64 task_writes(pid_t pid);
/* Where it runs or waits to; -1 if it does neither. */
int task_running_cpu(pid_t tid);
/* Where it has last run; -1 if it is gone. */
int task_last_cpu(pid_t tid);
/* How long it has run, in user space and in the kernel. */
u64 task_cpu_ns(pid_t tid);

struct task_family {
	pid_t process, parent, tracer;
};

/* False if it is gone. */
bool task_family(pid_t tid, struct task_family *family);
bool task_has_siblings(pid_t tid);
/* Appends the processes that this thread has started. */
void task_list_children(pid_t tid, u32_vec *pids);
bool task_is_32_bit(pid_t tid);
/* Where the heap that brk() extends begins. */
u64 task_heap_start(pid_t tid);
bool task_locks_memory(pid_t tid);
/* How often it has gone to sleep or stopped. */
u64 task_sleeps(pid_t tid);

struct task_sleep {
	long call; /* -1 if it sleeps in none */
	u64 pc, sp;
};

struct task_sleep task_sleep(pid_t tid);
/* How many more bytes RLIMIT_AS lets it map. */
u64 task_spare_address_space(pid_t tid);

enum disposition { SIGNAL_ACTS, SIGNAL_IGNORED, SIGNAL_HANDLED };

enum disposition task_disposition(pid_t tid, int signal);
/* Whether it may be in a signal handler, or have switched away from inside one. */
bool task_may_be_in_handler(pid_t tid);
/* Whether @signal is pending for this very thread. */
bool task_has_own_signal(pid_t tid, int signal);
/* Whether one is pending that the kernel would have dropped, were nobody traced. */
bool task_has_ignored_signal(pid_t tid);
/* Whether it has a seccomp filter that we lack, which might kill it for a call of ours. */
bool task_is_confined(pid_t tid);
bool task_has_shadow_stack(pid_t tid);
/* Whether its program asks for privileges, by mode or by file capabilities, that it did not get. */
bool task_was_denied_privileges(pid_t tid);
/* Whether @program, as the thread would find it, asks for privileges that the thread lacks. */
bool task_would_gain_privileges(pid_t tid, const char *program);

struct descriptor {
	mode_t mode;
	dev_t device;
	bool blocks;
};

bool task_socket_is_stream(pid_t tid, int fd);
/* @option is SO_RCVTIMEO or SO_SNDTIMEO. Gives 0 if there is none, or if it cannot be read. */
u64 task_socket_timeout_ns(pid_t pid, int fd, int option);
/* How many bytes a read of it waits for, if it is a terminal in raw mode; else 0. */
u32 task_terminal_minimum(pid_t pid, int fd);
/* Whether it has one of poll()'s @events within @ns. */
bool task_descriptor_gets_ready(pid_t pid, int fd, short events, u64 ns);
/* Whether it is some /proc/PID/mem. */
bool task_descriptor_is_memory(pid_t tid, int fd);
bool task_descriptor(pid_t tid, int fd, struct descriptor *descriptor);

#endif
