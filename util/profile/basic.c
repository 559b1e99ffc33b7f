// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/basic.h"

#include "util/base/compare.h"
#include "util/profile/code-reader.h"

struct covered_code {
	u64 start, end;
};

/* One binary's ranges, as they are cut up. */
struct cutter {
	const struct profile_event *event;
	struct code_reader code;
	const struct range *ranges;
	size_t nr_ranges;
	u64_vec starts, ends; /* sorted: where a block must start, and where one must end */
	VEC(struct covered_code) coverage; /* what the ranges cover, without overlaps */
	basic_block_vec *blocks;
	size_t first_block;
};

/* The first of the sorted @values that is at least @value, or UINT64_MAX. */
static u64 first_from(const u64_vec *values, u64 value)
{
	size_t at = vec_bisect(values, item, *item < value);

	return at < values->nr ? values->v[at] : UINT64_MAX;
}

static void find_spans(struct cutter *cutter)
{
	for (const struct range *range = cutter->ranges; range < cutter->ranges + cutter->nr_ranges;
	     range++) {
		struct covered_code covered = { range->key.start, range->key.end };

		if (covered.start == NO_START)
			continue;
		vec_push(&cutter->starts, covered.start);
		vec_push(&cutter->ends, covered.end);
		/* The ranges come by their ends, so only the latest entries can overlap this one.
		 */
		while (cutter->coverage.nr && vec_last(&cutter->coverage)->end >= covered.start) {
			covered.start = MIN(covered.start, vec_last(&cutter->coverage)->start);
			cutter->coverage.nr--;
		}
		vec_push(&cutter->coverage, covered);
	}
}

static void find_targets(struct cutter *cutter)
{
	vec_for_each(covered, &cutter->coverage) {
		struct insn insn;

		for (u64 at = covered->start;
		     at <= covered->end && code_decode(&cutter->code, at, &insn);
		     at += insn.length) {
			if (insn_has_target(&insn))
				vec_push(&cutter->starts, insn.target);
		}
	}
	vec_sort(&cutter->starts, compare_u64);
}

/* Ends the block that starts at @start, and gives the start of the next. */
static u64 cut_block(struct cutter *cutter, u64 start)
{
	u64 must_end = first_from(&cutter->ends, start);
	u64 must_start = first_from(&cutter->starts, start + 1);
	u64 limit = MIN(must_end, must_start - 1); /* the last address that may be its own */
	struct basic_block *block = vec_add(cutter->blocks);
	struct insn insn;

	block->key = (struct range_key){ cutter->code.binary, start, start };
	for (u64 at = start; code_decode(&cutter->code, at, &insn); at += insn.length) {
		u64 next = at + insn.length;

		block->key.end = at;
		block->instructions++;
		block->ends_in_branch = insn_is_branch(&insn);
		if (at < must_end && must_end < next)
			break;
		if (block->ends_in_branch || next > limit)
			return MIN(next, must_start);
	}
	/* There is no code, or it is not what ran. */
	block->key.end = limit;
	block->instructions = limit - start + 1;
	block->ends_in_branch = limit == must_end;
	return limit + 1;
}

static void cut_spans(struct cutter *cutter)
{
	bool estimated = cutter->event->cycles_source == CYCLES_ESTIMATED;

	vec_for_each(covered, &cutter->coverage) {
		for (u64 at = covered->start; at >= covered->start && at <= covered->end;) {
			struct basic_block *block;

			at = cut_block(cutter, at);
			block = vec_last(cutter->blocks);
			if (estimated)
				block->estimate = profile_estimate_part(
					cutter->code.profile, block->key, block->instructions);
		}
	}
}

struct weights {
	double instructions, branches, estimate;
};

static double fraction(double part, double whole, double otherwise)
{
	return whole > 0 ? part / whole : otherwise;
}

/* The last branch tells whether it missed; the other misses fall evenly on the other branches. */
static double share_of_misses(const struct pass_stats *range, double misses,
			      const struct basic_block *block, const struct weights *total,
			      bool last)
{
	double of_last = total->branches > 1 ? MIN(range->mispredicts, misses) : misses;

	if (last)
		return of_last;
	return (misses - of_last) * fraction(block->ends_in_branch, total->branches - 1, 0);
}

static struct pass_stats share_of(const struct profile_event *event, const struct pass_stats *range,
				  const struct basic_block *block, const struct weights *total,
				  bool last)
{
	double by_size = block->instructions / total->instructions;
	double of_time = fraction(block->estimate, total->estimate, by_size);
	struct pass_stats share = {
		.count = range->count,
		.timed = range->timed,
		.cycles = range->cycles * of_time,
		.executions = range->executions,
		.run_cycles = range->run_cycles * of_time,
		.mispredicts = last ? range->mispredicts : 0,
	};

	for (u32 i = 0; i < event->nr_counters; i++) {
		double sum = range->counters[i];

		if (event->counters[i].kind == COUNTER_BRANCHES)
			share.counters[i] = fraction(sum * (last || block->ends_in_branch),
						     total->branches, 0);
		else if (event->counters[i].kind == COUNTER_MISSES)
			share.counters[i] = share_of_misses(range, sum, block, total, last);
		else
			share.counters[i] = sum * block->instructions / total->instructions;
		share.saturated[i] = share.counters[i] > 0 ? range->saturated[i] : 0;
	}
	return share;
}

static void share_out(struct cutter *cutter, const struct range *range)
{
	const basic_block_vec own = { cutter->blocks->v + cutter->first_block,
				      cutter->blocks->nr - cutter->first_block, 0 };
	size_t first = vec_bisect(&own, block, block->key.start < range->key.start);
	size_t limit = vec_bisect(&own, block, block->key.start <= range->key.end);
	struct weights total = { 0 };

	for (size_t i = first; i < limit; i++) {
		total.instructions += own.v[i].instructions;
		total.branches += own.v[i].ends_in_branch || i == limit - 1;
		total.estimate += own.v[i].estimate;
	}
	for (size_t i = first; i < limit; i++) {
		struct basic_block *block = &own.v[i];
		struct pass_stats share = range->stats;

		if (limit - first > 1) {
			share = share_of(cutter->event, &range->stats, block, &total,
					 i == limit - 1);
			block->shared = true;
		}
		pass_stats_add(&block->stats, &share);
		block->selected |= !range->filtered_out;
	}
}

static void cut_binary(struct cutter *cutter)
{
	cutter->first_block = cutter->blocks->nr;
	find_spans(cutter);
	find_targets(cutter);
	cut_spans(cutter);
	for (size_t i = 0; i < cutter->nr_ranges; i++) {
		if (cutter->ranges[i].key.start != NO_START)
			share_out(cutter, &cutter->ranges[i]);
	}
	vec_free(&cutter->starts);
	vec_free(&cutter->ends);
	vec_free(&cutter->coverage);
}

void basic_blocks_cut(basic_block_vec *blocks, const struct profile *profile,
		      const struct profile_event *event)
{
	for (size_t first = 0; first < event->ranges.nr;) {
		struct cutter cutter = { .event = event, .blocks = blocks };

		cutter.ranges = &event->ranges.v[first];
		cutter.code = code_reader_of(profile, event, cutter.ranges->key.binary);
		for (; first < event->ranges.nr &&
		       event->ranges.v[first].key.binary == cutter.code.binary;
		     first++)
			cutter.nr_ranges++;
		cut_binary(&cutter);
	}
	/* A share of a range has no spread of its own. */
	vec_for_each(block, blocks) {
		if (block->shared)
			pass_stats_forget_spread(&block->stats);
	}
}
