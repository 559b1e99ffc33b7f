// SPDX-License-Identifier: GPL-2.0-or-later
/* The section of the facts that tells how long the program slept, and where. */
#include "util/data/facts-codec.h"

static void code_wait(struct facts_codec *codec, struct fact_wait *wait)
{
	code_u32(codec, &wait->caller);
	code_u32(codec, &wait->object);
	code_u64(codec, &wait->offset);
	code_u64(codec, &wait->ns);
}

static void code_waits(struct facts_codec *codec, struct facts *facts)
{
	code_u64(codec, &facts->asleep_ns);
	code_table(codec, &facts->waits, code_wait);
}

static bool never_slept(const struct facts *facts)
{
	return !facts->asleep_ns;
}

static bool waits_are_consistent(const struct facts *facts)
{
	for (size_t i = 0; i < facts->waits.nr; i++) {
		if (facts->waits.v[i].caller > i || facts->waits.v[i].object >= facts->objects.nr)
			return false;
	}
	return true;
}

static void free_waits(struct facts *facts)
{
	vec_free(&facts->waits);
}

const struct facts_section facts_waits_section = {
	.tag = "WAIT",
	.code = code_waits,
	.is_empty = never_slept,
	.is_consistent = waits_are_consistent,
	.free = free_waits,
};
