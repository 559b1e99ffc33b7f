// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/script/code.h"

#include "ui/script/place.h"

bool code_open(struct code_window *code, struct script *script, const struct map *map, u64 start,
	       size_t size)
{
	struct session *session = script->session;

	*code = (struct code_window){ .script = script, .map = map, .start = start };
	if (!map)
		return false;
	code->size = machine_read_code(session->machine, script->space, start, script->sample->time,
				       script->code, MIN(size, MAX_CODE_SIZE));
	code->bytes = script->code;
	code->arch = binary_file(map->binary) ? insn_arch_of_elf(binary_machine(map->binary)) :
						insn_arch_of_name(session->header->arch);
	if (code->size && code->arch != INSN_ARCH_NONE)
		return true;
	if (hash_find(&script->explained, map->binary))
		return false;
	hash_get(&script->explained, map->binary);
	if (code->size)
		notes_add(&session->notes, "%s is not x86 or arm64 code, so it is not decoded",
			  map->path);
	else if (binary_problem(map->binary))
		notes_add(&session->notes, "%s", binary_problem(map->binary));
	return false;
}

static bool decode(const struct code_window *code, u64 address, struct insn *insn)
{
	size_t skip = MIN(address - code->start, code->size);

	return insn_decode(code->arch, code->bytes + skip, code->size - skip, address, insn);
}

/* A JIT may put other code in the same place. */
static bool is_lasting(const struct code_window *code)
{
	return code->map->kind != MAP_KIND_ANONYMOUS;
}

static struct insn_brief describe(const struct code_window *code, u64 address)
{
	struct insn_brief brief = { 0 };
	struct location at;
	struct insn insn;

	map_resolve(code->map, address, &at);
	brief.has_symbol = at.symbol != NULL;
	if (decode(code, address, &insn)) {
		brief.length = insn.length;
		brief.always_leaves = insn.kind != INSN_PLAIN && insn.kind != INSN_CONDITIONAL &&
				      insn.kind != INSN_TRAP;
	}
	return brief;
}

struct insn_brief code_look_up(struct code_window *code, u64 address)
{
	struct insn_brief *brief;

	if (!is_lasting(code))
		return describe(code, address);
	code->chunk = hash_get(&code->script->chunks, { code->map, address / CHUNK_SIZE });
	brief = &code->chunk->briefs[address % CHUNK_SIZE];
	if (!brief->length)
		*brief = describe(code, address);
	return *brief;
}

static void format_disassembly(const struct code_window *code, struct out *out, u64 address)
{
	const struct map *map = code->map;
	struct location target = { 0 };
	struct insn_text text;
	struct insn insn;

	decode(code, address, &insn);
	insn_print(code->script->printer, code->arch, code->bytes + (address - code->start),
		   insn.length, address, &text);
	out_printf(out, "%s%s%s", text.mnemonic, *text.operands ? " " : "", text.operands);
	if (insn_has_target(&insn) && insn.target - map->start < map->end - map->start)
		map_resolve(map, insn.target, &target);
	if (target.symbol) {
		out_str(out, " <");
		script_print_symbol(out, &target, true);
		out_char(out, '>');
	}
}

struct cached_text code_disassembly(const struct code_window *code, u64 address)
{
	struct script *script = code->script;
	struct memo *memo = script_memo(script, MEMO_DISASSEMBLY, code->map, address);

	if (!memo->text.bytes || !is_lasting(code)) {
		format_disassembly(code, &script->scratch, address);
		memo->text = script_keep_scratch(script);
	}
	return memo->text;
}

void script_print_insn(struct script *script)
{
	u64 ip = script->sample->ip;
	const struct map *map = space_find_in_mode(script->space, script->sample->cpumode, ip);
	struct out *out = script->out;
	unsigned int length = 0;
	struct code_window code;

	if (code_open(&code, script, map, ip, INSN_MAX_LENGTH))
		length = code_insn(&code, ip).length;
	if (script->fields & FIELD_INSNLEN)
		out_printf(out, " ilen: %u", length);
	if (script->fields & FIELD_INSN && length) {
		out_str(out, " insn:");
		for (unsigned int i = 0; i < length; i++) {
			out_char(out, ' ');
			out_hex(out, code.bytes[i], 2, '0');
		}
	}
	if (script->fields & FIELD_DISASM && length) {
		out_str(out, "\t\t");
		out_copy(out, code_disassembly(&code, ip));
	}
}
