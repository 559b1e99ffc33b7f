// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/slow-insns.h"

#include "util/explain/cpu-model.h"

#define MOST_SKID 2 /* instructions that may retire with a slow one, and get its samples */
#define LEAST_PART 0.3 /* of the block's time */

void slow_insns_add(struct slow_insns *found, const struct hot_code *code, u32 node,
		    const struct hot_insn *insn, double time)
{
	region_add(&found->region, code, node);
	found->time += time;
	found->passes += code->blocks.v[node].passes;
	found->nr++;
	if (!found->worst || time > found->worst_time) {
		found->worst = insn;
		found->worst_node = node;
		found->worst_time = time;
	}
}

static double sampled_time(const struct hot_insns *insns, size_t at)
{
	double time = insns->v[at].time;

	for (size_t i = at + 1; i < insns->nr && i <= at + MOST_SKID; i++) {
		const struct insn_effects *next = &insns->v[i].effects;

		if (next->category == insns->v[at].effects.category || next->loads)
			break;
		time += insns->v[i].time;
	}
	return time;
}

/* Without samples: what the block takes beyond the latencies of its other instructions. */
static double time_left_over(const struct hot_block *block, enum insn_category category)
{
	double others = 0, nr = 0, part;

	vec_for_each(insn, &block->insns) {
		if (insn->effects.category == category)
			nr++;
		else
			others += insn_latency(&insn->effects) / 2 + insn->effects.loads;
	}
	part = 1 -
	       ratio((others + block->misses * MISPREDICT_PENALTY / block->passes) * block->passes,
		     block->cycles);
	return part > 0 ? block->time * part / nr : 0;
}

static double time_at(const struct hot_code *code, u32 node, size_t at)
{
	const struct hot_block *block = &code->blocks.v[node];

	return code->clock ? sampled_time(&block->insns, at) :
			     time_left_over(block, block->insns.v[at].effects.category);
}

void slow_insns_find(struct slow_insns *found, struct hot_code *code, const struct hot_group *group,
		     enum insn_category category)
{
	vec_for_each(node, &group->nodes) {
		const struct hot_block *block = &code->blocks.v[*node];
		struct hot_insns insns;
		double time = 0;

		if (!code->has_time || block->unclaimed <= 0)
			continue;
		insns = hot_code_insns(code, *node);
		for (size_t i = 0; i < insns.nr; i++)
			time += insns.v[i].effects.category == category ? time_at(code, *node, i) :
									  0;
		for (size_t i = 0; time >= LEAST_PART * block->time && i < insns.nr; i++) {
			if (insns.v[i].effects.category == category)
				slow_insns_add(found, code, *node, &insns.v[i],
					       time_at(code, *node, i));
		}
	}
}

struct finding *slow_insns_claim(struct inquiry *inquiry, const struct slow_insns *found,
				 double stake)
{
	const struct hot_code *code = &inquiry->code;
	struct finding *finding;
	struct place place;

	if (!found->worst)
		return NULL;
	place = (struct place){ hot_code_start(code, found->worst_node).binary,
				found->worst->address };
	finding = finding_claim(inquiry, &found->region, place, stake,
				code->clock && stake == found->time ? BASIS_MEASURED :
								      BASIS_ESTIMATED);
	if (finding)
		add_instruction_evidence(inquiry, finding, found->time, found->nr);
	return finding;
}
