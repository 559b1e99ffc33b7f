// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/code-reader.h"

#include <elf.h>

#include "util/base/text.h"

struct code_reader code_reader_of(const struct profile *profile, const struct profile_event *event,
				  struct binary *binary)
{
	u16 machine = binary ? binary_machine(binary) : EM_NONE;

	return (struct code_reader){ profile, binary,
				     machine != EM_NONE ? insn_arch_of_elf(machine) :
							  insn_arch_of_name(event->header->arch) };
}

static bool fetch(const struct code_reader *code, u64 address, u8 *bytes, struct insn *insn)
{
	size_t size = profile_read_code(code->profile, (struct place){ code->binary, address },
					bytes, INSN_MAX_LENGTH);

	return size && code->arch != INSN_ARCH_NONE &&
	       insn_decode(code->arch, bytes, size, address, insn);
}

bool code_decode(const struct code_reader *code, u64 address, struct insn *insn)
{
	u8 bytes[INSN_MAX_LENGTH];

	return fetch(code, address, bytes, insn);
}

bool code_effects(const struct code_reader *code, u64 address, struct insn_effects *effects)
{
	u8 bytes[INSN_MAX_LENGTH];
	size_t size = profile_read_code(code->profile, (struct place){ code->binary, address },
					bytes, sizeof(bytes));

	return insn_effects(code->arch, bytes, size, address, effects);
}

u32 code_nr_instructions(const struct code_reader *code, u64 start, u64 end)
{
	struct insn insn;
	u32 count = 1;

	for (u64 at = start; at >= start && at <= end && code_decode(code, at, &insn);
	     at += insn.length) {
		if (at == end)
			return count;
		count++;
	}
	return 0;
}

static void print_instruction(const struct code_reader *code, struct insn_printer *printer,
			      u64 address, const u8 *bytes, const struct insn *insn,
			      struct out *out)
{
	const struct symbol *callee = NULL;
	struct insn_text text;

	insn_print(printer, code->arch, bytes, insn->length, address, &text);
	out_printf(out, "%" PRIx64 ": %s%s%s", address, text.mnemonic, *text.operands ? " " : "",
		   text.operands);
	if (insn_has_target(insn))
		callee = place_symbol((struct place){ code->binary, insn->target });
	if (callee && callee->start == insn->target) {
		out_str(out, " <");
		out_text(out, symbol_name(code->binary, callee));
		out_char(out, '>');
	}
	out_char(out, '\n');
}

u64 code_insn_hash(const struct code_reader *code, u64 address, const struct insn *insn)
{
	bool loops = insn_has_target(insn) && !insn_is_call(insn) && insn->target <= address;
	u8 bytes[INSN_MAX_LENGTH];

	if (insn_has_target(insn) || insn->has_reference)
		return hash_mix(insn->kind + 1, loops);
	return hash_bytes(bytes,
			  profile_read_code(code->profile, (struct place){ code->binary, address },
					    bytes, insn->length));
}

void code_symbol_hashes(const struct code_reader *code, const struct symbol *symbol,
			u64_vec *hashes)
{
	u64 end = MIN(symbol->end, symbol->start + LONGEST_RANGE);
	struct insn insn;

	for (u64 at = symbol->start; at < end && code_decode(code, at, &insn); at += insn.length) {
		if (!insn.is_nop)
			vec_push(hashes, code_insn_hash(code, at, &insn));
	}
}

void code_list(const struct code_reader *code, struct insn_printer *printer, u64 start, u64 end,
	       struct out *text)
{
	u8 buf[INSN_MAX_LENGTH];
	struct insn insn;

	for (u64 at = start; at >= start && at <= end && fetch(code, at, buf, &insn);
	     at += insn.length)
		print_instruction(code, printer, at, buf, &insn, text);
}

enum insn_kind code_edge_kind(const struct code_reader *code, const struct edge *edge)
{
	static const enum insn_kind kinds[] = {
		[PERF_BR_COND] = INSN_CONDITIONAL,	 [PERF_BR_UNCOND] = INSN_JUMP,
		[PERF_BR_IND] = INSN_INDIRECT_JUMP,	 [PERF_BR_CALL] = INSN_CALL,
		[PERF_BR_IND_CALL] = INSN_INDIRECT_CALL, [PERF_BR_RET] = INSN_RETURN,
		[PERF_BR_SYSCALL] = INSN_SYSCALL,	 [PERF_BR_COND_CALL] = INSN_CALL,
		[PERF_BR_COND_RET] = INSN_RETURN,
	};
	struct insn insn;

	if (code_decode(code, edge->key.from.address, &insn))
		return insn.kind;
	return edge->type < ARRAY_SIZE(kinds) ? kinds[edge->type] : INSN_PLAIN;
}
