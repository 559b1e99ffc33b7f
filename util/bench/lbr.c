// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/cursor.h"
#include "util/bench/counter.h"
#include "util/insn/operands.h"
#include "util/record/ring.h"

#define RING_PAGES 64
#define SAMPLE_PERIOD 100003
#define MAX_COPIES 32
#define MIN_LOOPS 32 /* to fill a stack with back edges */
/* A pass of the longer loop has to fit the shallowest stack, of 16, with both its back edges. */
#define MAX_BRANCHES 7
#define SATURATED_CYCLES 0xffff
#define ENOUGH_PASSES 4000

struct passes {
	double_vec cycles[2]; /* of SLOT_SHORT and SLOT_LONG */
	bool straight; /* the back edge is the only branch */
};

/*
 * An entry has the cycles since the branch before it, so a pass is a back edge and the entries
 * that lead to it from the back edge before. In a straight loop that is every entry by itself.
 */
static void add_passes(const struct trial *trial, enum code_slot slot,
		       const struct branch_entry *stack, size_t nr, struct passes *passes)
{
	u64 head = slot_address(slot) + PROGRAM_BODY, back_edge = trial->sandbox.back_edges[slot];
	bool whole = passes->straight;
	u64 cycles = 0;

	while (nr--) {
		const struct branch_entry *entry = &stack[nr];

		cycles += entry->cycles;
		if (!entry->cycles || entry->cycles == SATURATED_CYCLES || entry->from < head ||
		    entry->from > back_edge)
			whole = false;
		if (entry->from != back_edge)
			continue;
		if (whole)
			vec_push(&passes->cycles[slot], cycles);
		whole = true;
		cycles = 0;
	}
}

static void drain(const struct trial *trial, struct ring *ring, struct passes *passes)
{
	for (const struct perf_event_header *record; (record = ring_next(ring));) {
		struct cursor body = cursor_of(record + 1, record->size - sizeof(*record), false);
		const struct branch_entry *stack;
		u64 nr;

		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		nr = cursor_u64(&body);
		stack = cursor_take_array(&body, nr, sizeof(*stack));
		for (enum code_slot slot = SLOT_SHORT; stack && slot <= SLOT_LONG; slot++)
			add_passes(trial, slot, stack, nr, passes);
	}
}

static size_t fewest_passes(const struct passes *passes)
{
	return MIN(passes->cycles[SLOT_SHORT].nr, passes->cycles[SLOT_LONG].nr);
}

static int collect(struct trial *trial, struct ring *ring, struct passes *passes, struct error *err)
{
	u32 rounds = trial_rounds(trial, MAX_ROUNDS);
	u64 start = monotonic_ns();

	for (int runs = 1; fewest_passes(passes) < ENOUGH_PASSES; runs++) {
		if (sandbox_run(&trial->sandbox, SNIPPET_SLOTS, rounds, err) < 0)
			return -1;
		drain(trial, ring, passes);
		/* Leave another method its time, where the stacks have nothing to give. */
		if (runs >= TRIAL_MIN_READINGS &&
		    monotonic_ns() - start > TRIAL_BUDGET_NS / (fewest_passes(passes) ? 1 : 8))
			break;
	}
	if (fewest_passes(passes) < TRIAL_MIN_READINGS)
		return error_set(err,
				 "the branch stacks have no cycles for a whole pass of the loop");
	return 0;
}

/* A pass takes whole cycles, so fractions show only in a mean. This one omits the outer tenths. */
static double trimmed_mean(double_vec *values)
{
	double low = quantile_of(values, 0.1), high = quantile_of(values, 0.9), sum = 0;
	size_t nr = 0;

	vec_for_each(value, values) {
		if (*value >= low && *value <= high) {
			sum += *value;
			nr++;
		}
	}
	return sum / nr;
}

static void conclude(struct trial *trial, struct passes *passes)
{
	double_vec *shorter = &passes->cycles[SLOT_SHORT], *longer = &passes->cycles[SLOT_LONG];
	double iterations = (double)trial->copies * trial->sandbox.snippet->variants;
	double range = quantile_of(longer, 0.9) - quantile_of(longer, 0.1);
	struct bench_result *result = trial->result;

	trial_set_result(trial, (trimmed_mean(longer) - trimmed_mean(shorter)) / iterations,
			 range / 2 / (2 * iterations), shorter->nr + longer->nr);
	vec_for_each(pass, longer) {
		if (pass == longer->v || pass[0] != pass[-1])
			vec_add(&result->distribution)->cycles = *pass / (2 * iterations);
		vec_last(&result->distribution)->count++;
	}
}

static int sample(struct trial *trial, int fd, struct ring *ring, struct error *err)
{
	const struct snippet *snippet = trial->sandbox.snippet;
	u32 branches = operands_survey(snippet_bytes(snippet), snippet->code.len).branches;
	u32 max_copies = branches ? MAX_BRANCHES / branches : MAX_COPIES;
	struct passes passes = { .straight = !branches };
	int ret;

	if (trial_prepare(trial, max_copies, MIN_LOOPS, err) < 0)
		return -1;
	if (ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
		return error_errno(err, "cannot start the branch stack");
	ret = collect(trial, ring, &passes, err);
	if (!ret)
		conclude(trial, &passes);
	vec_free(&passes.cycles[SLOT_SHORT]);
	vec_free(&passes.cycles[SLOT_LONG]);
	return ret;
}

int measure_lbr(struct trial *trial, struct error *err)
{
	struct perf_event_attr attr = {
		.sample_period = SAMPLE_PERIOD,
		.sample_type = PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY,
	};
	struct ring ring = { 0 };
	int fd, ret;

	if (trial->config->repeat != REPEAT_LOOP)
		return error_set(err, "--repeat unroll has no back edge to time");
	attr.disabled = 1;
	fd = counter_open(trial, &attr, err);
	if (fd < 0)
		return -1;
	ret = ring_map(&ring, fd, RING_PAGES, err) < 0 ? -1 : sample(trial, fd, &ring, err);
	ring_unmap(&ring);
	close(fd);
	return ret;
}
