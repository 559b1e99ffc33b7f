// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/code-store.h"

#include "util/profile/code-reader.h"

/* Blocks come by falling end, so all that follows a known instruction is known too. */
static void add_instructions(struct code_store *store, const struct code_reader *code,
			     const struct range_key *range)
{
	struct place at = { range->binary, range->start };
	struct insn insn;

	while (at.address - range->start <= range->end - range->start &&
	       !hash_find(&store->instructions, at) && code_decode(code, at.address, &insn)) {
		hash_get(&store->instructions, at)->length = insn.length;
		at.address += insn.length;
	}
}

static size_t add_bytes(struct code_store *store, struct stored_bytes bytes)
{
	struct stored_bytes *last;

	if (!store->bytes.nr || vec_last(&store->bytes)->binary != bytes.binary ||
	    vec_last(&store->bytes)->start >= bytes.end)
		vec_push(&store->bytes, bytes);
	last = vec_last(&store->bytes);
	last->start = MIN(last->start, bytes.start);
	last->end = MAX(last->end, bytes.end);
	return store->bytes.nr - 1;
}

void code_store_build(struct code_store *store, const struct profile *profile,
		      const struct blocks *blocks)
{
	*store = (struct code_store){ 0 };
	vec_extend(&store->blocks, blocks->list.nr);
	for (size_t i = blocks->list.nr; i--;) {
		const struct range_key *range = &blocks->list.v[i].key;
		const struct code_reader code = code_reader_of(profile, blocks->event,
							       range->binary);
		struct stored_block *block = &store->blocks.v[i];
		struct insn last;

		if (!code_decode(&code, range->end, &last))
			continue;
		block->instructions = code_nr_instructions(&code, range->start, range->end);
		if (!block->instructions)
			continue;
		block->size = range->end + last.length - range->start;
		block->bytes = add_bytes(store, (struct stored_bytes){ range->binary, range->start,
								       range->end + last.length });
		add_instructions(store, &code, range);
	}
}

void code_store_free(struct code_store *store)
{
	vec_free(&store->bytes);
	hash_free(&store->instructions);
	vec_free(&store->blocks);
}
