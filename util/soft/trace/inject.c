// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/inject.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/soft/x86/emit.h"
#include "util/soft/x86/syscalls.h"

#define STUB_ROOM 768
#define STUB_MARGIN 64 /* of zeroes that may still belong to what precedes the stub */

#define ADVICE_GUARD_INSTALL 102 /* since Linux 6.15, for such a file */

/* Stand for the result of the first call, of the last mmap, and the address of the file's name. */
#define FIRST_RESULT UINT64_MAX
#define LAST_MAPPING (UINT64_MAX - 1)
#define FILE_NAME (UINT64_MAX - 2)

struct call {
	u32 number;
	u32 nr_arguments;
	u64 arguments[6];
};

struct stub_data {
	char file_name[8];
	u64 signal_mask;
	u64 resume_at;
};

struct stub {
	struct injection *injection;
	u64 address;
	u8 bytes[STUB_ROOM];
	struct registers registers;
	u64 signal_mask;
};

static const u8 argument_registers[] = { RDI, RSI, RDX, R10, R8, R9 };

/* The padding that ends an executable mapping; the vDSO's if it will do, as it is the last. */
static u64 find_room(const struct code_map *map)
{
	static const u8 zeroes[STUB_MARGIN + STUB_ROOM];
	u8 tail[sizeof(zeroes)];

	for (int with_inode = 0; with_inode <= 1; with_inode++) {
		vec_for_each(region, &map->regions) {
			if (region->has_file && !!region->inode == with_inode &&
			    code_map_read(map, region->end - sizeof(tail), tail, sizeof(tail)) ==
				    sizeof(tail) &&
			    !memcmp(tail, zeroes, sizeof(tail)))
				return region->end - STUB_ROOM;
		}
	}
	return 0;
}

static void emit_move(struct emitter *e, int to, int from)
{
	EMIT(e, 0x48 | (from >> 3) << 2 | to >> 3, 0x89, 0xc0 | (from & 7) << 3 | (to & 7));
}

static void emit_set(struct emitter *e, int reg, u64 value)
{
	if (value > UINT32_MAX) {
		emit_movabs(e, reg, value);
		return;
	}
	EMIT(e, 0x40 | reg >> 3, 0xb8 | (reg & 7));
	emit_imm32(e, value);
}

static void emit_system_call(struct emitter *e, const struct call *call)
{
	for (u32 i = 0; i < call->nr_arguments; i++) {
		u64 value = call->arguments[i];

		if (value == FIRST_RESULT || value == LAST_MAPPING)
			emit_move(e, argument_registers[i], value == FIRST_RESULT ? RBX : RBP);
		else
			emit_set(e, argument_registers[i], value == FILE_NAME ? e->base : value);
	}
	emit_set(e, RAX, call->number);
	EMIT(e, 0x0f, 0x05);
}

/* Nothing in it changes the flags or the stack. */
static void assemble(struct stub *stub, const struct call *calls, size_t nr_calls)
{
	struct emitter e = { .code = stub->bytes, .base = stub->address };
	struct registers resume = stub->registers;
	struct stub_data data = { .file_name = "brperf", .signal_mask = stub->signal_mask };
	const struct call unblock = {
		CALL_RT_SIGPROCMASK,
		4,
		{ SIG_SETMASK, e.base + offsetof(struct stub_data, signal_mask), 0, sizeof(u64) }
	};

	if (call_will_restart(&resume)) {
		resume.gpr[RAX] = (s64)resume.gpr[RAX] == RESTART_FROM_BLOCK ?
					  CALL_RESTART_SYSCALL :
					  resume.syscall;
		resume.pc -= SYSCALL_INSN_SIZE;
	}
	data.resume_at = resume.pc;
	emit(&e, &data, sizeof(data));
	for (size_t i = 0; i < nr_calls; i++) {
		emit_system_call(&e, &calls[i]);
		if (!i || calls[i].number == CALL_MMAP)
			emit_move(&e, i ? RBP : RBX, RAX);
	}
	emit_system_call(&e, &unblock);
	for (int reg = RAX; reg <= R11; reg++)
		emit_set(&e, reg, resume.gpr[reg]);
	EMIT(&e, 0xff, 0x25); /* jmp *resume_at(%rip) */
	emit_imm32(&e, offsetof(struct stub_data, resume_at) - e.here - 4);
}

static bool start(struct stub *stub, const struct call *calls, size_t nr_calls)
{
	struct injection *injection = stub->injection;
	struct registers in_stub;

	stub->address = find_room(injection->map);
	if (!stub->address || !tracer_get(injection->tid, &stub->registers) ||
	    !tracer_get_signal_mask(injection->tid, &stub->signal_mask))
		return false;
	assemble(stub, calls, nr_calls);
	in_stub = stub->registers;
	in_stub.pc = stub->address + sizeof(struct stub_data);
	in_stub.syscall = -1;
	return code_map_write(injection->map, stub->address, stub->bytes, sizeof(stub->bytes)) &&
	       tracer_set(injection->tid, &in_stub) &&
	       tracer_set_signal_mask(injection->tid, UINT64_MAX);
}

/* Runs the stub's next call. If the thread stops for anything else, the stub finishes alone. */
static bool next_result(struct stub *stub, u64 *result)
{
	struct injection *injection = stub->injection;
	struct registers registers;

	for (int syscall_stops = 0; syscall_stops < 2;) {
		tracer_resume(injection->tid, RESUME_TO_SYSCALL, 0);
		injection->left = !tracer_wait_patiently(injection->tid, &injection->stop) ||
				  (injection->stop.kind != STOP_SYSCALL &&
				   injection->stop.kind != STOP_INTERRUPT);
		if (injection->left)
			return false;
		syscall_stops += injection->stop.kind == STOP_SYSCALL;
	}
	if (!tracer_get(injection->tid, &registers))
		return false;
	*result = registers.gpr[RAX];
	return true;
}

static void finish(struct stub *stub)
{
	struct injection *injection = stub->injection;

	tracer_set_signal_mask(injection->tid, stub->signal_mask);
	tracer_set(injection->tid, &stub->registers);
	memset(stub->bytes, 0, sizeof(stub->bytes));
	code_map_write(injection->map, stub->address, stub->bytes, sizeof(stub->bytes));
}

static int open_shared_file(pid_t tid, u64 their_fd, size_t size)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, (int)their_fd);
	fd = call_failed(their_fd) ? -1 : open(path, O_RDWR | O_CLOEXEC);
	if (fd >= 0 && ftruncate(fd, (off_t)size) < 0) {
		close(fd);
		return -1;
	}
	return fd;
}

static struct call map_call(u64 address, u64 size, int prot)
{
	return (struct call){ CALL_MMAP, 6, { address, size, prot, MAP_SHARED, FIRST_RESULT, 0 } };
}

bool inject_mapping(struct injection *injection, u64 size, struct shared_file *file)
{
	enum {
		OPEN,
		MAP_TO_WRITE,
		MAP_TO_RUN = MAP_TO_WRITE + 3,
		CLOSE = MAP_TO_RUN + 3,
		NR_CALLS
	};
	const struct call keep = { CALL_MADVISE, 3, { LAST_MAPPING, size, MADV_DONTFORK } };
	const struct call guard = { CALL_MADVISE,
				    3,
				    { LAST_MAPPING, GUARD_SIZE, ADVICE_GUARD_INSTALL } };
	const struct call calls[NR_CALLS] = {
		{ CALL_MEMFD_CREATE, 2, { FILE_NAME, MFD_CLOEXEC } },
		map_call(file->writable, size, PROT_READ | PROT_WRITE),
		keep,
		guard,
		map_call(file->executable, size, PROT_READ | PROT_EXEC),
		keep,
		guard,
		{ CALL_CLOSE, 1, { FIRST_RESULT } },
	};
	struct stub stub = { .injection = injection };
	u64 results[NR_CALLS];
	size_t done = 0;

	file->fd = -1;
	if (!start(&stub, calls, NR_CALLS))
		return false;
	for (; done < NR_CALLS && next_result(&stub, &results[done]); done++) {
		/* Sized only once it is mapped, so that mlockall() has nothing to fill. */
		if (done == CLOSE - 1)
			file->fd = open_shared_file(injection->tid, results[OPEN], size);
	}
	if (done == NR_CALLS) {
		finish(&stub);
		file->writable = results[MAP_TO_WRITE];
		file->executable = results[MAP_TO_RUN];
		if (file->fd >= 0 && !call_failed(file->writable) && !call_failed(file->executable))
			return true;
	}
	if (file->fd >= 0)
		close(file->fd);
	return false;
}

void inject_removal(struct injection *injection, const struct workspaces *workspaces)
{
	u64 size = shared_file_size(workspaces->plan);
	const struct call calls[] = {
		{ CALL_MUNMAP, 2, { workspaces->file.executable, size } },
		{ CALL_MUNMAP, 2, { workspaces->file.writable, size } },
	};
	struct stub stub = { .injection = injection };
	u64 result;

	if (!start(&stub, calls, ARRAY_SIZE(calls)))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		if (!next_result(&stub, &result))
			return;
	}
	finish(&stub);
}
