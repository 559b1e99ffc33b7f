// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bench/exits.h"

#include "util/base/text.h"
#include "util/bench/child.h"
#include "util/insn/insn.h"
#include "util/insn/operands.h"

#define JMP_SHORT 0xeb
#define JMP_NEAR 0xe9
#define JCC_SHORT 0x70
#define JCC_NEAR 0x80 /* after 0x0f */

enum reached { FROM_ENTRY = 1, FROM_CALL = 2 };

/* One for each byte of the code, and one for its end. Addresses are offsets in the code. */
struct site {
	u8 reached; /* 0 unless an instruction that can run starts here */
	bool is_exit; /* it becomes a jump to the end */
	struct insn insn;
	const struct code_reference *reference; /* whose field starts here */
	u32 new_offset, new_length;
};

struct exits {
	struct snippet *snippet;
	const struct linked_code *code;
	const u8 *bytes;
	size_t size;
	struct site *sites;
	bool is_opaque; /* it may run bytes that we cannot follow it to */
	bool returns, changed;
};

#define for_each_instruction(site, exits)                                                       \
	for (struct site *site = (exits)->sites; site < (exits)->sites + (exits)->size; site++) \
		if (site->reached)

/* The symbol that a direct branch leads to, if the code lacks it. */
static const char *undefined_target(const struct site *site)
{
	for (size_t i = 1; i < site->insn.length; i++)
		if (site[i].reference)
			return site[i].reference->undefined ?: "data";
	return NULL;
}

static bool leads_outside(const struct exits *exits, const struct site *site)
{
	return undefined_target(site) || site->insn.target > exits->size;
}

static void follow(struct exits *exits, size_t at, enum reached how, u32_vec *pending)
{
	for (struct site *site; at < exits->size && !((site = &exits->sites[at])->reached & how);
	     at += site->insn.length) {
		struct insn *insn = &site->insn;

		if (!insn_decode(INSN_ARCH_X86_64, exits->bytes + at, exits->size - at, at, insn)) {
			exits->is_opaque = true;
			return;
		}
		site->reached |= how;
		if (operands_rip_displacement(exits->bytes + at, insn->length) &&
		    !undefined_target(site))
			exits->is_opaque = true;
		if (insn_has_target(insn) && !leads_outside(exits, site))
			vec_push(pending,
				 insn->target << 2 | (insn_is_call(insn) ? FROM_CALL : how));
		if (insn_is_branch(insn) && !insn_is_call(insn) && !insn_falls_through(insn))
			return;
	}
}

static void find_instructions(struct exits *exits)
{
	u32_vec pending = { 0 };
	size_t end = 0;

	vec_push(&pending, FROM_ENTRY);
	while (pending.nr) {
		u32 next = pending.v[--pending.nr];

		follow(exits, next >> 2, next & 3, &pending);
	}
	vec_free(&pending);
	for_each_instruction(site, exits)
	{
		size_t at = site - exits->sites;

		exits->is_opaque |= at < end || site->insn.kind == INSN_INDIRECT_JUMP;
		exits->returns |= site->insn.kind == INSN_RETURN && site->reached & FROM_ENTRY;
		end = at + site->insn.length;
	}
}

/* What compilers call the labels within a function. */
static bool is_local_label(const char *name)
{
	return starts_with(name, ".L") || starts_with(name, "LBB");
}

static int refuse_undefined(const char *name, struct error *err)
{
	return error_set(err,
			 "'%s' is neither a register nor a local label, and nothing is linked in",
			 name);
}

static int redirect_branch(struct exits *exits, struct site *site, struct error *err)
{
	const char *name = undefined_target(site);

	if (insn_is_call(&site->insn))
		return error_set(
			err,
			"it calls '%s', which is not in the snippet; delete the call to time the rest",
			name ?: "a function");
	if (name && !is_local_label(name))
		return error_set(
			err,
			"it jumps to '%s', which is not in the snippet; add the label, or delete the jump",
			name);
	if (exits->is_opaque)
		return error_set(err, "it jumps out of the snippet; delete that jump");
	site->is_exit = site->insn.kind == INSN_JUMP;
	site->insn.target = site + site->insn.length - exits->sites;
	notes_add(&exits->snippet->notes,
		  site->is_exit ?
			  "a jump out of the snippet ends the iteration" :
			  "a conditional jump out of the snippet leads to the next instruction");
	exits->changed = true;
	return 0;
}

static int redirect_returns(struct exits *exits, struct error *err)
{
	vec_for_each(label, &exits->code->labels)
		if (!exits->sites[label->offset].reached && !strchr(label->name, '.'))
			return error_set(
				err,
				"'%s' is a second function, which the first does not call; paste only one, or mark it with # LLVM-MCA-BEGIN and # LLVM-MCA-END",
				label->name);
	for_each_instruction(site, exits)
	{
		if (site->insn.kind != INSN_RETURN || !(site->reached & FROM_ENTRY))
			continue;
		if (site->reached & FROM_CALL)
			return error_set(
				err,
				"the function calls itself; put 'call NAME; jmp 1f' before it and '1:' after it");
		site->is_exit = true;
	}
	notes_add(&exits->snippet->notes,
		  "timed as a function's body, without the call and return");
	exits->changed = true;
	return 0;
}

/* If the last instruction jumps to the first, the copies take the place of the loop. */
static void open_loop(struct exits *exits)
{
	const struct site *last = NULL;

	for_each_instruction(site, exits) last = site;
	if (!last || !insn_has_target(&last->insn) || insn_is_call(&last->insn) ||
	    last->insn.target)
		return;
	for_each_instruction(site, exits) if (insn_has_target(&site->insn) &&
					      !insn_is_call(&site->insn) && !site->insn.target)
		site->insn.target = exits->size;
	notes_add(&exits->snippet->notes,
		  "timed as one pass of a loop: the jump back leads to the next copy");
	exits->changed = true;
}

/* An undefined name is more likely a mistyped register, unless a compiler wrote it. */
static int check_references(struct exits *exits, struct error *err)
{
	vec_for_each(reference, &exits->code->references) {
		const char *name = reference->undefined;

		if (!name || !exits->sites[reference->offset].reference)
			continue;
		if (!reference->is_relative && !exits->snippet->is_excerpt)
			return refuse_undefined(name, err);
		if (!strcmp(name, GLOBALS_SYMBOL))
			notes_add(&exits->snippet->notes, "its globals are scratch memory");
		else
			notes_add(&exits->snippet->notes,
				  "'%s' is not in the snippet, so it is scratch memory", name);
	}
	return 0;
}

static size_t target_of(const struct exits *exits, const struct site *site)
{
	return site->is_exit ? exits->size : site->insn.target;
}

static s64 displacement_of(const struct exits *exits, const struct site *site)
{
	return (s64)exits->sites[target_of(exits, site)].new_offset - site->new_offset -
	       site->new_length;
}

static bool has_short_target(const struct site *site)
{
	return (site->is_exit || insn_has_target(&site->insn)) && site->new_length &&
	       site->new_length < 5;
}

/* A jump is longer than a return, which can put a short branch's target out of its reach. */
static void lay_out(struct exits *exits)
{
	struct site *last = NULL;

	for_each_instruction(site, exits)
	{
		site->new_length = site->is_exit ? 2 : site->insn.length;
		last = site;
	}
	if (last && last->is_exit)
		last->new_length = 0;
	for (bool grew = true; grew;) {
		u32 offset = 0;

		for (size_t at = 0; at <= exits->size; at++) {
			exits->sites[at].new_offset = offset;
			offset += exits->sites[at].new_length;
		}
		grew = false;
		for_each_instruction(site, exits)
		{
			s64 displacement = has_short_target(site) ? displacement_of(exits, site) :
								    0;

			if (displacement != (s8)displacement) {
				site->new_length = site->is_exit || site->insn.kind == INSN_JUMP ?
							   5 :
							   6;
				grew = true;
			}
		}
	}
}

static int emit_instruction(struct exits *exits, const struct site *site, struct error *err)
{
	const u8 *bytes = exits->bytes + (site - exits->sites);
	struct out *out = &exits->snippet->code;
	size_t width = has_short_target(site) ? 1 : 4;
	s32 displacement;

	if (!site->is_exit && !insn_has_target(&site->insn)) {
		out_bytes(out, bytes, site->insn.length);
		return 0;
	}
	if (!site->new_length)
		return 0;
	if (!site->is_exit && site->new_length == site->insn.length)
		out_bytes(out, bytes, site->insn.length - width);
	else if (site->is_exit || site->insn.kind == INSN_JUMP)
		out_char(out, width == 1 ? JMP_SHORT : JMP_NEAR);
	else if ((bytes[site->insn.length - 2] & 0xf0) == JCC_SHORT)
		out_bytes(out, (u8[]){ 0x0f, JCC_NEAR | (bytes[site->insn.length - 2] & 0xf) }, 2);
	else
		return error_set(err, "a loop or jrcxz instruction cannot reach its target");
	displacement = displacement_of(exits, site);
	out_bytes(out, &displacement, width);
	return 0;
}

static void add_fixup(struct exits *exits, const struct site *field, size_t new_offset)
{
	if (field->reference && field->reference->is_relative)
		vec_push(&exits->snippet->fixups,
			 (struct fixup){ new_offset, field->reference->value });
}

static void note_unreached(const struct exits *exits)
{
	unsigned int nr = 0;
	struct insn insn;

	for (size_t at = 0; at < exits->size; at += insn.length) {
		insn_decode(INSN_ARCH_X86_64, exits->bytes + at, exits->size - at, at, &insn);
		nr += !exits->sites[at].reached && !insn.is_nop && insn.kind != INSN_TRAP;
	}
	if (nr)
		notes_add(
			&exits->snippet->notes,
			"no path from the first instruction leads to %u of them, which are left out",
			nr);
}

static int emit(struct exits *exits, struct error *err)
{
	if (!exits->changed) {
		out_bytes(&exits->snippet->code, exits->bytes, exits->size);
		for (size_t at = 0; at + sizeof(u32) <= exits->size; at++)
			add_fixup(exits, &exits->sites[at], at);
		return 0;
	}
	note_unreached(exits);
	lay_out(exits);
	for_each_instruction(site, exits)
	{
		if (emit_instruction(exits, site, err) < 0)
			return -1;
		for (size_t i = 0; i < site->insn.length; i++)
			add_fixup(exits, site + i, site->new_offset + i);
	}
	if (!exits->snippet->code.len)
		return error_set(err, "there is no code to run but a return or a jump");
	return 0;
}

static int redirect(struct exits *exits, bool is_setup, struct error *err)
{
	vec_for_each(reference, &exits->code->references)
		exits->sites[reference->offset].reference = reference;
	find_instructions(exits);
	for_each_instruction(site, exits)
	{
		const char *name = undefined_target(site);

		if (site->insn.kind == INSN_INDIRECT_CALL && name && strcmp(name, "data") != 0)
			return error_set(
				err,
				"it calls through a pointer that is not in the snippet; delete the call to time the rest");
		if (!insn_has_target(&site->insn) || !leads_outside(exits, site))
			continue;
		if (redirect_branch(exits, site, err) < 0)
			return -1;
		for (size_t i = 1; i < site->insn.length; i++)
			site[i].reference = NULL;
	}
	if (!exits->is_opaque && exits->returns && redirect_returns(exits, err) < 0)
		return -1;
	if (!exits->is_opaque && !is_setup)
		open_loop(exits);
	exits->snippet->is_excerpt |= exits->changed;
	return check_references(exits, err) < 0 ? -1 : emit(exits, err);
}

int exits_redirect(struct snippet *snippet, const struct linked_code *code, bool is_setup,
		   struct error *err)
{
	struct exits exits = { snippet, code, (const u8 *)code->bytes.buf,
			       .size = code->bytes.len };
	int ret;

	exits.sites = xcalloc(exits.size + 1, sizeof(*exits.sites));
	ret = redirect(&exits, is_setup, err);
	free(exits.sites);
	return ret;
}
