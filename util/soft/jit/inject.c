// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/inject.h"

#include "util/soft/trace/task-status.h"

#define STUB_MARGIN 64 /* of zeroes that may still belong to what precedes the stub */
#define CODE_SYSCALL_DISPATCH 2 /* the si_code of its SIGSYS */

/* The padding that ends an executable mapping; the vDSO's if it will do, as it is no file's. */
static u64 find_room(const struct code_map *map)
{
	static const u8 zeroes[STUB_MARGIN + CALL_STUB_SIZE];
	u8 tail[sizeof(zeroes)];

	for (int with_inode = 0; with_inode <= 1; with_inode++) {
		vec_for_each(region, &map->regions) {
			u64 end = region->mapping.end;

			if (region->has_file && !!region->mapping.inode == with_inode &&
			    code_map_read(map, end - sizeof(tail), tail, sizeof(tail)) ==
				    sizeof(tail) &&
			    !memcmp(tail, zeroes, sizeof(tail)))
				return end - CALL_STUB_SIZE;
		}
	}
	return 0;
}

/* SIGSYS stays open: to force a blocked one on the thread, the kernel would drop its handler. */
static bool enter_stub(struct tracee *tracee, struct call_stub *stub,
		       const struct injected_call *calls, size_t nr_calls)
{
	const struct code_map *map = &tracee->process->map;
	struct registers entry;

	stub->address = find_room(map);
	if (!stub->address || !tracer_get(tracee->tid, &stub->registers) ||
	    !tracer_get_signal_mask(tracee->tid, &stub->signal_mask))
		return false;
	entry = call_stub_assemble(stub, calls, nr_calls);
	return code_map_write(map, stub->address, stub->bytes, sizeof(stub->bytes)) &&
	       tracer_set(tracee->tid, &entry) &&
	       tracer_set_signal_mask(tracee->tid, ~BIT(SIGSYS - 1));
}

static void leave_stub(struct tracee *tracee, struct call_stub *stub)
{
	tracer_set_signal_mask(tracee->tid, stub->signal_mask);
	tracer_set(tracee->tid, &stub->registers);
	memset(stub->bytes, 0, sizeof(stub->bytes));
	code_map_write(&tracee->process->map, stub->address, stub->bytes, sizeof(stub->bytes));
}

static enum skip make_next_call(struct tracee *tracee, u64 *result)
{
	const struct patience patience = { tracee->spin_ns, PATIENCE_ENDLESS };
	struct stop *stop = &tracee->next_stop;
	struct registers registers;

	for (int syscall_stops = 0; syscall_stops < 2;) {
		tracer_resume(tracee->tid, RESUME_TO_SYSCALL, 0);
		if (tracer_await_stop(tracee->tid, patience, stop) != WAIT_STOPPED)
			return SKIP_THREAD_LEFT;
		if (stop->kind == STOP_SIGNAL && stop->signal == SIGSYS &&
		    tracer_signal_code(tracee->tid) == CODE_SYSCALL_DISPATCH)
			return SKIP_SYSCALL_DISPATCH;
		tracee->has_next_stop = stop->kind != STOP_SYSCALL && stop->kind != STOP_INTERRUPT;
		if (tracee->has_next_stop)
			return SKIP_THREAD_LEFT;
		syscall_stops += stop->kind == STOP_SYSCALL;
	}
	if (!tracer_get(tracee->tid, &registers))
		return SKIP_THREAD_LEFT;
	*result = call_result(&registers);
	return SKIP_NONE;
}

enum skip inject_calls(struct tracee *tracee, const struct injected_call *calls, size_t nr_calls,
		       u64 *results)
{
	struct call_stub stub = { 0 };
	enum skip skip = SKIP_NONE;

	for (size_t i = 0; i < nr_calls; i++)
		results[i] = -ENOSYS;
	if (task_is_confined(tracee->tid))
		return SKIP_SECCOMP;
	if (!enter_stub(tracee, &stub, calls, nr_calls))
		return SKIP_NO_CACHE;
	for (size_t i = 0; i < nr_calls && !skip; i++)
		skip = make_next_call(tracee, &results[i]);
	leave_stub(tracee, &stub);
	return skip;
}
