// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/exact/region.h"

#include "util/soft/x86/range.h"
#include "util/soft/x86/syscalls.h"

#define LONGEST_PART MIB

void region_obey(struct counting *counting)
{
	struct control *control = counting->run->control;

	while (control_next(control)) {
		vec_for_each(entry, &counting->threads) {
			struct counted_thread *thread = entry->thread;

			if (thread->is_bursting && thread->is_enabled != control->is_enabled &&
			    !burst_outcome(tracee_slot(&thread->tracee)))
				counted_thread_interrupt(thread);
		}
		control_done(control);
	}
}

static void show_entries(struct function_finder *function, struct counted_thread *thread)
{
	struct counted_process *process = counted_process_of(thread);
	const struct code_map *map = &process->process.map;

	if (process->entries_version != map->spans_version) {
		process->entries_version = map->spans_version;
		process->entries.nr = 0;
		function_find_entries(function, map, &process->entries);
	}
	workspace_show_entries(thread->tracee.workspace, &process->entries);
}

void region_prepare(struct counting *counting, struct counted_thread *thread, u64 pc)
{
	struct soft_run *run = counting->run;
	bool is_enabled = run->control->is_enabled;

	if (thread->is_enabled != is_enabled) {
		region_cut_range(counting, thread, pc);
		thread->range_start = pc;
		thread->is_enabled = is_enabled;
	}
	run->was_enabled |= is_enabled;
	if (run->function)
		show_entries(run->function, thread);
}

void region_cut_range(struct counting *counting, struct counted_thread *thread, u64 pc)
{
	struct soft_run *run = counting->run;
	u64 start = thread->range_start, size = pc - start;
	u8 *code;

	if (run->sink)
		return;
	/* A call that restarts has been counted, and is 2 bytes before its range. */
	thread->range_start = start - pc <= SYSCALL_INSN_SIZE ? start : pc;
	if (!thread->is_enabled || (run->function && !thread->function_sp) || !size ||
	    size > LONGEST_PART)
		return;
	code = xcalloc(1, size + X86_SCAN_REACH);
	size = code_map_read(&thread->tracee.process->map, start, code, size);
	range_add_part(run->evidence->forms, code, size, run->unended);
	free(code);
}
