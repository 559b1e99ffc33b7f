/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The program's address spaces, with the workspaces that they have been given, and its threads. */
#ifndef BRPERF_SOFT_JIT_PROCESS_H
#define BRPERF_SOFT_JIT_PROCESS_H

#include "util/soft/jit/skip.h"
#include "util/soft/jit/workspace.h"
#include "util/soft/trace/tracer.h"

/* What a strategy wants of its workspaces. They start small, as the program can feel their size. */
struct workspace_kind {
	enum flavour second;
	u32 largest_stream;
	u32 shortest_log, longest_log;
};

struct process {
	struct code_map map;
	const struct workspace_kind *kind;
	VEC(struct workspace *) workspaces;
	enum skip refusal; /* why it will get no workspace */
	u32 nr_mappings, failed_mappings; /* that have been made in it, or tried */
	u64 ignored_signal_at; /* when we last saw it get one */
	bool may_reclaim; /* no thread is in a workspace that a killed recorder has left */
};

/* A thread of the program, for as long as we know it. */
struct tracee {
	pid_t tid;
	struct process *process;
	struct workspace *workspace; /* that it has taken, or NULL */
	u64 spin_ns; /* for a stop of it that is about to come */
	u64 rseq_area;
	bool was_vetted;
	bool defers_signals; /* for a burst; this is then its own mask */
	u64 signal_mask;
	bool has_next_stop; /* an injection has run into one, which is yet to be handled */
	struct stop next_stop;
	bool is_finishing; /* a transfer that was cut short; see repair.h */
	bool has_entered_call; /* that finishes it */
	s64 finishing_call;
	struct {
		u64 pc, sleeps, first_ns;
	} restarted; /* a call with a timeout that we have restarted */
};

void process_init(struct process *process, pid_t pid, struct objects *objects,
		  const struct workspace_kind *kind);
void process_free(struct process *process);
/* Whether the agent may translate what is at @pc. */
bool process_can_translate(struct process *process, u64 pc);
/* Whether the thread @tid has this workspace. A fork does not copy it, and an exec drops it. */
bool workspace_is_mapped_in(const struct workspace *workspace, pid_t tid);
/* Whether it has any of them, and so shares the memory of @process. */
bool process_is_mapped_in(const struct process *process, pid_t tid);

#endif
