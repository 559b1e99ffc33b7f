// SPDX-License-Identifier: GPL-2.0-or-later
/* The section of the facts that says to which region of the run a recording is limited. */
#include "util/data/facts-codec.h"

static void code_region(struct facts_codec *codec, struct facts *facts)
{
	code_string(codec, &facts->region);
}

static bool lacks_region(const struct facts *facts)
{
	return !facts->region;
}

const struct facts_section facts_region_section = {
	.tag = "PART",
	.code = code_region,
	.is_empty = lacks_region,
};
