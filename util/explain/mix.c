// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/mix.h"

#include "util/explain/whole-event.h"
#include "util/profile/blocks.h"

static const char *width_of(const struct insn_effects *effects)
{
	static const char *const vectors[] = { "64-bit vector", "128-bit vector", "256-bit vector",
					       "512-bit vector" };
	static const char *const scalars[] = { "scalar", "scalar float" };

	return effects->vector_bits ? vectors[__builtin_ctz(effects->vector_bits / 64)] :
				      scalars[effects->is_float];
}

static void add_instruction(struct mix *mix, const struct insn_effects *effects, double passes)
{
	static const char *const accesses[] = { NULL, "load", "store", "load and store" };
	const char *names[NR_MIX_ASPECTS] = {
		[MIX_CATEGORY] = insn_category_names[effects->category],
		[MIX_EXTENSION] = effects->extension,
		[MIX_WIDTH] = width_of(effects),
		[MIX_MEMORY] = accesses[effects->loads + 2 * effects->stores],
	};

	mix->instructions += passes;
	for (int aspect = 0; aspect < NR_MIX_ASPECTS; aspect++) {
		if (names[aspect])
			hash_get(&mix->classes[aspect], names[aspect])->instructions += passes;
	}
}

static bool add_block(struct mix *mix, const struct code_reader *code, struct range_key block,
		      double passes)
{
	struct insn_effects effects;

	footprint_add(&mix->footprint, code, block, passes);
	for (u64 at = block.start; at >= block.start && at <= block.end; at += effects.length) {
		if (!code_effects(code, at, &effects))
			return false;
		add_instruction(mix, &effects, passes);
	}
	return true;
}

static int classes_by_size(const void *left, const void *right)
{
	const struct mix_class *a = left, *b = right;

	return COMPARE(b->instructions, a->instructions) ?: strcmp(a->key, b->key);
}

static int mixes_by_size(const void *left, const void *right)
{
	const struct mix *a = left, *b = right;

	return COMPARE(b->instructions, a->instructions) ?:
		       place_order(a->footprint.lines.v->key, b->footprint.lines.v->key);
}

void mixes_build(struct mixes *mixes, const struct profile *profile,
		 const struct profile_event *event, enum mix_scope scope)
{
	struct profile_event wide;
	struct blocks blocks;

	*mixes = (struct mixes){ 0 };
	event_widen(&wide, profile, event, 0);
	blocks_build(&blocks, profile, &wide, BLOCKS_BASIC);
	vec_for_each(block, &blocks.list) {
		const struct code_reader code = code_reader_of(profile, event, block->key.binary);
		const struct mix_key key = { scope == MIX_OF_PROGRAM ? NULL : block->key.binary,
					     scope == MIX_BY_FUNCTION ? block->symbol : NULL };
		double passes = event->has_executions && !event->exact ? block->stats.executions :
									 (double)block->stats.count;

		mixes->passes += passes;
		if (passes > 0 &&
		    !add_block(hash_get(&mixes->list, key), &code, block->key, passes))
			mixes->undecoded_passes += passes;
	}
	vec_for_each(mix, &mixes->list) {
		mixes->instructions += mix->instructions;
		footprint_finish(&mix->footprint);
		for (int aspect = 0; aspect < NR_MIX_ASPECTS; aspect++)
			vec_sort(&mix->classes[aspect], classes_by_size);
	}
	vec_sort(&mixes->list, mixes_by_size);
	blocks_free(&blocks);
	vec_free(&wide.ranges);
}

void mixes_free(struct mixes *mixes)
{
	vec_for_each(mix, &mixes->list) {
		footprint_free(&mix->footprint);
		for (int aspect = 0; aspect < NR_MIX_ASPECTS; aspect++)
			hash_free(&mix->classes[aspect]);
	}
	hash_free(&mixes->list);
}
