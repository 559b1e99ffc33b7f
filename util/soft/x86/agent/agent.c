// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The recorder's code in the program. Translated code calls it whenever it cannot go on, with the
 * program's state in the slot. It may be abandoned at any instruction, for a signal.
 */
#include "util/soft/x86/agent/extend.h"
#include "util/soft/x86/multiply-chain.h"
#include "util/soft/x86/syscalls.h"

#ifdef __x86_64__

#define SET_SIGNAL_MASK 2
#define BARRIER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

void agent_main(struct slot *slot) __attribute__((section(".entry")));

/* Compilers count on these two. Written in C, they would be inlined for every small copy. */
__asm__(".pushsection .text\n"
	"memcpy: mov %rdi, %rax; mov %rdx, %rcx; rep movsb; ret\n"
	"memset: mov %rdi, %r8; mov %esi, %eax; mov %rdx, %rcx; rep stosb; mov %r8, %rax; ret\n"
	".popsection");

static void ring(const struct burst_plan *plan)
{
	long result = plan->defers_signals ? CALL_RT_SIGPROCMASK : CALL_GETPID;
	register long size __asm__("r10") = sizeof(plan->signal_mask);

	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(SET_SIGNAL_MASK), "S"(&plan->signal_mask), "d"(0), "r"(size)
			 : "rcx", "r11", "memory");
}

/* The wait has no pause instruction, as a hypervisor may take the CPU away at one. */
static bool log_is_renewed(volatile struct slot *slot)
{
	u64 start = __builtin_ia32_rdtsc();

	if (!slot->may_ask)
		return false;
	slot->asks = true;
	while (slot->asks && __builtin_ia32_rdtsc() - start < slot->plan.patience)
		;
	return !slot->asks;
}

static bool has_translated_too_much(const struct slot *slot)
{
	return slot->translations[slot->phase] > slot->plan.most_translations[slot->phase];
}

static void fill_shards(struct slot *slot, s32 counts)
{
	for (int i = 0; i < NR_SHARDS; i++)
		slot->shards[i] = counts;
}

static bool start_next_phase(struct slot *slot)
{
	if (slot->phase == PHASE_TIME || !slot->plan.budgets[PHASE_TIME] ||
	    has_translated_too_much(slot))
		return false;
	fill_shards(slot, (s32)slot->plan.budgets[slot->phase + 1]);
	BARRIER();
	slot->phase++;
	return true;
}

static enum leave_reason reason_to_leave(struct slot *slot, u32 site)
{
	switch (site % BIT(EXIT_BITS)) {
	case EXIT_FULL_LOG:
		return log_is_renewed(slot) || start_next_phase(slot) ? LEAVE_NOT_YET :
									LEAVE_BUDGET;
	case EXIT_POINT:
		if (slot->plan.has_function) {
			fill_shards(slot, INT32_MAX);
			return LEAVE_NOT_YET;
		}
		return start_next_phase(slot) ? LEAVE_NOT_YET : LEAVE_BUDGET;
	case EXIT_UNMOVABLE:
		return cache_block(&slot->cache, site >> EXIT_BITS)->kind == X86_SYSCALL ?
			       LEAVE_SYSCALL :
			       LEAVE_UNMOVABLE;
	default:
		slot->translations[slot->phase]++;
		return slot->phase != PHASE_LOG && has_translated_too_much(slot) ? LEAVE_BUDGET :
										   LEAVE_NOT_YET;
	}
}

static bool log_gap(struct slot *slot)
{
	if (!slot->left && !log_is_renewed(slot))
		return false;
	((u64 *)cache_part(&slot->cache, slot->cache.shape.targets))[slot->left] = slot->pc;
	((u32 *)cache_part(&slot->cache, SLOT_LOG_START))[slot->left] = LOG_INDIRECT | LOG_GAP;
	__atomic_store_n(&slot->left, slot->left - 1, __ATOMIC_RELEASE);
	return true;
}

/* No link may cross its border, so a crossing forgets the @site. False if the log is full. */
static bool follow_function(struct slot *slot, u32 *site)
{
	struct burst_plan *plan = &slot->plan;
	u64 sp = slot->saved[RSP];

	if (plan->minus_function_sp && sp > -plan->minus_function_sp) {
		plan->minus_function_sp = 0;
		*site = EXIT_AT_PC;
	}
	if (!plan->minus_function_sp && cache_is_function_entry(&slot->cache, slot->pc)) {
		if (!log_gap(slot))
			return false;
		BARRIER();
		plan->minus_function_sp = -sp;
		*site = EXIT_AT_PC;
	}
	plan->flavour = plan->minus_function_sp ? LOGGING : TIMING;
	return true;
}

static enum leave_reason go_on(struct slot *slot, u32 site)
{
	enum leave_reason reason;
	u32 entry = 0;

	if (slot->plan.has_function && !follow_function(slot, &site))
		return LEAVE_BUDGET;
	slot->state.is_changing = true;
	BARRIER();
	reason = extend_cache(&slot->cache, site,
			      slot->phase == PHASE_LOG ? slot->plan.flavour : TIMING, &entry);
	BARRIER();
	slot->state.is_changing = false;
	slot->jump = slot->cache.code_address + entry;
	return reason;
}

void agent_main(struct slot *slot)
{
	u64 now = __builtin_ia32_rdtsc();
	u32 site = slot->site;
	enum leave_reason reason;

	/* From here on, rewinding needs no block. */
	slot->pc = cache_site_pc(&slot->cache, site);
	if (slot->plan.flavour == COUNTING)
		slot->range = cache_site_range(&slot->cache, site);
	BARRIER();
	slot->site = EXIT_AT_PC;

	if (slot->entered)
		slot->ticks[slot->phase] += now - slot->started;
	else
		slot->entered = now;
	reason = reason_to_leave(slot, site) ?: go_on(slot, site);
	if (reason && slot->plan.reads_clock)
		slot->chain_ticks = chain_ticks();
	slot->started = __builtin_ia32_rdtsc();
	if (!reason)
		return;

	slot->jump = slot->pc;
	__atomic_store_n(&slot->reason, reason, __ATOMIC_RELEASE);
	if (slot->plan.ringing > (reason == LEAVE_SYSCALL ? RING_UNLESS_AT_SYSCALL : RING_NEVER))
		ring(&slot->plan);
}

#endif
