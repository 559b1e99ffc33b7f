// SPDX-License-Identifier: GPL-2.0-or-later
/* The section of the facts that has the standard error of each block's executions. */
#include "util/data/facts-codec.h"

#define STEPS_PER_UNIT 1000

static void code_errors(struct facts_codec *codec, struct facts *facts)
{
	vec_for_each(block, &facts->blocks) {
		u64 steps = (u64)(block->executions_error * STEPS_PER_UNIT + 0.5);

		code_uleb128(codec, &steps);
		if (!codec->out)
			block->executions_error = (double)steps / STEPS_PER_UNIT;
	}
}

static bool lacks_errors(const struct facts *facts)
{
	vec_for_each(block, &facts->blocks) {
		if (block->executions_error)
			return false;
	}
	return true;
}

const struct facts_section facts_errors_section = {
	.tag = "ERRS",
	.code = code_errors,
	.is_empty = lacks_errors,
};
