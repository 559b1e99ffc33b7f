// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "util/base/compare.h"
#include "util/bench/method.h"
#include "util/insn/operands.h"

/* Long against the time stamp counter's steps, and short against interrupts. */
#define RUN_TICKS 8000
/* Twice this many still fit the smallest micro-op caches, with the yardstick. */
#define LOOP_INSTRUCTIONS 192
#define UNROLLED_INSTRUCTIONS 1000
#define BATCH_TICKS 4000000
#define MAX_LOOPS (1 << 16)

#define NOISY_SHARE 0.02
#define NOISY_CYCLES 0.02

const char *const bench_method_names[] = { "auto", "lbr", "pmu", "clock", NULL };
const char *const bench_repeat_names[] = { "loop", "unroll", NULL };

int bench_check_machine(struct error *err)
{
#ifdef __x86_64__
	return 0;
#else
	return error_set(err, "bench needs an x86-64 machine");
#endif
}

static void load(struct trial *trial, enum code_slot slot, u32 copies, u32 loops)
{
	struct program program = {
		.setup = trial->sandbox.setup,
		.body = trial->sandbox.snippet,
		.copies = copies,
		.loops = trial->config->repeat == REPEAT_LOOP,
	};

	sandbox_load(&trial->sandbox, slot, &program, loops);
}

/* The ticks of a warm run. */
static int probe(struct trial *trial, u32 copies, u32 loops, u64 *ticks, struct error *err)
{
	const struct mailbox *mailbox = trial->sandbox.mailbox;
	u32 rounds = trial->run_ticks && trial->run_ticks < BATCH_TICKS ? 4 : 1;

	load(trial, SLOT_SHORT, copies, loops);
	if (sandbox_run(&trial->sandbox, BIT(SLOT_SHORT), rounds, err) < 0)
		return -1;
	*ticks = trial->run_ticks = UINT32_MAX;
	for (u32 i = 0; i < rounds; i++) {
		*ticks = CLAMP(mailbox->ticks[SLOT_SHORT][i], 1, *ticks);
		trial->run_ticks = CLAMP(mailbox->ticks_with_setup[i], 1, trial->run_ticks);
	}
	return 0;
}

/* Raises *@count, the trial's copies or loops, from 1 until a run is long enough. */
static int grow(struct trial *trial, u32 *count, u32 most, struct error *err)
{
	for (*count = 1;; *count = MIN(*count * 4, most)) {
		u64 ticks, again;

		if (probe(trial, trial->copies, trial->loops, &ticks, err) < 0)
			return -1;
		/* A cold or interrupted run must not settle it. */
		if (ticks >= RUN_TICKS / 2) {
			if (probe(trial, trial->copies, trial->loops, &again, err) < 0)
				return -1;
			ticks = MIN(ticks, again);
		}
		if (ticks >= RUN_TICKS / 2 || *count == most) {
			*count = MIN(((u64)*count * RUN_TICKS + ticks - 1) / ticks, most);
			return 0;
		}
	}
}

int trial_prepare(struct trial *trial, u32 max_copies, u32 min_loops, struct error *err)
{
	const struct bench_config *config = trial->config;
	const struct snippet *snippet = trial->sandbox.snippet;
	u32 instructions = operands_survey(snippet_bytes(snippet), snippet->code.len).instructions;
	bool loops = config->repeat == REPEAT_LOOP;
	u32 suits = (loops ? LOOP_INSTRUCTIONS : UNROLLED_INSTRUCTIONS) / instructions;
	u64 ticks;

	trial->loops = 1;
	trial->copies = config->unroll;
	if (!config->unroll && grow(trial, &trial->copies, MAX(MIN(suits, max_copies), 1), err) < 0)
		return -1;
	if (!config->loops && loops && grow(trial, &trial->loops, MAX_LOOPS, err) < 0)
		return -1;
	trial->loops = config->loops ?: MAX(trial->loops, min_loops);
	if (probe(trial, trial->copies, trial->loops, &ticks, err) < 0)
		return -1;
	load(trial, SLOT_LONG, 2 * trial->copies, trial->loops);
	trial->result->unroll = trial->copies;
	trial->result->loops = trial->loops;
	return 0;
}

double trial_extra_iterations(const struct trial *trial)
{
	return (double)trial->copies * trial->loops * trial->sandbox.snippet->variants;
}

u32 trial_rounds(const struct trial *trial, u32 most)
{
	return CLAMP(BATCH_TICKS / (3 * trial->run_ticks), 1, most);
}

double quantile_of(double_vec *values, double share)
{
	vec_sort(values, compare_double);
	return values->v[lround(share * (values->nr - 1))];
}

void trial_set_result(struct trial *trial, double cycles, double spread, u64 readings)
{
	struct bench_result *result = trial->result;

	result->cycles = MAX(cycles, 0);
	result->spread = spread;
	result->readings = readings;
	result->noisy = spread > MAX(NOISY_SHARE * cycles, NOISY_CYCLES) || cycles < -NOISY_CYCLES;
}

void trial_conclude(struct trial *trial, double_vec *readings)
{
	double spread = (quantile_of(readings, 0.9) - quantile_of(readings, 0.1)) / 2;

	trial_set_result(trial, quantile_of(readings, 0.5), spread, readings->nr);
}

static int try_methods(struct trial *trial, struct error *err)
{
	static int (*const measure[])(struct trial *, struct error *) = {
		[METHOD_LBR] = measure_lbr,
		[METHOD_PMU] = measure_pmu,
		[METHOD_CLOCK] = measure_clock,
	};
	enum bench_method asked = trial->config->method;

	for (enum bench_method method = asked ?: METHOD_LBR;; method++) {
		trial->result->method = method;
		if (!measure[method](trial, err))
			return 0;
		if (method == METHOD_CLOCK || !trial->sandbox.pid)
			return -1;
		if (asked) {
			struct error cause = *err;

			return error_set(err, "%s; use --method clock", cause.text);
		}
		notes_add(&trial->result->fallbacks, "not by %s: %s", bench_method_names[method],
			  err->text);
	}
}

int bench_measure(const struct snippet *snippet, const struct bench_config *config,
		  struct bench_result *result, struct error *err)
{
	struct trial trial = {
		.sandbox = { .snippet = snippet,
			     .setup = config->setup,
			     .timeout = config->timeout },
		.config = config,
		.result = result,
	};
	size_t most = PROGRAM_MAX_BODY / 2 / snippet->code.len;
	bool again;
	int ret;

	if (config->unroll > most)
		return error_set(err, "so many copies do not fit; --unroll can be %zu at most",
				 most);
	do {
		ret = sandbox_start(&trial.sandbox, err) < 0 ? -1 : try_methods(&trial, err);
		again = ret < 0 && sandbox_add_missing_memory(&trial.sandbox);
		sandbox_stop(&trial.sandbox);
	} while (again);
	vec_free(&trial.sandbox.extra_regions);
	return ret;
}

void bench_result_free(struct bench_result *result)
{
	vec_free(&result->distribution);
	notes_free(&result->fallbacks);
}
