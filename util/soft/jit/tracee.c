// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/tracee.h"

#include "util/soft/jit/mappings.h"
#include "util/soft/trace/task-status.h"
#include "util/soft/x86/rseq.h"

#define RSEQ_CS_OFFSET 8
#define SMALLEST_STREAM (128 * KIB)
#define CODE_PER_FIRST_STREAM 16
#define GROWTH 8
#define FAULTS                                                                    \
	(BIT(SIGSEGV - 1) | BIT(SIGBUS - 1) | BIT(SIGILL - 1) | BIT(SIGFPE - 1) | \
	 BIT(SIGTRAP - 1) | BIT(SIGSYS - 1))

bool tracee_is_in_restartable_sequence(struct tracee *tracee, u64 pc)
{
	struct code_map *map = &tracee->process->map;
	u64 section = 0;

	if (!tracee->rseq_area)
		tracee->rseq_area = tracer_rseq_area(tracee->tid);
	if (tracee->rseq_area)
		code_map_read(map, tracee->rseq_area + RSEQ_CS_OFFSET, &section, sizeof(section));
	code_map_note_rseq(map, section);
	return code_map_is_restartable(map, pc);
}

/* The thread may be just about to announce one, which the agent would not see. */
static void look_for_sequences(struct code_map *map, const struct registers *registers)
{
	for (size_t reg = 0; reg < ARRAY_SIZE(registers->gpr); reg++) {
		u64 value = registers->gpr[reg];

		if (rseq_may_lie_at(value) && span_around(map->spans.v, map->spans.nr, value))
			code_map_note_rseq(map, value);
	}
}

static enum skip check_state(struct tracee *tracee, const struct registers *registers)
{
	struct code_map *map = &tracee->process->map;

	if (!registers->is_64_bit)
		return SKIP_32_BIT;
	if (registers_have_odd_flags(registers))
		return SKIP_ODD_STATE;
	if (registers_use_gs(registers))
		return SKIP_USES_GS;
	if (!tracee->was_vetted && task_has_shadow_stack(tracee->tid))
		return SKIP_SHADOW_STACK;
	tracee->was_vetted = true;

	map->reader = tracee->tid;
	code_map_outline(map);
	look_for_sequences(map, registers);
	return tracee_is_in_restartable_sequence(tracee, registers->pc) ? SKIP_RESTARTABLE :
									  SKIP_NONE;
}

static u32 first_stream_size(const struct process *process)
{
	u32 size = SMALLEST_STREAM;
	u64 code = 0;

	/* A further one is for one of several threads, which may be one of very many. */
	if (process->workspaces.nr > 1)
		return size;
	vec_for_each(region, &process->map.regions)
		code += region->has_file ? region->mapping.end - region->mapping.start : 0;
	while (size < code / CODE_PER_FIRST_STREAM && size < process->kind->largest_stream)
		size *= 2;
	return size;
}

/* The largest has the most code. */
static struct workspace *find_free_workspace(struct process *process)
{
	struct workspace *best = NULL;

	vec_for_each(each, &process->workspaces) {
		const struct segment *segment = &(*each)->segment;

		if (!(*each)->is_taken && (!best || !best->segment.memory ||
					   (segment->memory && segment->size > best->segment.size)))
			best = *each;
	}
	if (best)
		return best;
	best = xcalloc(1, sizeof(*best));
	best->number = process->workspaces.nr;
	vec_push(&process->workspaces, best);
	return best;
}

enum skip tracee_take_workspace(struct tracee *tracee, const struct registers *registers)
{
	struct process *process = tracee->process;
	enum skip skip = check_state(tracee, registers);

	if (skip || tracee->workspace)
		return skip;
	tracee->workspace = find_free_workspace(process);
	tracee->workspace->is_taken = true;
	if (!workspace_is_mapped_in(tracee->workspace, tracee->tid))
		skip = mappings_replace(tracee, tracee->workspace, first_stream_size(process));
	if (skip)
		tracee_release_workspace(tracee);
	return skip;
}

void tracee_release_workspace(struct tracee *tracee)
{
	if (tracee->workspace)
		tracee->workspace->is_taken = false;
	tracee->workspace = NULL;
}

enum skip tracee_renew_workspace(struct tracee *tracee, bool may_grow)
{
	const struct process *process = tracee->process;
	struct workspace *workspace = tracee->workspace;
	u32 size = workspace->cache.shape.stream_size, largest = process->kind->largest_stream;
	enum skip skip = SKIP_NONE;

	workspace_flush(workspace, &process->map);
	if (may_grow && size < largest)
		skip = mappings_replace(tracee, workspace, MIN(size * GROWTH, largest));
	if (workspace->segment.memory)
		return SKIP_NONE;
	tracee_release_workspace(tracee);
	return skip;
}

void tracee_start_burst(struct tracee *tracee, const struct burst_plan *plan, u64 range_start,
			struct registers *registers)
{
	workspace_show(tracee->workspace, &tracee->process->map);
	burst_enter(&tracee->workspace->cache, plan, range_start, registers);
	tracee->defers_signals = plan->defers_signals &&
				 tracer_get_signal_mask(tracee->tid, &tracee->signal_mask);
	tracee_slot(tracee)->plan.signal_mask = tracee->signal_mask;
	tracer_set(tracee->tid, registers);
	if (tracee->defers_signals)
		tracer_set_signal_mask(tracee->tid, tracee->signal_mask | ~FAULTS);
}

bool tracee_resume_burst(struct tracee *tracee, struct registers *registers)
{
	struct workspace *workspace = tracee->workspace;

	if (!workspace_is_mapped_in(workspace, tracee->tid) || check_state(tracee, registers) ||
	    workspace_is_spent(workspace, &tracee->process->map))
		return false;
	workspace_show(workspace, &tracee->process->map);
	burst_go_on(&workspace->cache, registers);
	return tracer_set(tracee->tid, registers);
}

bool tracee_rewind(struct tracee *tracee, struct registers *registers)
{
	bool was_finishing = tracee->is_finishing, our_fault;

	if (tracee->defers_signals)
		tracer_set_signal_mask(tracee->tid, tracee->signal_mask);
	tracee->is_finishing = tracee->defers_signals = false;
	if (!tracee_is_in_workspace(tracee, registers->pc))
		return false;
	our_fault = burst_rewind(&tracee->workspace->cache, registers);
	if (was_finishing) {
		struct transfer_so_far transfer = tracee_slot(tracee)->transfer;

		registers->syscall = tracee->finishing_call;
		if (transfer.length_at)
			code_map_write(&tracee->process->map, transfer.length_at,
				       &(u32){ transfer.moved }, sizeof(u32));
	}
	tracer_set(tracee->tid, registers);
	return our_fault;
}

bool tracee_rewind_for_signal(struct tracee *tracee, struct registers *registers, int signal)
{
	u64 stopped_pc = registers->pc;
	bool our_fault = tracee_rewind(tracee, registers);

	if (registers->pc == stopped_pc || !tracer_signal_is_fault(tracee->tid, signal))
		return true;
	/*
	 * Left to itself, the program may fault at its own instruction instead, or not at all. A
	 * trap is never ours: it was on its way before the burst began, and does not recur.
	 */
	if (our_fault && (signal == SIGSEGV || signal == SIGBUS || signal == SIGSYS)) {
		tracee->process->map.maps_outdated = true;
		return false;
	}
	tracer_move_fault(tracee->tid, stopped_pc, registers->pc);
	return true;
}
