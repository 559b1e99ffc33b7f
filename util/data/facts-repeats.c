// SPDX-License-Identifier: GPL-2.0-or-later
/* The section of the facts that tells the runs of --repeat apart. */
#include "util/data/facts-codec.h"

static void code_repeat(struct facts_codec *codec, struct fact_repeat *repeat)
{
	code_u64(codec, &repeat->start_time);
	code_u64(codec, &repeat->wall_ns);
	code_u64(codec, &repeat->user_ns);
	code_u64(codec, &repeat->kernel_ns);
	code_u64(codec, &repeat->instructions);
	code_u64(codec, &repeat->branches);
	code_u32(codec, &repeat->flags);
}

static void code_repeats(struct facts_codec *codec, struct facts *facts)
{
	code_table(codec, &facts->repeats, code_repeat);
}

static bool lacks_repeats(const struct facts *facts)
{
	return !facts->repeats.nr;
}

static bool are_plausible(const struct facts *facts)
{
	for (size_t i = 1; i < facts->repeats.nr; i++) {
		if (facts->repeats.v[i].start_time < facts->repeats.v[i - 1].start_time)
			return false;
	}
	return facts->repeats.nr <= MAX_REPEATS;
}

static void free_repeats(struct facts *facts)
{
	vec_free(&facts->repeats);
}

const struct facts_section facts_repeats_section = {
	.tag = "REPS",
	.code = code_repeats,
	.is_empty = lacks_repeats,
	.is_consistent = are_plausible,
	.free = free_repeats,
};
