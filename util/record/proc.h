/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads processes, threads, maps and kernel settings from /proc. */
#ifndef BRPERF_RECORD_PROC_H
#define BRPERF_RECORD_PROC_H

#include <sys/types.h>

#include "util/base/error.h"
#include "util/base/vec.h"

struct proc_map {
	u64 start, end, offset;
	u64 inode;
	u32 major, minor;
	u32 prot; /* PROT_* */
	bool shared;
	bool is_moved_text; /* anonymous, but with the path and offset of what it is a copy of */
	const char *path; /* "" if anonymous; may end in " (deleted)" */
};

/* By address. Zeroed is empty. */
struct proc_maps {
	struct proc_map *v;
	size_t nr, cap;
	VEC(char) text; /* the paths point into it */
};

/* Replaces what @maps held, in the same memory. @pid may be any thread's id. */
int proc_maps_read(struct proc_maps *maps, pid_t pid, struct error *err);
void proc_maps_free(struct proc_maps *maps);

/* Each appends to the vector. */
int proc_list_threads(pid_t pid, u32_vec *tids, struct error *err);
int proc_list_processes(u32_vec *pids, struct error *err);

#define PROC_COMM_SIZE 16

/* False, and "", if the thread is gone. */
bool proc_read_comm(pid_t tid, char comm[PROC_COMM_SIZE]);
/* A decimal field of /proc/TID/status, such as "Tgid", "PPid" or "TracerPid"; -1 if none. */
long proc_status_number(pid_t tid, const char *field);
/* In nanoseconds since 1970, to a hundredth of a second; 0 if it is gone. */
u64 proc_start_time(pid_t pid);
/* Whether job control has stopped the process, and it has not been sent SIGCONT since. */
bool proc_is_stopped(pid_t pid);
/* Whether the thread exists and is no zombie, or leads threads that still run. */
bool proc_is_alive(pid_t tid);
/* The number in /proc/sys/kernel/@name, or @fallback. */
long proc_kernel_setting(const char *name, long fallback);

#endif
