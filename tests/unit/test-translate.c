// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Generated programs run natively and translated, in this process. The trap flag gives the native
 * state before each instruction. A translated run must end in the same state, log or count the same
 * branches, and at each of its own instructions rewind to a state that the native run had.
 */
#include "tests/unit/unit.h"

#ifdef __x86_64__

#include <asm/prctl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/unit/random-code.h"
#include "util/soft/exact/block-counters.h"
#include "util/soft/exact/pair-counts.h"
#include "util/soft/jit/agent-image.h"
#include "util/soft/jit/workspace.h"

#define PROGRAMS 8
#define LOG_CAPACITY 8192
#define ARITHMETIC_FLAGS (FLAGS_IN_AH | FLAG_OVERFLOW)
#define FLAG_CARRY 1
#define MEAN_STEPS_IN_AGENT 8
#define MEAN_STEPS_TO_EVICTION 150

struct state {
	struct registers registers;
	u64 memory; /* a hash of the data and the live stack */
	u32 branches; /* taken so far */
	u64 range_start;
};

/* The signal handler has no other way to its work. */
static struct run {
	struct random_code code;
	struct workspace workspace;
	struct block_counters counters;
	struct pair_counts pairs;
	struct code_cache *cache;
	struct slot *slot;
	struct path_source source;
	struct random random;
	struct burst_plan plan;
	VEC(struct state) native;
	size_t reached, nr_timed;
	bool translated, evicts;
	const char *failure;
	sigjmp_buf done;
} run;

static const int context_index[X86_NR_REGISTERS] = {
	REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
	REG_R8,	 REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

static struct registers registers_of(const greg_t *context)
{
	struct registers registers = { .pc = context[REG_RIP], .flags = context[REG_EFL] };

	for (int reg = 0; reg < X86_NR_REGISTERS; reg++)
		registers.gpr[reg] = context[context_index[reg]];
	return registers;
}

static void set_context(greg_t *context, const struct registers *registers)
{
	for (int reg = 0; reg < X86_NR_REGISTERS; reg++)
		context[context_index[reg]] = (greg_t)registers->gpr[reg];
	context[REG_RIP] = (greg_t)registers->pc;
	context[REG_EFL] = (greg_t)registers->flags;
}

/* The programs read back what they put in the red zone, so harm to that shows in a register. */
static u64 hash_memory(u64 stack_pointer)
{
	const u8 *live = run.code.data + (stack_pointer - (uintptr_t)run.code.data);

	return hash_bytes(run.code.data, RANDOM_DATA_SIZE) ^
	       hash_bytes(live, run.code.stack_top - live) * 3;
}

static struct x86_insn insn_at(u64 pc)
{
	struct x86_insn insn;

	x86_scan(&insn, (const u8 *)pc, X86_LONGEST_INSN, pc);
	return insn;
}

static bool same_state(const struct state *native, const struct registers *registers)
{
	u64 live_flags = FLAG_DIRECTION |
			 (insn_at(registers->pc).sets_flags ? FLAG_CARRY : ARITHMETIC_FLAGS);

	return native->registers.pc == registers->pc &&
	       !memcmp(native->registers.gpr, registers->gpr, sizeof(registers->gpr)) &&
	       !((native->registers.flags ^ registers->flags) & live_flags) &&
	       native->memory == hash_memory(registers->gpr[RSP]);
}

static void note_native(const struct registers *registers)
{
	struct state state = { .registers = *registers,
			       .memory = hash_memory(registers->gpr[RSP]),
			       .range_start = registers->pc };

	if (run.native.nr) {
		const struct state *before = vec_last(&run.native);
		u64 pc = before->registers.pc;

		state.branches = before->branches + (registers->pc != pc + insn_at(pc).size);
		if (state.branches == before->branches)
			state.range_start = before->range_start;
	}
	vec_push(&run.native, state);
}

static void check_translated(struct registers registers)
{
	struct slot *slot = run.slot, saved = *slot;
	struct range_so_far range;
	u32 logged;

	if (workspace_holds(&run.workspace, registers.pc))
		burst_rewind(run.cache, &registers);
	logged = burst_log(run.cache, &run.plan).nr;
	range = slot->range;
	*slot = saved;

	if (!same_state(&run.native.v[run.reached], &registers) &&
	    (++run.reached == run.native.nr || !same_state(&run.native.v[run.reached], &registers)))
		run.failure = "a state that the native run did not have";
	else if (run.plan.flavour == COUNTING &&
		 range.start != run.native.v[run.reached].range_start)
		run.failure = "a range that disagrees with the state";
	else if (run.plan.flavour == LOGGING &&
		 logged != MIN(run.native.v[run.reached].branches, run.plan.budgets[PHASE_LOG]))
		run.failure = "a log that disagrees with the state";
}

static bool harvest_counting(void)
{
	block_counters_locate(&run.counters, &run.source);
	pairs_count_singly(&run.pairs, &run.source, burst_log(run.cache, &run.plan));
	return block_counters_leave(&run.counters, run.cache, run.slot->range);
}

/* As the recorder does, when the thread has left and now and then for a signal. */
static void put_back_in_counting(greg_t *context)
{
	struct registers registers = registers_of(context);
	bool is_inside = workspace_holds(&run.workspace, registers.pc);

	if (is_inside && (!run.evicts || run.slot->state.is_changing ||
			  random_below(&run.random, MEAN_STEPS_TO_EVICTION)))
		return;
	if (is_inside)
		burst_rewind(run.cache, &registers);
	harvest_counting();
	burst_enter(run.cache, &run.plan, run.slot->range.start, &registers);
	set_context(context, &registers);
}

/* All of its instructions rewind alike. Its way out sets the trap flag again. */
static void hurry_through_agent(greg_t *context)
{
	if ((u64)context[REG_RIP] - run.slot->agent < agent_image_size &&
	    !random_below(&run.random, MEAN_STEPS_IN_AGENT))
		context[REG_EFL] &= ~FLAG_TRAP;
}

static void on_step(int signal, siginfo_t *info, void *context)
{
	greg_t *gregs = ((ucontext_t *)context)->uc_mcontext.gregs;
	struct registers registers = registers_of(gregs);

	if (signal != SIGTRAP)
		run.failure = "a fault";
	else if (run.translated)
		check_translated(registers);
	else
		note_native(&registers);
	if (run.failure || registers.pc == (uintptr_t)run.code.end)
		siglongjmp(run.done, 1);
	if (run.translated && run.plan.flavour == COUNTING)
		put_back_in_counting(gregs);
	if (run.translated)
		hurry_through_agent(gregs);
}

/* Returning from a signal is the one way to set every register. */
static void on_start(int signal, siginfo_t *info, void *context)
{
	greg_t *gregs = ((ucontext_t *)context)->uc_mcontext.gregs;
	struct registers registers = { .pc = (uintptr_t)run.code.start };

	random_code_reset(&run.code, registers.gpr);
	registers.flags = (gregs[REG_EFL] & ~ARITHMETIC_FLAGS) | FLAG_TRAP;
	if (run.translated) {
		burst_enter(run.cache, &run.plan, registers.pc, &registers);
		run.slot->may_ask = run.plan.patience;
		syscall(SYS_arch_prctl, ARCH_SET_GS, run.cache->slot_address);
	} else {
		note_native(&registers);
	}
	set_context(gregs, &registers);
}

static void execute(bool translated)
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO | SA_ONSTACK };

	sigaction(SIGTRAP, &action, NULL);
	sigaction(SIGSEGV, &action, NULL);
	action.sa_sigaction = on_start;
	sigaction(SIGUSR1, &action, NULL);
	run.translated = translated;
	run.reached = 0;
	run.failure = NULL;
	if (!sigsetjmp(run.done, 1))
		raise(SIGUSR1);
	if (run.failure)
		fail_msg("%s, at native step %zu of %zu, with seed %#" PRIx64, run.failure,
			 run.reached, run.native.nr, run.code.seed);
}

static void map_workspace(struct shape shape, u64 address)
{
	struct workspace *workspace = &run.workspace;
	void *place = mmap((void *)address, shape.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			   0);

	*workspace = (struct workspace){ 0 };
	assert_true(segment_create(&workspace->segment, getpid(), shape.size));
	assert_ptr_equal(shmat(workspace->segment.id, place, SHM_RDONLY | SHM_EXEC | SHM_REMAP),
			 place);
	workspace->executable = (uintptr_t)place;
	workspace->writable = (uintptr_t)workspace->segment.memory;
	workspace_set_up(workspace, shape);
	run.cache = &workspace->cache;
	run.slot = run.cache->slot;
}

static void unmap_workspace(void)
{
	shmdt((void *)run.workspace.executable);
	workspace_close(&run.workspace);
}

static enum leave_reason run_translated(struct burst_plan plan)
{
	run.plan = plan;
	memset(run.plan.most_translations, 0xff, sizeof(run.plan.most_translations));
	execute(true);
	assert_int_equal(run.reached, run.native.nr - 1);
	return burst_outcome(run.slot);
}

static void check_log(void)
{
	struct branch_log log = burst_log(run.cache, &run.plan);

	assert_int_equal(log.nr, vec_last(&run.native)->branches);
	for (const struct state *state = run.native.v + 1; state <= vec_last(&run.native);
	     state++) {
		s64 index = state[-1].branches;
		const struct cached_block *block = cache_block(run.cache, log.blocks[-index]);

		if (state->branches == index)
			continue;
		assert_int_equal(block->pc + block->last, state[-1].registers.pc);
		assert_int_equal(branch_log_target(run.cache, &log, index), state->registers.pc);
	}
}

/* The thread may be writing the entries next to them. */
static void check_wiping(u32 first, u32 nr)
{
	struct branch_log log = burst_log(run.cache, &run.plan);
	struct branch_log part = branch_log_part(log, first, nr);

	for (s64 i = 0; i <= log.nr; i++)
		((u64 *)log.targets)[-i] = ((u32 *)log.blocks)[-i] = 1;
	branch_log_wipe(part);
	for (s64 i = 0; i <= log.nr; i++) {
		bool is_kept = i < first || i >= first + part.nr;

		assert_int_equal(log.blocks[-i], is_kept);
		assert_int_equal(log.targets[-i], is_kept);
	}
}

static bool is_at_call_or_indirect_branch(void)
{
	u8 kind = insn_at(run.slot->pc).kind;

	return kind >= X86_CALL && kind <= X86_RET;
}

/* Outside --function a thread runs timing code, which then goes through calls too. */
static void check_time_outside_function(u64 seed)
{
	assert_int_equal(run_translated((struct burst_plan){ .budgets = { LOG_CAPACITY },
							     .flavour = TIMING,
							     .has_function = true }),
			 LEAVE_UNMOVABLE);
	assert_int_equal(run.slot->pc, (uintptr_t)run.code.end);
}

static void check_bursts(u64 seed)
{
	const struct burst_plan logged = { .budgets = { LOG_CAPACITY } };
	const struct burst_plan counted = { .budgets = { 0, seed % 3, INT32_MAX } };
	const struct burst_plan unanswered = { .budgets = { seed % 13 }, .patience = 100000 };
	const struct burst_plan brief = { .budgets = { seed % 7, 0, 1 } };

	assert_int_equal(run_translated(logged), LEAVE_UNMOVABLE);
	check_log();
	/* Now everything is linked, and only the way in needs the agent. */
	assert_int_equal(run_translated(logged), LEAVE_UNMOVABLE);
	check_log();
	assert_int_equal(run.slot->translations[PHASE_LOG], 1);
	check_wiping(seed % 3, seed % 5);
	assert_int_equal(run_translated(counted), LEAVE_UNMOVABLE);
	assert_int_equal(run_translated(unanswered), LEAVE_BUDGET);
	/* A timing ends at the first call, which may come before anything has been counted. */
	run_translated(brief);
	assert_true(run.slot->phase == PHASE_TIME ||
		    (run.slot->phase == PHASE_WARM && is_at_call_or_indirect_branch()));
	run.nr_timed += run.slot->phase == PHASE_TIME;
}

static void run_counting(u32 log_entries, bool evicts)
{
	run.evicts = evicts;
	assert_int_equal(run_translated((struct burst_plan){ .flavour = COUNTING,
							     .budgets = { log_entries } }),
			 LEAVE_UNMOVABLE);
	harvest_counting();
}

/* As if each had run for the rest of its period, without taking its branch or going on. */
static void use_up_triggers(void)
{
	for (u32 number = 0; number < cache_nr_blocks(run.cache); number++) {
		s64 *counter = cache_counter(run.cache, number);

		if (!block_is_trigger(cache_block(run.cache, number)))
			continue;
		run.counters.blocks.v[number].stays += *counter;
		*counter = 0;
	}
}

static void check_counting(u64 seed)
{
	const struct code_map *map = run.source.map;
	struct evidence *evidence = run.source.evidence;
	const int runs = 4;

	run_counting(LOG_CAPACITY, seed % 2);
	run_counting(1 + seed % 3, false);
	use_up_triggers();
	run_counting(LOG_CAPACITY, false);
	run_counting(LOG_CAPACITY, true);
	pairs_settle(&run.pairs, evidence);
	block_counters_settle(&run.counters, run.cache, evidence);

	for (const struct state *state = run.native.v + 1; state <= vec_last(&run.native);
	     state++) {
		struct range_edge_key key = { code_map_locate(map, state[-1].range_start),
					      code_map_locate(map, state[-1].registers.pc),
					      code_map_locate(map, state->registers.pc) };
		struct range_edge *edge = hash_find(&evidence->edges, key);

		if (state->branches == state[-1].branches)
			continue;
		assert_non_null(edge);
		edge->count -= runs;
	}
	vec_for_each(edge, &evidence->edges)
		assert_int_equal((s64)edge->count, 0);
}

static void check_program(u64 seed, u64 code_address, u64 cache_address, bool checked,
			  void (*check)(u64 seed))
{
	enum flavour second = check == check_counting ? COUNTING : TIMING;
	/* The two sizes have different sieves. */
	struct shape shape = shape_for(LOG_CAPACITY, seed % 2 ? MIB : 16 * MIB, second);
	struct evidence evidence = { 0 };
	struct code_map map;

	random_code_make(&run.code, seed, code_address);
	run.native.nr = 0;
	execute(false);
	code_map_init(&map, getpid(), &evidence.objects);
	code_map_refresh(&map);
	code_map_region(&map, (uintptr_t)run.code.start)->may_change = checked;
	code_map_region(&map, (uintptr_t)run.code.start)->relied_on = !checked;
	code_map_outline(&map);
	map_workspace(shape, cache_address);
	workspace_show(&run.workspace, &map);
	run.source = (struct path_source){ &evidence, &map, run.cache };

	check(seed);

	unmap_workspace();
	code_map_free(&map);
	evidence_free(&evidence);
	vec_free(&run.native);
	random_code_free(&run.code);
}

static void check_programs(u64 code_address, u64 cache_address, bool checked)
{
	static u8 signal_stack[1 << 18];
	stack_t ours = { .ss_sp = signal_stack, .ss_size = sizeof(signal_stack) }, before;

	sigaltstack(&ours, &before);
	run.nr_timed = 0;
	for (u64 i = 1; i <= PROGRAMS; i++) {
		u64 seed = hash_mix(code_address + checked, cache_address + i);

		check_program(seed, code_address, cache_address, checked, check_bursts);
		check_program(seed, code_address, cache_address, checked,
			      check_time_outside_function);
		if (!checked)
			check_program(seed, code_address, cache_address, false, check_counting);
	}
	assert_true(run.nr_timed);
	sigaltstack(&before, NULL);
}

static void with_data_in_reach(void **state)
{
	check_programs(0x300000000000, 0x300010000000, false);
}

static void with_data_out_of_reach(void **state)
{
	check_programs(0x300000000000, 0x340000000000, false);
}

static void with_data_at_low_addresses(void **state)
{
	check_programs(0x10000000, 0x340000000000, false);
}

static void with_code_that_may_change(void **state)
{
	check_programs(0x300000000000, 0x340000000000, true);
}

RUN_TESTS(TEST(with_data_in_reach), TEST(with_data_out_of_reach), TEST(with_data_at_low_addresses),
	  TEST(with_code_that_may_change))

#else

static void translation_needs_x86_64(void **state)
{
	skip();
}

RUN_TESTS(TEST(translation_needs_x86_64))

#endif
