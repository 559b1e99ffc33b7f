// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/facts.h"

#include <math.h>

/* Below this, as below SURE_TIMER_SAMPLES, a block's figure rests more on the prior than on what
 * was seen. */
#define SURE_BURSTS 5
#define MANY_BURSTS 20
#define ROUGH_EXECUTIONS 0.45
/* The clock and the cost of a timer sample are measured only now and then. */
#define TIME_BIAS 0.03

const char *mismatch_text(enum mismatch mismatch)
{
	static const char *const texts[] = {
		[MISMATCH_NONE] = "matched the timed run",
		[MISMATCH_INTERRUPTED] = "was interrupted",
		[MISMATCH_UNCOUNTED] = "could not follow a part of the program",
		[MISMATCH_STATUS] = "ended with another status than the timed run",
		[MISMATCH_OUTPUT] = "wrote other output than the timed run",
		[MISMATCH_IO] = "read or wrote another amount than the timed run",
		[MISMATCH_WORK] = "did another amount of work than the timed run",
		[MISMATCH_CODE] = "ran other code than the timed run",
		[MISMATCH_OTHER] = "differed from the timed run",
	};

	return texts[mismatch];
}

bool facts_estimate(const struct facts *facts, u32 object, u64 start, u64 end,
		    struct estimate *estimate)
{
	size_t first = vec_bisect(&facts->blocks, block,
				  block->object < object ||
					  (block->object == object && block->end < start));
	u32 fewest_bursts = UINT32_MAX;
	double by_executions = 0;
	size_t i;

	*estimate = (struct estimate){ 0 };
	for (i = first; i < facts->blocks.nr; i++) {
		const struct fact_block *block = &facts->blocks.v[i];

		if (block->object != object || block->start > end)
			break;
		estimate->cycles += block->cycles;
		estimate->timer_samples += block->timer_samples;
		fewest_bursts = MIN(fewest_bursts, block->bursts);
		by_executions += block->cycles * block->executions_error;
	}
	if (i == first)
		return false;

	/* Version 1 has no errors, only the number of bursts. */
	if (by_executions)
		by_executions /= estimate->cycles;
	else if (!facts->exact)
		by_executions = sqrt(1.0 / MAX(fewest_bursts, 1));
	estimate->error = sqrt(1.0 / (double)MAX(estimate->timer_samples, 1) +
			       by_executions * by_executions + TIME_BIAS * TIME_BIAS);
	estimate->sure = !facts->mismatch && estimate->timer_samples >= SURE_TIMER_SAMPLES &&
			 (facts->exact || fewest_bursts >= SURE_BURSTS);
	return true;
}

double facts_guessed_share(const struct facts *facts)
{
	double all = 0, guessed = 0;

	vec_for_each(block, &facts->blocks) {
		double cycles = block->executions * block->cycles;

		all += cycles;
		if (block->bursts >= MANY_BURSTS && block->executions_error >= ROUGH_EXECUTIONS)
			guessed += cycles;
	}
	return all ? guessed / all : 0;
}

/* The newest piece that holds @address and is not from after @time; failing that, the oldest. */
static const struct fact_code *find_piece(const struct facts *facts, u32 pid, u64 address, u64 time)
{
	size_t i = vec_bisect(&facts->code, code,
			      code->pid < pid || (code->pid == pid && code->address <= address));
	const struct fact_code *best = NULL;

	while (i--) {
		const struct fact_code *code = &facts->code.v[i];

		if (code->pid != pid || address - code->address >= LONGEST_CODE_PIECE)
			break;
		if (address - code->address >= code->size)
			continue;
		if (!best || (best->time > time ? code->time < best->time :
						  code->time <= time && code->time > best->time))
			best = code;
	}
	return best;
}

size_t facts_read_code(const struct facts *facts, u32 pid, u64 address, u64 time, u8 *buf,
		       size_t size)
{
	size_t done = 0;

	while (done < size) {
		const struct fact_code *code = find_piece(facts, pid, address + done, time);
		size_t skip, len;

		if (!code)
			break;
		skip = address + done - code->address;
		len = MIN(size - done, code->size - skip);
		memcpy(buf + done, code->bytes + skip, len);
		done += len;
	}
	return done;
}
