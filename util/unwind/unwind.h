/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a thread's registers and the bytes of its stack to return addresses. */
#ifndef BRPERF_UNWIND_UNWIND_H
#define BRPERF_UNWIND_UNWIND_H

#include "util/sym/frame-table.h"
#include "util/unwind/registers.h"

#define CACHED_RULES 8192

/* The stack, from the stack pointer up. */
struct stack_copy {
	const u8 *bytes;
	size_t size;
};

/* What the unwinder may ask about the program. */
struct unwind_program {
	/* While this stays the same, so must the answers that were not NULL. It is never 0. */
	u64 version;
	/* NULL if @address is in no code; &no_frame_rule if it is in code without a table. */
	const struct frame_rule *(*rule_at)(void *context, u64 address);
	/* Optional: a word that is not in the copy. */
	bool (*read_word)(void *context, u64 address, u64 *word);
	void *context;
};

extern const struct frame_rule no_frame_rule;

struct unwound_frame {
	/*
	 * Always follows a byte of the caller's instruction. Where a signal, not a call, made the
	 * frame, it is therefore 1 more than the address at which the thread goes on.
	 */
	u64 return_address;
	u64 slot; /* where that is stored; 0 if in a register */
};

struct cached_rule {
	u64 version, address;
	const struct frame_rule *rule;
};

/* Zeroed is ready. It borrows the rules. */
struct unwinder {
	VEC(struct unwound_frame) callers; /* of the last stack, innermost first */
	struct cached_rule *cache;
};

/* Finds up to @most callers. True if they reach the thread's start. */
bool unwind(struct unwinder *unwinder, const struct unwind_program *program,
	    const struct unwind_registers *registers, struct stack_copy stack, size_t most);
void unwinder_free(struct unwinder *unwinder);

#endif
