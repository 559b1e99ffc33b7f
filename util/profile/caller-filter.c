// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/caller-filter.h"

#include "util/base/text.h"
#include "util/insn/insn.h"

#define MOST_ADDRESSES (1 << 18) /* each process has its own */

static struct judged_address *known(struct caller_filter *filter, const struct space *space,
				    u64 address)
{
	if (filter->addresses.nr >= MOST_ADDRESSES)
		hash_clear(&filter->addresses);
	return hash_get(&filter->addresses, { space, address });
}

static bool has_name(const struct location *at, const char *name)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t nr;

	if (!at->symbol)
		return false;
	if (symbol_has_name(at->binary, at->symbol, name))
		return true;
	nr = binary_source_frames(at->binary, at->elf_address, frames);
	for (size_t i = 0; i < nr; i++) {
		const char *inlined = frames[i].function;

		if (inlined && starts_with(inlined, name) && strchr("(", inlined[strlen(name)]))
			return true;
	}
	return false;
}

static bool is_in_caller(struct caller_filter *filter, const struct space *space, u64 address)
{
	struct judged_address *judged = known(filter, space, address);
	struct location at;

	if (!judged->is_judged) {
		map_resolve(space_find(space, address), address, &at);
		judged->is_in_caller = has_name(&at, filter->name);
		judged->is_judged = true;
		filter->saw_caller |= judged->is_in_caller;
	}
	return judged->is_in_caller;
}

static enum insn_kind kind_at(struct caller_filter *filter, const struct space *space, u64 address)
{
	struct judged_address *judged = known(filter, space, address);
	u8 code[INSN_MAX_LENGTH];
	struct insn insn;

	if (!judged->is_decoded) {
		size_t size = machine_read_code(filter->session->machine, space, address,
						UINT64_MAX, code, sizeof(code));

		if (insn_decode(insn_arch_of_name(filter->session->header->arch), code, size,
				address, &insn))
			judged->kind = insn.kind;
		judged->is_decoded = true;
	}
	return judged->kind;
}

bool caller_filter_wants(struct caller_filter *filter, const struct session_item *item)
{
	const chain_frame_vec *frames = &filter->chain.frames;
	bool wanted = is_in_caller(filter, item->space, item->sample->ip);

	call_chain_read(&filter->chain, filter->session->header, item, UINT32_MAX);
	filter->saw_chain |= frames->nr > 0;
	filter->open_calls.nr = 0;
	for (size_t i = frames->nr; i-- > 1;)
		wanted |= vec_push(&filter->open_calls,
				   is_in_caller(filter, item->space,
						frames->v[i].address - frames->v[i].after_call));
	return wanted;
}

/* The call chain is that of the newest entry's target, so each call and return is undone. */
u32 caller_filter_entries(struct caller_filter *filter, const struct session_item *item,
			  struct branch_entry *kept)
{
	const struct sample *sample = item->sample;
	u32 nr_by_caller = 0, nr_kept = 0;

	vec_for_each(by_caller, &filter->open_calls)
		nr_by_caller += *by_caller;
	for (u32 i = 0; i < sample->nr_branches; i++) {
		const struct branch_entry *entry = &sample->branches[i];
		enum insn_kind kind = kind_at(filter, item->space, entry->from);

		if (kind == INSN_RETURN)
			nr_by_caller += vec_push(&filter->open_calls,
						 is_in_caller(filter, item->space, entry->to - 1));
		else if ((kind == INSN_CALL || kind == INSN_INDIRECT_CALL) && filter->open_calls.nr)
			nr_by_caller -= filter->open_calls.v[--filter->open_calls.nr];
		kept[i] = *entry;
		if (nr_by_caller || is_in_caller(filter, item->space, entry->from))
			nr_kept++;
		else
			kept[i].from = 0;
	}
	return nr_kept;
}

void caller_filter_free(struct caller_filter *filter)
{
	call_chain_free(&filter->chain);
	hash_free(&filter->addresses);
	vec_free(&filter->open_calls);
}
