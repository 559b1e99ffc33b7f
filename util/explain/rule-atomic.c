// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/callers.h"
#include "util/explain/slow-insns.h"

static void describe(struct inquiry *inquiry, struct finding *finding,
		     const struct slow_insns *found)
{
	const struct hot_code *code = &inquiry->code;
	size_t threads = threads_in(code, &found->region);

	finding->summary = "Locked instructions or fences take the time";
	if (code->has_cycles)
		add_evidence(inquiry, finding, code->cycles_basis, "each takes %s cycles",
			     figure_text(inquiry, slow_insns_cycles(found)));
	if (threads)
		add_evidence(inquiry, finding, BASIS_MEASURED, "the time is in %zu thread%s",
			     threads, threads == 1 ? "" : "s");
	if (threads == 1)
		advise(finding,
		       "One thread does this work: use plain operations on what no other thread touches",
		       "Take the lock, or publish the count, once for a batch of items");
	else
		advise(finding,
		       "Give each thread a counter or a shard of its own, on its own cache line, and sum them at the end",
		       "Take the lock, or publish the count, once for a batch of items");
}

void find_atomics(struct inquiry *inquiry, const struct hot_group *group)
{
	struct slow_insns found = { 0 };
	struct finding *finding;

	slow_insns_find(&found, &inquiry->code, group, CATEGORY_ATOMIC);
	finding = slow_insns_claim(inquiry, &found, found.time);
	if (finding)
		describe(inquiry, finding, &found);
	region_free(&found.region);
}
