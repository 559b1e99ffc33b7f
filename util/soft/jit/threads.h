/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_JIT_THREADS_H
#define BRPERF_SOFT_JIT_THREADS_H

#include "util/soft/jit/engine.h"

/* The threads and address spaces that an engine follows, and the records that tell of them. */

struct thread *thread_find(const struct engine *engine, pid_t tid);
/* A thread that we have seized. */
struct thread *thread_add(struct engine *engine, pid_t pid, pid_t tid);
/* One that a traced thread has made. NULL if it is gone already. */
struct thread *thread_adopt(struct engine *engine, pid_t tid);
/* @thread has a new program, under the id of its process. */
void thread_exec(struct engine *engine, struct thread *thread);
void thread_remove(struct engine *engine, struct thread *thread, bool exited);

/* A sample has found it at @pc. */
void thread_add_time(struct engine *engine, struct thread *thread, u64 pc, double ns);
/* Takes in its timer's news, and gives how many samples there were. */
u32 thread_read_timer(struct engine *engine, struct thread *thread);
/* Forgets the time that it has had so far. */
void thread_skip_time(struct engine *engine, struct thread *thread);
void thread_note_comm(struct engine *engine, struct thread *thread, bool exec);
/* Has the strategy read its burst, which must be over, if there is one. */
void thread_harvest(struct engine *engine, struct thread *thread);

void thread_interrupt(struct thread *thread);
void thread_resume(struct engine *engine, struct thread *thread, int signal);

/* Seizes the threads of -p and -t. */
int threads_attach(struct engine *engine, struct error *err);
/* Gives -1, with the reason that ptrace failed for @tid, by errno, and the way out. */
int explain_seize_failure(pid_t tid, struct error *err);

#endif
