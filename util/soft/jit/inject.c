// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/jit/inject.h"

#include <limits.h>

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

/* The path that it was given, unless that is a script, or a descriptor that the exec has closed. */
static u64 place_program_path(const struct code_map *map, u64 sp)
{
	static const char own_program[] = "/proc/self/exe";
	u64 given = task_program_name_address(map->pid), spare = sp - sizeof(own_program);
	char path[PATH_MAX] = "";

	code_map_read(map, given, path, sizeof(path) - 1);
	if (task_would_gain_privileges(map->pid, path))
		return given;
	code_map_write(map, spare, own_program, sizeof(own_program));
	return spare;
}

static void enter_exec_stub(const struct code_map *map)
{
	struct call_stub stub = { .address = find_room(map) };
	struct injected_call exec = { .number = CALL_EXECVE };
	struct registers entry;
	u64 sp, argc;

	if (!stub.address || !tracer_get(map->pid, &stub.registers) || !stub.registers.is_64_bit ||
	    !tracer_get_signal_mask(map->pid, &stub.signal_mask))
		return;
	sp = registers_sp(&stub.registers);
	if (code_map_read(map, sp, &argc, sizeof(argc)) != sizeof(argc))
		return;
	exec.arguments[0] = place_program_path(map, sp);
	exec.arguments[1] = sp + sizeof(u64);
	exec.arguments[2] = sp + (argc + 2) * sizeof(u64);
	entry = call_stub_assemble(&stub, &exec, 1);
	if (code_map_write(map, stub.address, stub.bytes, sizeof(stub.bytes)))
		tracer_set(map->pid, &entry);
}

void inject_exec_again(pid_t pid, struct objects *objects)
{
	struct code_map map;

	code_map_init(&map, pid, objects);
	code_map_refresh(&map);
	enter_exec_stub(&map);
	code_map_free(&map);
}
