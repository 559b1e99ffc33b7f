// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/script/entries.h"

#include "ui/script/place.h"

/* Code that is loaded where it was linked keeps its address. */
static u64 offset_or_address(const struct map *map, u64 address)
{
	if (map && map->kind == MAP_KIND_KERNEL)
		return address - map->start;
	return !map || binary_is_fixed(map->binary) ? address : map_offset(map, address);
}

static void format_end(struct script *script, struct out *out, const struct map *map, u64 address)
{
	struct location at;

	if (script->fields & FIELD_BRSTACK) {
		out_str(out, "0x");
		out_hex(out, address, 0, ' ');
	} else if (script->fields & FIELD_BRSTACKSYM) {
		map_resolve(map, address, &at);
		script_print_symbol(out, &at, true);
	} else {
		out_str(out, "0x");
		out_hex(out, offset_or_address(map, address), 0, ' ');
	}
	if (script->fields & FIELD_DSO)
		script_print_dso(script, out, map, address);
	out_char(out, '/');
}

static void print_end(struct script *script, u64 address)
{
	const struct map *map = space_find(script->space, address);
	struct memo *memo = script_memo(script, MEMO_ENTRY, map, address);

	if (!memo->text.bytes) {
		format_end(script, &script->scratch, map, address);
		memo->text = script_keep_scratch(script);
	}
	out_copy(script->out, memo->text);
}

static void print_flags(struct out *out, const struct branch_entry *entry)
{
	const char flags[] = { entry->predicted ? 'P' :
			       entry->mispred	? 'M' :
						  '-',
			       '/',
			       entry->in_tx ? 'X' : '-',
			       '/',
			       entry->abort ? 'A' : '-',
			       '/' };

	out_bytes(out, flags, sizeof(flags));
	out_dec(out, entry->cycles, 0, ' ');
	out_char(out, '/');
	if (entry->type)
		out_str(out, branch_type_name(entry) ?: "");
	out_char(out, '/');
	if (entry->spec)
		out_str(out, branch_spec_name(entry));
	else
		out_char(out, '-');
	out_char(out, ' ');
}

void script_print_entries(struct script *script)
{
	const struct sample *sample = script->sample;
	bool by_symbol = (script->fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM)) == FIELD_BRSTACKSYM;
	bool plain = (script->fields & (FIELD_BRSTACK | FIELD_DSO)) == FIELD_BRSTACK;

	for (u32 i = 0; i < sample->nr_branches; i++) {
		const struct branch_entry *entry = &sample->branches[i];

		if (!by_symbol)
			out_char(script->out, ' ');
		if (plain) {
			format_end(script, script->out, NULL, entry->from);
			format_end(script, script->out, NULL, entry->to);
		} else {
			print_end(script, entry->from);
			print_end(script, entry->to);
		}
		print_flags(script->out, entry);
	}
}
