// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/unwind/unwind.h"

#include "util/base/hash.h"

const struct frame_rule no_frame_rule = { .kind = FRAME_UNKNOWN };

struct walk {
	const struct unwind_program *program;
	struct unwind_abi abi;
	struct stack_copy stack;
	u64 stack_address;
	u64 values[FRAME_ZERO + 1];
};

static ALWAYS_INLINE const struct frame_rule *rule_at(struct unwinder *unwinder,
						      const struct unwind_program *program,
						      u64 address)
{
	struct cached_rule *cached =
		&unwinder->cache[hash_step(program->version, address) % CACHED_RULES];

	if (unlikely(cached->address != address || cached->version != program->version ||
		     !cached->rule))
		*cached = (struct cached_rule){ program->version, address,
						program->rule_at(program->context, address) };
	return cached->rule;
}

static ALWAYS_INLINE bool read_word(const struct walk *walk, u64 address, u64 *word)
{
	u64 at = address - walk->stack_address;
	u32 narrow;

	if (unlikely(at > walk->stack.size || walk->stack.size - at < walk->abi.word_size))
		return walk->program->read_word &&
		       walk->program->read_word(walk->program->context, address, word);
	if (likely(walk->abi.word_size == sizeof(*word))) {
		memcpy(word, walk->stack.bytes + at, sizeof(*word));
		return true;
	}
	memcpy(&narrow, walk->stack.bytes + at, sizeof(narrow));
	*word = narrow;
	return true;
}

static ALWAYS_INLINE u64 sum_of(const struct walk *walk, const struct frame_value *value)
{
	return walk->values[value->base] + walk->values[value->index] * value->scale +
	       (u64)(s64)value->offset;
}

static ALWAYS_INLINE bool evaluate(const struct walk *walk, const struct frame_value *value,
				   u64 *result)
{
	*result = sum_of(walk, value);
	if (value->loads && !read_word(walk, *result, result))
		return false;
	*result += (u64)(s64)value->addend;
	return true;
}

/* In an epilogue the tables still name slots below the stack pointer, which are popped already. */
static ALWAYS_INLINE bool is_popped(const struct walk *walk, const struct frame_value *value)
{
	return value->loads && value->base == FRAME_CFA &&
	       sum_of(walk, value) < walk->values[walk->abi.sp];
}

static ALWAYS_INLINE bool step_by_rule(struct walk *walk, const struct frame_rule *rule,
				       struct unwound_frame *caller)
{
	u64 restored[FRAME_REGISTERS], cfa;

	if (!evaluate(walk, &rule->cfa, &cfa))
		return false;
	walk->values[FRAME_CFA] = cfa;
	caller->slot = rule->return_address.loads ? sum_of(walk, &rule->return_address) : 0;
	if (!evaluate(walk, &rule->return_address, &caller->return_address))
		return false;
	for (u32 i = 0; i < rule->nr_saved; i++) {
		const struct saved_register *saved = &rule->saved[i];

		if (is_popped(walk, &saved->value) || !evaluate(walk, &saved->value, &restored[i]))
			restored[i] = walk->values[saved->number];
	}
	walk->values[walk->abi.sp] = cfa;
	for (u32 i = 0; i < rule->nr_saved; i++)
		walk->values[rule->saved[i].number] = restored[i];
	return true;
}

static bool step_by_frame_pointer(struct walk *walk, struct unwound_frame *caller)
{
	u64 *fp = &walk->values[walk->abi.fp], word = walk->abi.word_size, outer;

	caller->slot = *fp + word;
	if (*fp % word || !read_word(walk, *fp, &outer) || outer == *fp ||
	    !read_word(walk, caller->slot, &caller->return_address))
		return false;
	walk->values[walk->abi.sp] = caller->slot + word;
	*fp = outer;
	return true;
}

/* The rule knows where the return address is, but not whether the frame pointer is set up. */
static bool step_from_innermost(struct walk *walk, const struct frame_rule *rule,
				struct unwound_frame *caller)
{
	u64 own_frame = sum_of(walk, &rule->cfa) - 2 * (u64)walk->abi.word_size;

	if (walk->values[walk->abi.fp] == own_frame && own_frame >= walk->values[walk->abi.sp])
		return step_by_frame_pointer(walk, caller);
	return step_by_rule(walk, rule, caller);
}

static ALWAYS_INLINE bool step(struct walk *walk, const struct frame_rule *rule,
			       enum frame_kind kind, struct unwound_frame *caller)
{
	if (likely(kind == FRAME_PLAIN || kind == FRAME_SIGNAL))
		return step_by_rule(walk, rule, caller);
	if (kind == FRAME_INNERMOST)
		return step_from_innermost(walk, rule, caller);
	return step_by_frame_pointer(walk, caller);
}

bool unwind(struct unwinder *unwinder, const struct unwind_program *program,
	    const struct unwind_registers *registers, struct stack_copy stack, size_t most)
{
	struct walk walk = { program, *registers->abi, stack,
			     .stack_address = registers->values[registers->abi->sp] };
	const struct frame_rule *rule;
	bool running = true; /* the frame is at an instruction, and not in a call */

	if (!unwinder->cache)
		unwinder->cache = xcalloc(CACHED_RULES, sizeof(*unwinder->cache));
	unwinder->callers.nr = 0;
	memcpy(walk.values, registers->values, sizeof(walk.values));
	rule = rule_at(unwinder, program, registers->pc) ?: &no_frame_rule;
	for (;;) {
		enum frame_kind kind = rule->kind == FRAME_INNERMOST && !running ? FRAME_UNKNOWN :
										   rule->kind;
		struct unwound_frame caller;

		if (kind == FRAME_OUTERMOST)
			return true;
		/* The ABI has a thread start with a frame pointer of 0. */
		if (kind == FRAME_UNKNOWN && !walk.values[walk.abi.fp])
			return !running;
		if (unwinder->callers.nr == most || !step(&walk, rule, kind, &caller))
			return false;
		if (!caller.return_address)
			return kind == FRAME_PLAIN;
		running = kind == FRAME_SIGNAL;
		caller.return_address = (caller.return_address & walk.abi.address_mask) + running;
		rule = rule_at(unwinder, program, caller.return_address - 1);
		if (!rule)
			return false;
		caller.return_address += rule->kind == FRAME_SIGNAL;
		vec_push(&unwinder->callers, caller);
	}
}

void unwinder_free(struct unwinder *unwinder)
{
	vec_free(&unwinder->callers);
	free(unwinder->cache);
	unwinder->cache = NULL;
}
