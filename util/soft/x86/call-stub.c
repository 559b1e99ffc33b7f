// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/x86/call-stub.h"

#include <signal.h>

#include "util/soft/x86/emit.h"

struct stub_data {
	u64 signal_mask;
	u64 resume_at;
};

static void emit_move(struct code_emitter *e, int to, int from)
{
	EMIT(e, 0x48 | (from >> 3) << 2 | to >> 3, 0x89, 0xc0 | (from & 7) << 3 | (to & 7));
}

static void emit_set(struct code_emitter *e, int reg, u64 value)
{
	if (value > UINT32_MAX) {
		emit_movabs(e, reg, value);
		return;
	}
	EMIT(e, 0x40 | reg >> 3, 0xb8 | (reg & 7));
	emit_imm32(e, value);
}

static void emit_system_call(struct code_emitter *e, const struct injected_call *call)
{
	int nr_arguments = call->number == CALL_MMAP	       ? 6 :
			   call->number == CALL_RT_SIGPROCMASK ? 4 :
								 3;

	for (int i = 0; i < nr_arguments; i++) {
		if (call->arguments[i] == CALL_LAST_MAPPING)
			emit_move(e, call_argument_register(i), RBX);
		else
			emit_set(e, call_argument_register(i), call->arguments[i]);
	}
	emit_set(e, RAX, call->number);
	EMIT(e, 0x0f, 0x05);
	if (call->number == CALL_SHMAT || call->number == CALL_MMAP)
		emit_move(e, RBX, RAX);
}

/* Nothing in it changes the flags or the stack. */
struct registers call_stub_assemble(struct call_stub *stub, const struct injected_call *calls,
				    size_t nr_calls)
{
	const struct injected_call unblock = {
		CALL_RT_SIGPROCMASK,
		{ SIG_SETMASK, stub->address + offsetof(struct stub_data, signal_mask), 0,
		  sizeof(stub->signal_mask) }
	};
	struct code_emitter e = { .code = stub->bytes, .base = stub->address };
	struct registers resume = stub->registers, entry = stub->registers;

	if (call_will_restart(&resume)) {
		resume.gpr[RAX] = call_result(&resume) == RESTART_FROM_BLOCK ?
					  CALL_RESTART_SYSCALL :
					  resume.syscall;
		resume.pc -= SYSCALL_INSN_SIZE;
	}
	emit(&e, &(struct stub_data){ stub->signal_mask, resume.pc }, sizeof(struct stub_data));
	entry.pc = stub->address + e.here;
	entry.syscall = -1;

	for (size_t i = 0; i < nr_calls; i++)
		emit_system_call(&e, &calls[i]);
	emit_system_call(&e, &unblock);
	for (int reg = RAX; reg <= R11; reg++)
		emit_set(&e, reg, resume.gpr[reg]);
	EMIT(&e, 0xff, 0x25); /* jmp *resume_at(%rip) */
	emit_imm32(&e, offsetof(struct stub_data, resume_at) - e.here - 4);
	return entry;
}
