// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "util/profile/code-reader.h"
#include "util/profile/diff.h"

struct shared {
	struct edge_key key;
	double counts[NR_SIDES];
};

typedef HASH(struct shared) shared_table;

struct build {
	struct binary *key, *old;
};

/* Puts places of the new recording in terms of the old. */
struct translator {
	const struct diff *diff;
	HASH(struct build) builds;
};

static void find_builds(struct translator *translator)
{
	vec_for_each(pair, &translator->diff->pairs) {
		if (pair->match == MATCH_ADDRESS)
			hash_get(&translator->builds, pair->blocks[NEW]->key.binary)->old =
				pair->blocks[OLD]->key.binary;
	}
}

/* In another build, the place keeps its distance from the end of its block. */
static struct place translate(const struct translator *translator, enum side side,
			      struct place place)
{
	const struct blocks *blocks = &translator->diff->sides[NEW].blocks;
	const struct build *build = hash_find(&translator->builds, place.binary);
	const struct block *old, *new;

	if (side == OLD)
		return place;
	if (build)
		return (struct place){ build->old, place.address };
	new = blocks_ending_from(blocks, place);
	old = new ? translator->diff->pairs.v[new - blocks->list.v].blocks[OLD] : NULL;
	if (!old)
		return place;
	return (struct place){ old->key.binary, old->key.end - (new->key.end - place.address) };
}

/* Frees the table. */
static double sum_smaller_shares(shared_table *table)
{
	double totals[NR_SIDES] = { 0 }, sum = 0;

	vec_for_each(item, table) {
		totals[OLD] += item->counts[OLD];
		totals[NEW] += item->counts[NEW];
	}
	vec_for_each(item, table)
		sum += fmin(percent_of(item->counts[OLD], totals[OLD]),
			    percent_of(item->counts[NEW], totals[NEW]));
	hash_free(table);
	return totals[OLD] + totals[NEW] > 0 ? sum : -1;
}

static void overlap_edges(const struct translator *translator, struct overlap *overlap)
{
	shared_table edges = { 0 }, calls = { 0 };

	for (int i = 0; i < NR_SIDES; i++) {
		const struct diff_side *side = &translator->diff->sides[i];

		vec_for_each(edge, &side->event->edges) {
			const struct code_reader code = code_reader_of(side->profile, side->event,
								       edge->key.from.binary);
			struct edge_key key = { .from = translate(translator, i, edge->key.from) };
			struct insn insn;

			if (edge->filtered_out)
				continue;
			/* A direct branch has one target, wherever a rebuild has moved it. */
			if (!code_decode(&code, edge->key.from.address, &insn) ||
			    !insn_has_target(&insn))
				key.to = translate(translator, i, edge->key.to);
			hash_get(&edges, key)->counts[i] += (double)edge->count;
			if (code_edge_kind(&code, edge) == INSN_INDIRECT_CALL)
				hash_get(&calls, key)->counts[i] += (double)edge->count;
		}
	}
	overlap->edges = sum_smaller_shares(&edges);
	overlap->indirect_calls = sum_smaller_shares(&calls);
}

static int compare_by_end(const void *left, const void *right)
{
	return range_order(&((const struct block *)left)->key, &((const struct block *)right)->key);
}

static bool is_in_both(const struct translator *translator, const struct binary *old)
{
	vec_for_each(build, &translator->builds) {
		if (build->old == old)
			return true;
	}
	return false;
}

static double count_at(const struct blocks *blocks, struct place place)
{
	const struct block *block = blocks_holding(blocks, place);

	return block ? (double)block->stats.count : 0;
}

/* A side may have seen a target that the other has not, so both are cut at the ends of either. */
static double overlap_blocks(const struct translator *translator)
{
	struct blocks basic[NR_SIDES];
	shared_table pieces = { 0 };

	for (int i = 0; i < NR_SIDES; i++) {
		const struct diff_side *side = &translator->diff->sides[i];

		blocks_build(&basic[i], side->profile, side->event, BLOCKS_BASIC);
		vec_for_each(block, &basic[i].list) {
			struct place end = translate(translator, i, range_end(&block->key));
			/* Of a rebuilt block, only the end has a counterpart. */
			u64 length = is_in_both(translator, end.binary) ?
					     block->key.end - block->key.start :
					     0;

			block->key = (struct range_key){ end.binary, end.address - length,
							 end.address };
			hash_get(&pieces, { .from = end });
		}
		vec_sort(&basic[i].list, compare_by_end);
	}
	for (int i = 0; i < NR_SIDES; i++) {
		vec_for_each(piece, &pieces)
			piece->counts[i] = count_at(&basic[i], piece->key.from);
		blocks_free(&basic[i]);
	}
	return sum_smaller_shares(&pieces);
}

struct overlap diff_overlap(const struct diff *diff)
{
	struct translator translator = { .diff = diff };
	struct overlap overlap;

	find_builds(&translator);
	overlap_edges(&translator, &overlap);
	overlap.blocks = overlap_blocks(&translator);
	hash_free(&translator.builds);
	return overlap;
}
