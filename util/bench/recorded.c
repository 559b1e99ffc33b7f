// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bench/recorded.h"

#include <elf.h>

#include "util/base/text.h"
#include "util/insn/insn.h"

struct wanted {
	char *symbol; /* may be NULL */
	bool has_offset;
	u64 offset; /* without a symbol, the address */
};

enum match { MATCH_NONE, MATCH_INSIDE, MATCH_START };

static struct wanted parse_wanted(const char *where)
{
	struct wanted wanted = { 0 };
	const char *plus;

	if (!where || (wanted.has_offset = parse_u64(where, &wanted.offset)))
		return wanted;
	plus = strrchr(where, '+');
	wanted.has_offset = plus && parse_u64(plus + 1, &wanted.offset);
	wanted.symbol = wanted.has_offset ? xstrndup(where, plus - where) : xstrdup(where);
	return wanted;
}

static enum match match_block(const struct block *block, const struct wanted *wanted)
{
	const struct symbol *symbol = block->symbol;
	u64 address = wanted->offset;

	if (block->key.start == NO_START || !block->key.binary)
		return MATCH_NONE;
	if (wanted->symbol) {
		if (!symbol || !symbol_has_name(block->key.binary, symbol, wanted->symbol))
			return MATCH_NONE;
		address += symbol->start;
	}
	if (!wanted->has_offset || address == block->key.start)
		return MATCH_START;
	return address > block->key.start && address <= block->key.end ? MATCH_INSIDE : MATCH_NONE;
}

static bool costs_more(const struct block *a, const struct block *b)
{
	if (a->stats.cycles != b->stats.cycles)
		return a->stats.cycles > b->stats.cycles;
	return a->stats.count > b->stats.count;
}

static const struct block *find_best(const struct blocks *blocks, const struct wanted *wanted)
{
	enum match best_match = MATCH_NONE;
	const struct block *best = NULL;

	vec_for_each(block, &blocks->list) {
		enum match match = match_block(block, wanted);

		if (match > best_match ||
		    (best && match == best_match && costs_more(block, best))) {
			best = block;
			best_match = match;
		}
	}
	return best;
}

const struct block *recorded_find_block(const struct blocks *blocks, const char *where,
					struct error *err)
{
	struct wanted wanted = parse_wanted(where), bare = { .has_offset = true };
	const struct block *best = find_best(blocks, &wanted);
	char *hex = xasprintf("0x%s", where ?: "");

	/* annotate and report -v print addresses without the 0x. */
	if (!best && parse_u64(hex, &bare.offset))
		best = find_best(blocks, &bare);
	free(hex);
	free(wanted.symbol);
	if (!best)
		error_format(
			err,
			"the recording has no block there; 'brperf report --total-cycles' lists those it has");
	return best;
}

int recorded_lift_block(struct snippet *snippet, const struct profile *profile,
			const struct block *block, struct error *err)
{
	const struct range_key *key = &block->key;
	size_t last = key->end - key->start, size;
	u16 machine = binary_machine(key->binary);
	struct insn branch;
	u8 *code;
	int ret;

	if (machine != EM_X86_64 && machine != EM_NONE)
		return error_set(err, "%s is not x86-64 code", binary_label(key->binary));
	code = xmalloc(last + INSN_MAX_LENGTH);
	size = profile_read_code(profile, (struct place){ key->binary, key->start }, code,
				 last + INSN_MAX_LENGTH);
	if (size > last &&
	    insn_decode(INSN_ARCH_X86_64, code + last, size - last, key->end, &branch))
		ret = snippet_lift(snippet, code, last + branch.length, key->start, err);
	else
		ret = error_set(err, "%s",
				binary_problem(key->binary) ?: "the block's code cannot be read");
	free(code);
	return ret;
}
