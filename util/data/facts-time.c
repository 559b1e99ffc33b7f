// SPDX-License-Identifier: GPL-2.0-or-later
/* The section of the facts that has the run's wall, user and kernel time. */
#include "util/data/facts-codec.h"

static void code_time(struct facts_codec *codec, struct facts *facts)
{
	code_u64(codec, &facts->wall_ns);
	code_u64(codec, &facts->user_ns);
	code_u64(codec, &facts->kernel_ns);
}

static bool lacks_time(const struct facts *facts)
{
	return !facts->wall_ns && !facts->user_ns && !facts->kernel_ns;
}

const struct facts_section facts_time_section = {
	.tag = "TIME",
	.code = code_time,
	.is_empty = lacks_time,
};
