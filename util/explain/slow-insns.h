/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The time that a group spends on instructions of one slow category. */
#ifndef BRPERF_EXPLAIN_SLOW_INSNS_H
#define BRPERF_EXPLAIN_SLOW_INSNS_H

#include "util/explain/rule.h"

/* Zeroed is empty. */
struct slow_insns {
	struct region region;
	double time, passes;
	size_t nr;
	const struct hot_insn *worst;
	u32 worst_node;
	double worst_time;
};

void slow_insns_add(struct slow_insns *found, const struct hot_code *code, u32 node,
		    const struct hot_insn *insn, double time);
/* Adds those of @category that take most of their block's time. */
void slow_insns_find(struct slow_insns *found, struct hot_code *code, const struct hot_group *group,
		     enum insn_category category);
/* At the worst of them, with the evidence of where the time is. */
struct finding *slow_insns_claim(struct inquiry *inquiry, const struct slow_insns *found,
				 double stake);

/* For one execution of one of them. */
static inline double slow_insns_cycles(const struct slow_insns *found)
{
	return ratio(found->region.cycles * ratio(found->time, found->region.time), found->passes);
}

#endif
