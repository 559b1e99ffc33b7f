// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/frame-value.h"

#include <dwarf.h>

#define STACK_DEPTH 8

/* A struct frame_value with room for addresses. */
struct term {
	u8 base, index, scale;
	bool loads;
	u64 offset, addend;
};

static struct term sum_of(u8 base, u64 offset)
{
	return (struct term){ .base = base, .index = FRAME_ZERO, .offset = offset };
}

static bool is_constant(const struct term *term)
{
	return term->base == FRAME_ZERO && term->index == FRAME_ZERO && !term->loads;
}

static bool register_plus(struct term *term, u64 number, u64 offset, struct program_counter pc)
{
	*term = number == pc.number ? sum_of(FRAME_ZERO, pc.address + offset) :
				      sum_of(number, offset);
	return number < FRAME_REGISTERS;
}

/* False unless @op only pushes a term. */
static bool read_operand(struct term *term, const Dwarf_Op *op, struct program_counter pc)
{
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return register_plus(term, op->atom - DW_OP_breg0, op->number, pc);
	if (op->atom == DW_OP_bregx)
		return register_plus(term, op->number, op->number2, pc);
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*term = sum_of(FRAME_ZERO, op->atom - DW_OP_lit0);
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		*term = sum_of(FRAME_ZERO, op->number);
	else if (op->atom == DW_OP_call_frame_cfa)
		*term = sum_of(FRAME_CFA, 0);
	else
		return false;
	return true;
}

static bool load(struct term *term)
{
	if (term->loads)
		return false;
	term->loads = true;
	return true;
}

static bool add(struct term *left, const struct term *right)
{
	if (is_constant(right)) {
		*(left->loads ? &left->addend : &left->offset) += right->offset;
		return true;
	}
	if (left->loads || right->loads || left->index != FRAME_ZERO || right->base != FRAME_ZERO)
		return false;
	left->index = right->index;
	left->scale = right->scale;
	left->offset += right->offset;
	return true;
}

static bool multiply(struct term *left, u64 factor)
{
	if (left->loads || left->index != FRAME_ZERO || factor > UINT8_MAX)
		return false;
	*left = (struct term){ FRAME_ZERO, left->base, factor, .offset = left->offset * factor };
	return true;
}

static bool combine(struct term *left, const struct term *right, u8 atom)
{
	if (atom == DW_OP_plus)
		return add(left, right);
	if (!is_constant(right))
		return false;
	if (atom == DW_OP_minus) {
		const struct term negated = sum_of(FRAME_ZERO, -right->offset);

		return add(left, &negated);
	}
	if (atom == DW_OP_mul && !is_constant(left))
		return multiply(left, right->offset);
	if (!is_constant(left))
		return false;
	if (atom == DW_OP_and)
		left->offset &= right->offset;
	else if (atom == DW_OP_ge)
		left->offset = (s64)left->offset >= (s64)right->offset;
	else if (atom == DW_OP_shl && right->offset < 64)
		left->offset <<= right->offset;
	else
		return false;
	return true;
}

static bool evaluate(struct term *result, const Dwarf_Op *ops, size_t nr, struct program_counter pc)
{
	struct term stack[STACK_DEPTH], operand;
	size_t depth = 0;

	for (const Dwarf_Op *op = ops; op < ops + nr; op++) {
		bool done;

		if (read_operand(&operand, op, pc)) {
			done = depth < STACK_DEPTH;
			if (done)
				stack[depth++] = operand;
		} else if (op->atom == DW_OP_deref) {
			done = depth && load(&stack[depth - 1]);
		} else if (op->atom == DW_OP_plus_uconst) {
			operand = sum_of(FRAME_ZERO, op->number);
			done = depth && add(&stack[depth - 1], &operand);
		} else {
			done = depth > 1 && combine(&stack[depth - 2], &stack[depth - 1], op->atom);
			depth--;
		}
		if (!done)
			return false;
	}
	if (depth)
		*result = stack[depth - 1];
	return depth;
}

static bool narrow(struct frame_value *value, const struct term *term)
{
	*value = (struct frame_value){ term->base,  term->index,       term->scale,
				       term->loads, (s32)term->offset, (s32)term->addend };
	return value->offset == (s64)term->offset && value->addend == (s64)term->addend;
}

bool frame_value_of_expression(struct frame_value *value, const Dwarf_Op *ops, size_t nr,
			       struct program_counter pc)
{
	struct term term;

	return evaluate(&term, ops, nr, pc) && narrow(value, &term);
}

bool frame_value_of_location(struct frame_value *value, const Dwarf_Op *ops, size_t nr,
			     struct program_counter pc)
{
	struct term term;

	if (nr == 1 && ops->atom == DW_OP_regx)
		return register_plus(&term, ops->number, 0, pc) && narrow(value, &term);
	if (nr && ops[nr - 1].atom == DW_OP_stack_value)
		return frame_value_of_expression(value, ops, nr - 1, pc);
	return evaluate(&term, ops, nr, pc) && load(&term) && narrow(value, &term);
}
