// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Generated programs run natively and translated, in this process. The trap flag gives the native
 * state before each instruction. A translated run must end in the same state, log the same
 * branches, and at each of its own instructions rewind to a state that the native run had.
 */
#include "tests/unit/unit.h"

#ifdef __x86_64__

#include <asm/prctl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/unit/random-code.h"
#include "util/soft/burst.h"
#include "util/soft/discover.h"

#define PROGRAMS 12
#define LOG_CAPACITY 8192
#define ARITHMETIC_FLAGS (FLAGS_IN_AH | FLAG_OVERFLOW)
#define FLAG_CARRY 1

struct state {
	struct registers registers;
	u64 memory; /* a hash of the data and the live stack */
	u32 branches; /* taken so far */
};

/* The signal handler has no other way to its work. */
static struct run {
	struct random_code code;
	struct cache *cache;
	struct slot *slot;
	struct burst_plan plan;
	VEC(struct state) native;
	size_t reached;
	bool translated;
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

/* The programs read back what they put in the red zone, so harm to that shows in a register. */
static u64 hash_memory(u64 stack_pointer)
{
	const u8 *live = run.code.data + (stack_pointer - (uintptr_t)run.code.data);

	return hash_bytes(run.code.data, RANDOM_DATA_SIZE) ^
	       hash_bytes(live, run.code.stack_top - live) * 3;
}

static bool sets_flags(u64 pc)
{
	struct x86_insn insn;

	return x86_decode(&insn, (const u8 *)pc, X86_LONGEST_INSN, pc) && insn.sets_flags;
}

static bool same_state(const struct state *native, const struct registers *registers)
{
	u64 live_flags = sets_flags(registers->pc) ? FLAG_CARRY : ARITHMETIC_FLAGS;

	return native->registers.pc == registers->pc &&
	       !memcmp(native->registers.gpr, registers->gpr, sizeof(registers->gpr)) &&
	       !((native->registers.flags ^ registers->flags) & live_flags) &&
	       native->memory == hash_memory(registers->gpr[RSP]);
}

static void note_native(const struct registers *registers)
{
	struct state state = { .registers = *registers,
			       .memory = hash_memory(registers->gpr[RSP]) };

	if (run.native.nr) {
		const struct state *before = vec_last(&run.native);
		struct x86_insn insn;
		u64 pc = before->registers.pc;

		x86_decode(&insn, (const u8 *)pc, X86_LONGEST_INSN, pc);
		state.branches = before->branches + (registers->pc != pc + insn.size);
	}
	vec_push(&run.native, state);
}

static void check_translated(struct registers registers)
{
	struct slot *slot = run.slot, saved = *slot;
	u32 logged;

	if (cache_holds(run.cache, registers.pc))
		burst_rewind(run.cache, run.slot, &registers);
	logged = burst_log(run.cache, run.slot, &run.plan).nr;
	*slot = saved;

	if (!same_state(&run.native.v[run.reached], &registers) &&
	    (++run.reached == run.native.nr || !same_state(&run.native.v[run.reached], &registers)))
		run.failure = "a state that the native run did not have";
	else if (logged != MIN(run.native.v[run.reached].branches, run.plan.branches))
		run.failure = "a log that disagrees with the state";
}

static void on_step(int signal, siginfo_t *info, void *context)
{
	struct registers registers = registers_of(((ucontext_t *)context)->uc_mcontext.gregs);

	if (signal != SIGTRAP)
		run.failure = "a fault";
	else if (run.translated)
		check_translated(registers);
	else
		note_native(&registers);
	if (run.failure || registers.pc == (uintptr_t)run.code.end)
		siglongjmp(run.done, 1);
}

/* Returning from a signal is the one way to set every register. */
static void on_start(int signal, siginfo_t *info, void *context)
{
	greg_t *gregs = ((ucontext_t *)context)->uc_mcontext.gregs;
	struct registers registers = { .pc = (uintptr_t)run.code.start };

	random_code_reset(&run.code, registers.gpr);
	registers.flags = (gregs[REG_EFL] & ~ARITHMETIC_FLAGS) | FLAG_TRAP;
	if (run.translated) {
		burst_enter(run.cache, run.slot, cache_find(run.cache, registers.pc), &run.plan,
			    &registers);
		syscall(SYS_arch_prctl, ARCH_SET_GS, run.slot);
	} else {
		note_native(&registers);
	}
	for (int reg = 0; reg < X86_NR_REGISTERS; reg++)
		gregs[context_index[reg]] = (greg_t)registers.gpr[reg];
	gregs[REG_RIP] = (greg_t)registers.pc;
	gregs[REG_EFL] = (greg_t)registers.flags;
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

static void map_cache(struct space *space, u64 address)
{
	struct cache_config config = { .space = space,
				       .shape = slot_shape(LOG_CAPACITY),
				       .counts = true };

	config.file.fd = memfd_create("brperf", 0);
	assert_return_code(ftruncate(config.file.fd, GUARD_SIZE + CACHE_SIZE), 0);
	config.file.address = (uintptr_t)mmap((void *)address, CACHE_SIZE, PROT_READ | PROT_EXEC,
					      MAP_SHARED, config.file.fd, GUARD_SIZE);
	run.slot = xcalloc(1, config.shape.size);
	run.cache = cache_new(&config);
	assert_non_null(run.cache);
	close(config.file.fd);
}

static enum leave_reason run_translated(struct burst_plan plan)
{
	run.plan = plan;
	execute(true);
	assert_int_equal(run.reached, run.native.nr - 1);
	return burst_outcome(run.slot);
}

static void check_log(void)
{
	struct branch_log log = burst_log(run.cache, run.slot, &run.plan);

	assert_int_equal(log.nr, vec_last(&run.native)->branches);
	for (const struct state *state = run.native.v + 1; state <= vec_last(&run.native);
	     state++) {
		s64 index = state[-1].branches;
		const struct block *block = &run.cache->blocks[log.blocks[-index] % MAX_BLOCKS];

		if (state->branches == index)
			continue;
		assert_int_equal(block->pc + block->last, state[-1].registers.pc);
		assert_int_equal(branch_log_target(run.cache, &log, index), state->registers.pc);
	}
}

static void check_bursts(u64 seed)
{
	const struct burst_plan logged = { .branches = LOG_CAPACITY };
	const struct burst_plan counted = { .warm_counts = seed % 3, .counts = INT32_MAX };
	const struct burst_plan unanswered = { .branches = seed % 13,
					       .asks = UINT32_MAX,
					       .patience = 100000 };
	const struct burst_plan brief = { .branches = seed % 7, .counts = 1 };

	assert_int_equal(run_translated(logged), LEAVE_UNMOVABLE);
	check_log();
	assert_int_equal(run_translated(counted), LEAVE_UNMOVABLE);
	assert_int_equal(run_translated(unanswered), LEAVE_BUDGET);
	/* The program may end before it has counted twice in one stripe. */
	run_translated(brief);
	assert_int_equal(run.slot->phase, PHASE_COUNT);
}

static void check_program(u64 seed, u64 code_address, u64 cache_address, bool checked)
{
	struct objects objects = { 0 };
	struct space space;

	random_code_make(&run.code, seed, code_address);
	run.native.nr = 0;
	execute(false);
	assert_return_code(space_open(&space, getpid(), &objects), 0);
	space_refresh(&space);
	space_region(&space, (uintptr_t)run.code.start)->may_change = checked;
	space_region(&space, (uintptr_t)run.code.start)->relied_on = !checked;
	map_cache(&space, cache_address);
	for (size_t i = 0; i < run.native.nr; i++) {
		if (!i || run.native.v[i].branches != run.native.v[i - 1].branches)
			cache_publish(run.cache,
				      discover_now(run.cache, run.native.v[i].registers.pc));
	}

	check_bursts(seed);

	munmap((void *)run.cache->code_address, CACHE_SIZE);
	free(run.slot);
	cache_free(run.cache);
	space_close(&space);
	objects_free(&objects);
	vec_free(&run.native);
	random_code_free(&run.code);
}

static void check_programs(u64 code_address, u64 cache_address, bool checked)
{
	static u8 signal_stack[1 << 18];
	stack_t ours = { .ss_sp = signal_stack, .ss_size = sizeof(signal_stack) }, before;

	sigaltstack(&ours, &before);
	for (u64 seed = 1; seed <= PROGRAMS; seed++)
		check_program(hash_mix(code_address + checked, cache_address + seed), code_address,
			      cache_address, checked);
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
