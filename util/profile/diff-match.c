// SPDX-License-Identifier: GPL-2.0-or-later
/* Pairs the blocks of the two sides, also across a rebuild. */
#include "util/base/text.h"
#include "util/profile/code-reader.h"
#include "util/profile/diff-names.h"
#include "util/profile/diff-steps.h"

#define NO_PARTNER UINT32_MAX

/* What may survive a rebuild. Each is a hash, or 0 where it is unknown. */
enum trait {
	TRAIT_ADDRESS, /* with the build */
	TRAIT_FUNCTION,
	TRAIT_CODE, /* since the previous branch, without addresses */
	TRAIT_TWINS, /* how often that code occurs earlier in the function */
	TRAIT_LINE,
	TRAIT_RELATIVE_LINE, /* to the function's first */
	TRAIT_BRANCH, /* the kind and direction of the last instruction */
	NR_TRAITS,
};

#define T(name) (1U << TRAIT_##name)

/* The surest first. Blocks pair up when they are alone on each side in having these traits. */
static const struct rule {
	unsigned int traits;
	enum match match;
} rules[] = {
	{ T(ADDRESS), MATCH_ADDRESS },
	{ T(FUNCTION) | T(CODE) | T(RELATIVE_LINE) | T(TWINS), MATCH_CODE },
	{ T(FUNCTION) | T(CODE) | T(RELATIVE_LINE), MATCH_CODE },
	{ T(FUNCTION) | T(CODE), MATCH_CODE },
	{ T(FUNCTION) | T(RELATIVE_LINE) | T(BRANCH), MATCH_LINE },
	{ T(FUNCTION) | T(LINE) | T(BRANCH), MATCH_LINE },
	{ T(FUNCTION) | T(CODE) | T(TWINS), MATCH_CODE },
	{ T(FUNCTION) | T(BRANCH), MATCH_SYMBOL },
};

struct candidate {
	u64 traits[NR_TRAITS];
	struct diff_function *function;
	u32 partner;
	enum match match;
};

static u64 mix_text(u64 state, const char *text)
{
	return hash_mix(state + 1, hash_bytes(text, strlen(text))) | 1;
}

static u64 mix(u64 state, u64 word)
{
	return hash_mix(hash_mix(state + 1, word), 0) | 1;
}

struct occurrences {
	u64 key;
	u64 count;
};

/* Decodes forward through a function, so that what it finds does not depend on the samples. */
struct scan {
	struct code_reader code;
	const struct symbol *symbol;
	u64 at, hash;
	HASH(struct occurrences) seen;
};

static u64 branch_trait(const struct insn *insn, u64 address)
{
	return mix(insn->kind,
		   insn_has_target(insn) && !insn_is_call(insn) && insn->target <= address);
}

static u64 mix_instruction(const struct scan *scan, const struct insn *insn)
{
	if (insn->is_nop)
		return scan->hash;
	return mix(scan->hash, code_insn_hash(&scan->code, scan->at, insn));
}

static void scan_to(struct scan *scan, const struct block *block, u64 *traits)
{
	struct insn insn;

	if (!block->symbol || block->symbol != scan->symbol) {
		scan->symbol = block->symbol;
		scan->at = block->symbol ? block->symbol->start : block->key.start;
		scan->hash = 0;
		hash_clear(&scan->seen);
	}
	for (; scan->at <= block->key.end && code_decode(&scan->code, scan->at, &insn);
	     scan->at += insn.length) {
		u64 twins;

		scan->hash = mix_instruction(scan, &insn);
		if (!insn_is_branch(&insn) && scan->at != block->key.end)
			continue;
		twins = ++hash_get(&scan->seen, scan->hash)->count;
		if (scan->at == block->key.end) {
			traits[TRAIT_CODE] = scan->hash;
			traits[TRAIT_TWINS] = block->symbol ? twins : 0;
			traits[TRAIT_BRANCH] = block->symbol ? branch_trait(&insn, scan->at) : 0;
		}
		if (insn_is_branch(&insn))
			scan->hash = 0;
	}
}

/* The file's name is left out of the relative line: the new source may be a copy. */
static void find_lines(const struct block *block, u64 *traits)
{
	struct source_line line, first;

	if (!place_line(range_end(&block->key), &line))
		return;
	traits[TRAIT_LINE] = mix_text(line.line, path_basename(line.file));
	traits[TRAIT_RELATIVE_LINE] = traits[TRAIT_LINE];
	if (block->symbol && binary_source_line(block->key.binary, block->symbol->start, &first) &&
	    first.file == line.file)
		traits[TRAIT_RELATIVE_LINE] = mix(0, (u64)line.line - first.line);
}

static struct candidate *describe(struct diff *diff, enum side index)
{
	const struct diff_side *side = &diff->sides[index];
	const struct block *blocks = side->blocks.list.v;
	struct candidate *candidates = xcalloc(side->blocks.list.nr + 1, sizeof(*candidates));
	struct scan scan = { 0 };

	for (size_t i = 0; i < side->blocks.list.nr; i++) {
		struct binary *binary = blocks[i].key.binary;
		u64 *traits = candidates[i].traits;

		if (!i || binary != blocks[i - 1].key.binary)
			scan.code = code_reader_of(side->profile, side->event, binary);
		candidates[i].partner = NO_PARTNER;
		candidates[i].function = namer_function_at(diff->namer, index,
							   range_end(&blocks[i].key));
		traits[TRAIT_ADDRESS] = mix(build_hash(binary), blocks[i].key.end);
		if (namer_is_shared(diff->namer, index, binary))
			continue;
		traits[TRAIT_FUNCTION] = mix(0, (uintptr_t)candidates[i].function);
		scan_to(&scan, &blocks[i], traits);
		find_lines(&blocks[i], traits);
	}
	hash_free(&scan.seen);
	return candidates;
}

static u64 key_of(const struct candidate *candidate, const struct rule *rule)
{
	u64 key = 0;

	for (u32 trait = 0; trait < NR_TRAITS; trait++) {
		if (!(rule->traits & BIT(trait)))
			continue;
		if (!candidate->traits[trait] || candidate->partner != NO_PARTNER)
			return 0;
		key = mix(key, candidate->traits[trait]);
	}
	return key;
}

/* The blocks that have the same traits. */
struct group {
	u64 key;
	u32 nr[NR_SIDES], index[NR_SIDES];
};

static void apply_rule(const struct diff *diff, struct candidate **candidates,
		       const struct rule *rule)
{
	HASH(struct group) groups = { 0 };

	for (int side = 0; side < NR_SIDES; side++) {
		for (u32 i = 0; i < diff->sides[side].blocks.list.nr; i++) {
			u64 key = key_of(&candidates[side][i], rule);
			struct group *group = key ? hash_get(&groups, key) : NULL;

			if (group && !group->nr[side]++)
				group->index[side] = i;
		}
	}
	vec_for_each(group, &groups) {
		for (int side = 0; side < NR_SIDES && group->nr[OLD] == 1 && group->nr[NEW] == 1;
		     side++) {
			candidates[side][group->index[side]].partner = group->index[!side];
			candidates[side][group->index[side]].match = rule->match;
		}
	}
	hash_free(&groups);
}

void diff_match_blocks(struct diff *diff)
{
	const struct blocks *old = &diff->sides[OLD].blocks, *new = &diff->sides[NEW].blocks;
	struct candidate *candidates[NR_SIDES] = { describe(diff, OLD), describe(diff, NEW) };

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		apply_rule(diff, candidates, &rules[i]);
	for (size_t i = 0; i < new->list.nr; i++) {
		u32 partner = candidates[NEW][i].partner;

		vec_push(&diff->pairs,
			 { .blocks = { partner == NO_PARTNER ? NULL : &old->list.v[partner],
				       &new->list.v[i] },
			   .function = candidates[NEW][i].function,
			   .match = candidates[NEW][i].match });
	}
	for (size_t i = 0; i < old->list.nr; i++) {
		if (candidates[OLD][i].partner == NO_PARTNER)
			vec_push(&diff->pairs, { .blocks = { &old->list.v[i], NULL },
						 .function = candidates[OLD][i].function });
	}
	free(candidates[OLD]);
	free(candidates[NEW]);
}
