// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Goes through a loop's instructions for some rounds, on a machine of unlimited width and with
 * made-up values. Sums are worked out, and any other result is a hash of its inputs. So addresses
 * that step evenly do so here, and a load meets the store that it would meet in the program.
 */
#include <math.h>

#include "util/base/random.h"
#include "util/explain/cpu-model.h"
#include "util/explain/iteration.h"

#define ROUNDS 16
#define NO_EXECUTION UINT32_MAX
#define LARGEST_STRIDE (1L << 32) /* a larger one is a made-up value */
#define NODE_SIZE ((u64)256)
#define CALLEE_SAVED (BIT(3) | BIT(4) | BIT(5) | BIT(12) | BIT(13) | BIT(14) | BIT(15))

struct value {
	u64 bits;
	double ready;
	u32 producer; /* an execution */
	u64 loads; /* those that it derives from, by load_bit() */
};

/* Of step i in round r, at r * steps + i. */
struct execution {
	u64 address, source;
	double done;
	u32 waited_for;
	u64 address_loads, operand_loads;
};

struct stored {
	u64 key;
	struct value value;
};

struct simulation {
	struct iteration *iteration;
	struct value registers[NR_REGS];
	HASH(struct stored) memory;
	VEC(struct execution) executions;
	u8 *load_numbers; /* by step */
};

static u64 scramble(u64 a, u64 b)
{
	return random_u64(&(struct random){ hash_mix(a, b) });
}

static u64 load_bit(const struct simulation *sim, size_t step)
{
	return BIT(sim->load_numbers[step]);
}

static u64 evaluate(const struct simulation *sim, const struct linear_form *form)
{
	return form->constant + form->factors[0] * sim->registers[form->regs[0]].bits +
	       form->factors[1] * sim->registers[form->regs[1]].bits;
}

static void join(struct value *sum, const struct value *operand)
{
	sum->bits = scramble(sum->bits, operand->bits);
	sum->loads |= operand->loads;
	if (operand->ready >= sum->ready && operand->producer != NO_EXECUTION) {
		sum->ready = operand->ready;
		sum->producer = operand->producer;
	}
}

static struct value join_registers(const struct simulation *sim, u64 registers, u64 seed)
{
	struct value sum = { .bits = seed, .producer = NO_EXECUTION };

	for (; registers; registers &= registers - 1)
		join(&sum, &sim->registers[__builtin_ctzll(registers)]);
	return sum;
}

static struct value load(const struct simulation *sim, struct value address, size_t step)
{
	const struct stored *stored = hash_find(&sim->memory, address.bits);
	struct value value = address;

	if (stored)
		join(&value, &stored->value);
	value.bits = stored ? stored->value.bits : scramble(address.bits, 0);
	value.ready += LOAD_LATENCY;
	value.loads |= load_bit(sim, step);
	return value;
}

/* What a callee does is unknown, but its results may depend on any argument. */
static void clobber(struct simulation *sim)
{
	u64 scratch = (BIT(REG_LOADED) - 1) & ~CALLEE_SAVED;
	u64 loads = join_registers(sim, BIT(6) | BIT(7), 0).loads;

	sim->iteration->calls = true;
	for (; scratch; scratch &= scratch - 1)
		sim->registers[__builtin_ctzll(scratch)] = (struct value){
			scramble(scratch, sim->executions.nr), 0, NO_EXECUTION, loads
		};
}

static void execute(struct simulation *sim, size_t step)
{
	const struct insn_effects *effects = &sim->iteration->steps.v[step].insn->effects;
	struct value address = join_registers(sim, effects->address_reads, 0);
	struct value result = join_registers(sim, effects->reads, step);
	u64 source = sim->registers[effects->last_source].bits;

	address.bits = evaluate(sim, &effects->address);
	if (effects->access_size && effects->loads) {
		sim->registers[REG_LOADED] = load(sim, address, step);
		join(&result, &sim->registers[REG_LOADED]);
		if (effects->last_source == REG_NONE)
			source = sim->registers[REG_LOADED].bits;
	}
	if (effects->is_linear)
		result.bits = evaluate(sim, &effects->result);
	result.ready += insn_latency(effects);
	vec_push(&sim->executions, { address.bits, source, result.ready, result.producer,
				     address.loads, result.loads });
	result.producer = sim->executions.nr - 1;

	for (u64 writes = effects->writes; writes; writes &= writes - 1)
		sim->registers[__builtin_ctzll(writes)] = result;
	if (effects->access_size && effects->stores)
		hash_get(&sim->memory, address.bits)->value = result;
	if (effects->category == CATEGORY_CALL || effects->category == CATEGORY_SYSCALL)
		clobber(sim);
}

static const struct execution *execution_of(const struct simulation *sim, size_t step,
					    size_t rounds_back)
{
	return &sim->executions.v[(ROUNDS - 1 - rounds_back) * sim->iteration->steps.nr + step];
}

static s64 stride_of(const struct simulation *sim, size_t step, size_t rounds_back)
{
	return (s64)(execution_of(sim, step, rounds_back)->address -
		     execution_of(sim, step, rounds_back + 1)->address);
}

static enum access_pattern pattern_of(const struct simulation *sim, size_t step, u64 moving_loads)
{
	const struct insn_effects *effects = &sim->iteration->steps.v[step].insn->effects;
	u64 loads = execution_of(sim, step, 0)->address_loads;

	if (!effects->access_size)
		return ACCESS_NONE;
	if (stride_of(sim, step, 0) == stride_of(sim, step, 1))
		return stride_of(sim, step, 0) ? ACCESS_STRIDED : ACCESS_FIXED;
	if (effects->loads && loads & load_bit(sim, step))
		return ACCESS_CHAINED;
	return loads & moving_loads ? ACCESS_INDIRECT : ACCESS_COMPUTED;
}

/* An unrolled loop has several accesses to each stream, which together must fill the stride. */
static bool fills_stride(const struct simulation *sim, const struct iteration_step *step)
{
	const struct iteration *iteration = sim->iteration;
	u64 address = execution_of(sim, step - iteration->steps.v, 0)->address;
	HASH(struct { u64 key; }) seen = { 0 };
	u64 stride = labs(step->stride), bytes = 0;

	vec_for_each(other, &iteration->steps) {
		u64 there = execution_of(sim, other - iteration->steps.v, 0)->address;

		if (other->stride != step->stride || there - address + stride >= 2 * stride ||
		    hash_find(&seen, there))
			continue;
		hash_get(&seen, there);
		bytes += other->insn->effects.access_size;
	}
	hash_free(&seen);
	return bytes >= stride;
}

/* Whichever field of a node is read first takes the miss, be it the link or not. */
static bool shares_chained_node(const struct simulation *sim, size_t step)
{
	u64 address = execution_of(sim, step, 1)->address;

	for (size_t other = 0; other < sim->iteration->steps.nr; other++) {
		for (size_t back = 0;
		     back < 3 && sim->iteration->steps.v[other].pattern == ACCESS_CHAINED; back++) {
			if (execution_of(sim, other, back)->address - address + NODE_SIZE <
			    2 * NODE_SIZE)
				return true;
		}
	}
	return false;
}

static void describe_steps(const struct simulation *sim)
{
	struct iteration *iteration = sim->iteration;
	u64 moving_loads = 0;

	for (size_t i = 0; i < iteration->steps.nr; i++) {
		if (iteration->steps.v[i].insn->effects.loads && stride_of(sim, i, 0))
			moving_loads |= load_bit(sim, i);
	}
	for (size_t i = 0; i < iteration->steps.nr; i++) {
		struct iteration_step *step = &iteration->steps.v[i];
		s64 stride = stride_of(sim, i, 0);

		step->pattern = pattern_of(sim, i, moving_loads);
		if (step->pattern == ACCESS_STRIDED && stride > -LARGEST_STRIDE &&
		    stride < LARGEST_STRIDE)
			step->stride = stride;
		step->uses_data = execution_of(sim, i, 0)->operand_loads & moving_loads;
		step->fixed_source = execution_of(sim, i, 0)->source ==
				     execution_of(sim, i, 1)->source;
	}
	vec_for_each(step, &iteration->steps) {
		step->consecutive = step->stride && fills_stride(sim, step);
		if (step->pattern == ACCESS_INDIRECT &&
		    shares_chained_node(sim, step - iteration->steps.v))
			step->pattern = ACCESS_CHAINED;
	}
}

static u32 slowest_execution(const struct simulation *sim)
{
	double most = 0;
	u32 slowest = NO_EXECUTION;

	for (size_t i = 0; i < sim->iteration->steps.nr; i++) {
		double growth = execution_of(sim, i, 0)->done -
				execution_of(sim, i, ROUNDS / 2)->done;

		if (growth > most) {
			most = growth;
			slowest = execution_of(sim, i, 0) - sim->executions.v;
		}
	}
	return slowest;
}

/* Follows what the slowest result waited for, until the same step comes again. */
static void find_chain(const struct simulation *sim)
{
	struct iteration *iteration = sim->iteration;
	const struct execution *executions = sim->executions.v;
	size_t nr = iteration->steps.nr, earliest = 0;
	u32 *met = xcalloc(nr, sizeof(*met)); /* the execution, plus 1 */
	u32 at = slowest_execution(sim);
	u32_vec backwards = { 0 };

	for (; at != NO_EXECUTION && !met[at % nr]; at = executions[at].waited_for)
		met[at % nr] = at + 1;
	if (at != NO_EXECUTION) {
		u32 later = met[at % nr] - 1;

		iteration->latency = (executions[later].done - executions[at].done) * (double)nr /
				     (later - at);
		for (; later != at; later = executions[later].waited_for) {
			vec_push(&backwards, later % nr);
			if (later % nr < backwards.v[earliest])
				earliest = backwards.nr - 1;
		}
	}
	for (size_t i = backwards.nr; i > 0; i--)
		vec_push(&iteration->chain, backwards.v[(earliest + i) % backwards.nr]);
	vec_free(&backwards);
	free(met);
}

void iteration_simulate(struct iteration *iteration)
{
	struct simulation sim = { iteration, .load_numbers = xcalloc(iteration->steps.nr, 1) };
	unsigned int nr_loads = 0;

	for (u64 reg = 0; reg < NR_REGS; reg++)
		sim.registers[reg] = (struct value){ .bits = reg == REG_NONE ? 0 : scramble(reg, 1),
						     .producer = NO_EXECUTION };
	/* Beyond 63 loads, the rest count as one. */
	for (size_t i = 0; i < iteration->steps.nr; i++) {
		sim.load_numbers[i] = MIN(nr_loads, 63);
		nr_loads += iteration->steps.v[i].insn->effects.loads;
	}
	for (size_t i = 0; i < ROUNDS * iteration->steps.nr; i++)
		execute(&sim, i % iteration->steps.nr);
	describe_steps(&sim);
	find_chain(&sim);
	hash_free(&sim.memory);
	vec_free(&sim.executions);
	free(sim.load_numbers);
}

double critical_path(struct hot_insns insns)
{
	double ready[NR_REGS] = { 0 }, longest = 0;

	vec_for_each(insn, &insns) {
		const struct insn_effects *effects = &insn->effects;
		double done = 0;

		for (u64 reads = effects->address_reads; reads; reads &= reads - 1)
			done = fmax(done, ready[__builtin_ctzll(reads)]);
		done += effects->loads ? LOAD_LATENCY : 0;
		for (u64 reads = effects->reads; reads; reads &= reads - 1)
			done = fmax(done, ready[__builtin_ctzll(reads)]);
		done += insn_latency(effects);
		for (u64 writes = effects->writes; writes; writes &= writes - 1)
			ready[__builtin_ctzll(writes)] = done;
		longest = fmax(longest, done);
	}
	return longest;
}
