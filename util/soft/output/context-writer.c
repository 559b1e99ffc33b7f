// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/output/context-writer.h"

#define NO_CONTEXT UINT32_MAX

void context_writer_begin(struct context_writer *contexts, const struct open_call *calls)
{
	contexts->calls = calls;
	contexts->announced = NO_CONTEXT;
	contexts->announced_callers.nr = 0;
	vec_reserve(&contexts->chain, LONGEST_CALL_CHAIN);
}

static void undo_branch(u64_vec *callers, const struct branch_entry *entry)
{
	if (entry->type == PERF_BR_RET)
		*vec_insert(callers, 0) = entry->to;
	else if ((entry->type == PERF_BR_CALL || entry->type == PERF_BR_IND_CALL) && callers->nr)
		vec_remove(callers, 0);
}

void context_writer_attach(struct context_writer *contexts, const struct branch_entry *later,
			   size_t nr_later, struct sample *sample)
{
	struct callers callers;

	if (!contexts->calls)
		return;
	callers = context_callers(contexts->calls, contexts->current, &contexts->callers);
	for (size_t i = 0; i < nr_later; i++)
		undo_branch(&contexts->callers, &later[i]);
	callers = (struct callers){ contexts->callers.v, contexts->callers.nr, callers.cut };
	sample->callchain = contexts->chain.v;
	sample->nr_callchain = call_chain_make(contexts->chain.v, sample->ip, callers);
}

static size_t common_outer_callers(const u64_vec *a, const u64_vec *b)
{
	size_t nr = 0;

	while (nr < MIN(a->nr, b->nr) && a->v[a->nr - 1 - nr] == b->v[b->nr - 1 - nr])
		nr++;
	return nr;
}

void context_writer_announce(struct context_writer *contexts, const struct sample *sample,
			     const struct event *timer, struct writer *writer)
{
	struct sample news = { .event = timer,
			       .cpumode = sample->cpumode,
			       .pid = sample->pid,
			       .tid = sample->tid,
			       .time = sample->time,
			       .callchain = contexts->chain.v };
	u64_vec former = contexts->announced_callers;
	struct callers callers;

	if (!contexts->calls || contexts->current == contexts->announced)
		return;
	callers = context_callers(contexts->calls, contexts->current, &contexts->callers);
	news.ip = common_outer_callers(&contexts->callers, &former);
	contexts->chain.v[news.nr_callchain++] = PERF_CONTEXT_USER;
	for (size_t i = 0; i < callers.nr - news.ip; i++)
		contexts->chain.v[news.nr_callchain++] = callers.addresses[i];
	if (callers.cut)
		contexts->chain.v[news.nr_callchain++] = CALL_CHAIN_CUT;
	writer_sample(writer, &news);
	contexts->announced = contexts->current;
	contexts->announced_callers = contexts->callers;
	contexts->callers = former;
}

void context_writer_free(struct context_writer *contexts)
{
	vec_free(&contexts->callers);
	vec_free(&contexts->announced_callers);
	vec_free(&contexts->chain);
}
