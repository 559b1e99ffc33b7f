// SPDX-License-Identifier: GPL-2.0-or-later
#include <signal.h>

#include "util/bench/sandbox.h"

/* "'ud2' (offset 3)", for the instruction that holds the byte at @offset. */
static void describe_instruction(struct out *out, const struct snippet *snippet, size_t offset)
{
	struct out text = { 0 };
	size_t start = 0;

	for (size_t next = 0; next <= offset;
	     next += snippet_print_instruction(snippet, next, &text)) {
		start = next;
		text.len = 0;
	}
	out_printf(out, "'%s' (offset %zu)", out_string(&text), start);
	out_free(&text);
}

static void describe_place(struct out *out, const struct sandbox *sandbox, u64 pc)
{
	for (enum code_slot slot = SLOT_SHORT; slot <= SLOT_LONG; slot++) {
		const struct program *program = &sandbox->programs[slot];
		u64 offset = pc - slot_address(slot);

		if (!program->body || offset >= SLOT_SIZE)
			continue;
		if (program->setup && offset < program->setup->code.len) {
			describe_instruction(out, program->setup, offset);
			out_str(out, " of the setup");
		} else if (offset - PROGRAM_BODY < program->copies * program->body->code.len) {
			describe_instruction(out, program->body,
					     (offset - PROGRAM_BODY) % program->body->code.len);
		} else {
			break;
		}
		return;
	}
	out_printf(out, "0x%" PRIx64 ", outside the snippet", pc);
}

static const char *signal_name(int signo)
{
	static const char *const names[NSIG] = {
		[SIGSEGV] = "SIGSEGV", [SIGBUS] = "SIGBUS",   [SIGILL] = "SIGILL",
		[SIGFPE] = "SIGFPE",   [SIGTRAP] = "SIGTRAP", [SIGSYS] = "SIGSYS",
	};

	return (signo > 0 && signo < NSIG ? names[signo] : NULL) ?: "a signal";
}

static void describe_cause(struct out *out, const struct fault *fault)
{
	if (fault->signo == SIGILL)
		out_str(out, "this CPU does not run that instruction");
	else if (fault->signo == SIGSYS)
		out_str(out, "a snippet may make no system call");
	else if (fault->signo == SIGTRAP)
		out_str(out, "a breakpoint or the trap flag");
	else if (fault->signo == SIGFPE && fault->code == FPE_INTDIV)
		out_str(out, "a division by zero, or its quotient overflowed");
	else if (fault->signo == SIGFPE)
		out_str(out, "an unmasked floating-point exception");
	else if (fault->code == SI_KERNEL || fault->signo == SIGBUS)
		out_str(out, "a privileged instruction, or a misaligned or impossible operand");
	else if (fault->address == fault->pc)
		out_str(out, "there is no code there; a snippet ends by running off its end");
	else
		out_printf(
			out,
			"it may not access 0x%" PRIx64
			"; keep pointers in scratch memory, or shorten a run with --unroll and --loops",
			fault->address);
}

int sandbox_explain_fault(const struct sandbox *sandbox, struct error *err)
{
	const struct fault *fault = &sandbox->mailbox->fault;
	bool reported_after = fault->signo == SIGSYS || fault->signo == SIGTRAP;
	struct out text = { 0 };

	if (fault->signo == SIGALRM)
		out_printf(&text, "timed out after %g s at ", sandbox->timeout);
	else
		out_printf(&text, "%s at ", signal_name(fault->signo));
	describe_place(&text, sandbox, fault->pc - reported_after);
	out_str(&text, ": ");
	if (fault->signo == SIGALRM)
		out_str(&text, "if it does end, raise --timeout");
	else
		describe_cause(&text, fault);
	error_format(err, "%s", out_string(&text));
	out_free(&text);
	return -1;
}
