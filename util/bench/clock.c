// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "util/base/clock.h"
#include "util/bench/method.h"

/*
 * The time stamp counter does not tick in core cycles, so a chain of dependent adds, one cycle
 * each on every x86-64, is timed between the snippet's runs. A batch of such rounds is too short
 * for the frequency to move, and gives one reading from its fastest runs.
 *
 * A busy sibling thread can spoil a batch in two ways, and each has its witness. It slows wide
 * code, and the canary's nops are as wide as code can be. It can also slow the yardstick, and then
 * a chain of multiplications no longer takes a whole number of cycles each.
 */
#define YARD_COPIES 100
#define CHECK_COPIES 40
#define CANARY_COPIES 240
#define FIXED_LOOPS 100

#define ROUNDS 16
#define CALM_UNREST 0.02
#define CALM_SKEW 0.01
#define FASTEST_MULTIPLY 3 /* cycles, on any x86-64 */
#define SKEW_WEIGHT 5
#define ENOUGH_CALM_BATCHES 48
#define BATCHES_A_STAY 12
#define FEWEST_KEPT 9

struct batch {
	double cycles;
	double nop; /* the usual cycles of one of the canary's */
	double unrest; /* how far that was from its best */
	double skew; /* how far a multiplication was from a whole number of cycles */
	bool calm;
};

typedef VEC(struct batch) batch_vec;

struct evidence {
	batch_vec batches;
	batch_vec rounds; /* each by itself: coarser, but one fits into a sibling's short pause */
};

struct timing {
	double best, usual;
};

/* The best is the mean of the fastest quarter, which evens out the counter's coarse steps. */
static struct timing timing_of(const u64 *ticks, u32 rounds)
{
	double values[MAX_ROUNDS], sum = 0;
	double_vec runs = { values, rounds, MAX_ROUNDS };
	u32 fastest = (rounds + 3) / 4;
	double usual;

	for (u32 i = 0; i < rounds; i++)
		values[i] = ticks[i];
	usual = quantile_of(&runs, 0.5);
	for (u32 i = 0; i < fastest; i++)
		sum += values[i];
	return (struct timing){ sum / fastest, usual };
}

static void add_batch(const struct trial *trial, const struct timing timings[NR_SLOTS],
		      batch_vec *batches)
{
	double yard, cycle, overhead, multiply;
	struct batch *batch;

	yard = timings[SLOT_YARD_LONG].best - timings[SLOT_YARD_SHORT].best;
	if (yard <= 0)
		return;
	cycle = yard / (YARD_COPIES * FIXED_LOOPS);
	overhead = timings[SLOT_YARD_SHORT].best - yard;
	multiply = (timings[SLOT_CHECK].best - overhead) / cycle / (CHECK_COPIES * FIXED_LOOPS);

	batch = vec_add(batches);
	batch->cycles = (timings[SLOT_LONG].best - timings[SLOT_SHORT].best) / cycle /
			trial_extra_iterations(trial);
	/* An interrupt in the longer yardstick must not make the canary look fast. */
	batch->nop = timings[SLOT_CANARY].usual / MIN(yard, timings[SLOT_YARD_SHORT].best) *
		     YARD_COPIES / CANARY_COPIES;
	batch->unrest = timings[SLOT_CANARY].usual / timings[SLOT_CANARY].best - 1;
	batch->skew = fabs(multiply / MAX(round(multiply), FASTEST_MULTIPLY) - 1);
}

static void add_runs(const struct trial *trial, u32 rounds, struct evidence *evidence)
{
	const struct mailbox *mailbox = trial->sandbox.mailbox;
	struct timing timings[NR_SLOTS];

	for (int slot = 0; slot < NR_SLOTS; slot++)
		timings[slot] = timing_of(mailbox->ticks[slot], rounds);
	add_batch(trial, timings, &evidence->batches);

	for (u32 round = 1; round < rounds; round++) {
		const u64 *canary = &mailbox->ticks[SLOT_CANARY][round];

		for (int slot = 0; slot < NR_SLOTS; slot++)
			timings[slot] = timing_of(&mailbox->ticks[slot][round], 1);
		/* A round is as disturbed as the worse of the canaries on its two sides. */
		timings[SLOT_CANARY].usual = MAX(canary[-1], canary[0]);
		add_batch(trial, timings, &evidence->rounds);
	}
}

static double slowest_calm_nop(const batch_vec *batches)
{
	double limit = INFINITY;

	vec_for_each(batch, batches)
		if (batch->skew <= CALM_SKEW)
			limit = MIN(limit, batch->nop * (1 + 2 * CALM_UNREST));
#ifdef __x86_64__
	/* Every core with AVX2 takes four nops a cycle or more. Fewer betray a steady sibling. */
	if (__builtin_cpu_supports("avx2"))
		limit = MIN(limit, 1 / 3.5);
#endif
	return limit;
}

/* Gives how many are calm. */
static size_t mark_calm(batch_vec *batches)
{
	double slowest = slowest_calm_nop(batches);
	size_t nr = 0;

	vec_for_each(batch, batches) {
		batch->calm = batch->unrest <= CALM_UNREST && batch->skew <= CALM_SKEW &&
			      batch->nop <= slowest;
		nr += batch->calm;
	}
	return nr;
}

static double disturbance(const struct batch *batch)
{
	return batch->nop * (1 + batch->unrest) * (1 + SKEW_WEIGHT * batch->skew);
}

static int compare_disturbance(const void *left, const void *right)
{
	const struct batch *a = left, *b = right;

	return COMPARE(b->calm, a->calm) ?: COMPARE(disturbance(a), disturbance(b));
}

static int collect(struct trial *trial, struct evidence *evidence, struct error *err)
{
	batch_vec *batches = &evidence->batches;
	u32 rounds = trial_rounds(trial, ROUNDS);
	size_t calm, calm_before = 0;
	u64 start = monotonic_ns();

	for (size_t tries = 0; (calm = mark_calm(batches)) < ENOUGH_CALM_BATCHES; tries++) {
		/* Another CPU's sibling may be idle. */
		if (tries && tries % BATCHES_A_STAY == 0) {
			if (calm < calm_before + BATCHES_A_STAY / 4)
				sandbox_move(&trial->sandbox);
			calm_before = calm;
		}
		if (tries >= TRIAL_MIN_READINGS && monotonic_ns() - start > TRIAL_BUDGET_NS)
			break;
		if (sandbox_run(&trial->sandbox, BIT(NR_SLOTS) - 1, rounds, err) < 0)
			return -1;
		add_runs(trial, rounds, evidence);
	}
	if (!batches->nr)
		return error_set(err, "the time stamp counter does not advance with the work done");
	return 0;
}

static void conclude(struct trial *trial, struct evidence *evidence)
{
	size_t calm = mark_calm(&evidence->batches), kept = calm;
	batch_vec *source = &evidence->batches;
	double_vec readings = { 0 };

	if (calm < FEWEST_KEPT) {
		if (evidence->rounds.nr)
			source = &evidence->rounds;
		kept = MIN(FEWEST_KEPT, source->nr);
	}
	vec_sort(source, compare_disturbance);
	for (size_t i = 0; i < kept; i++)
		vec_push(&readings, source->v[i].cycles);
	trial_conclude(trial, &readings);
	trial->result->noisy |= calm < MIN(FEWEST_KEPT, evidence->batches.nr);
	vec_free(&readings);
}

static void load_fixed(struct trial *trial, enum code_slot slot, const char *code, u32 copies)
{
	struct snippet snippet = { 0 };

	out_str(&snippet.code, code);
	sandbox_load(&trial->sandbox, slot, &(struct program){ NULL, &snippet, copies, true },
		     FIXED_LOOPS);
	trial->sandbox.programs[slot].body = NULL;
	snippet_free(&snippet);
}

int measure_clock(struct trial *trial, struct error *err)
{
	/* Not an immediate: some cores fold those into the renamer. */
	static const char add_rbx_to_rax[] = "\x48\x01\xd8";
	static const char imul_rax[] = "\x48\x0f\xaf\xc0";
	static const char long_nop[] = "\x0f\x1f\xc0";
	struct evidence evidence = { 0 };
	int ret;

	if (trial_prepare(trial, UINT32_MAX, 1, err) < 0)
		return -1;
	load_fixed(trial, SLOT_YARD_SHORT, add_rbx_to_rax, YARD_COPIES);
	load_fixed(trial, SLOT_YARD_LONG, add_rbx_to_rax, 2 * YARD_COPIES);
	load_fixed(trial, SLOT_CHECK, imul_rax, CHECK_COPIES);
	load_fixed(trial, SLOT_CANARY, long_nop, CANARY_COPIES);
	ret = collect(trial, &evidence, err);
	if (!ret)
		conclude(trial, &evidence);
	vec_free(&evidence.batches);
	vec_free(&evidence.rounds);
	return ret;
}
