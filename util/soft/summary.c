// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/summary.h"

#include <stdio.h>

#include "util/base/text.h"

static const char *const skip_causes[NR_SKIPS] = {
	[SKIP_IN_KERNEL] = "in a system call",
	[SKIP_UNTRANSLATABLE] = "untranslatable",
	[SKIP_CODE_CHANGED] = "code changed",
	[SKIP_USES_GS] = "uses gs",
	[SKIP_RESTARTABLE] = "restartable sequence",
	[SKIP_ODD_STATE] = "trap or alignment flag",
	[SKIP_32_BIT] = "32-bit code",
	[SKIP_SECCOMP] = "own seccomp filter",
	[SKIP_SHADOW_STACK] = "shadow stack",
	[SKIP_NO_CACHE] = "no code cache",
	[SKIP_SYSCALL_DISPATCH] = "syscall user dispatch",
	[SKIP_LEAK_SANITIZER] = "threads under LeakSanitizer",
	[SKIP_SHUNS_TRACER] = "must not be traced",
	[SKIP_UNTRACEABLE] = "cannot be traced",
};

/* As "3 (2 uses gs, 1 code changed)". Gives the total. */
static u64 list_skips(const struct soft_run *run, struct out *out)
{
	const char *separator = " (";
	u64 total = 0;

	for (int skip = SKIP_NONE + 1; skip < NR_SKIPS; skip++)
		total += run->skips[skip];
	out_dec(out, total, 0, ' ');
	for (int skip = SKIP_NONE + 1; skip < NR_SKIPS; skip++) {
		if (!run->skips[skip])
			continue;
		out_printf(out, "%s%" PRIu64 " %s", separator, run->skips[skip], skip_causes[skip]);
		separator = ", ";
	}
	out_str(out, total ? ")" : "");
	return total;
}

static void explain_refusals(const struct soft_run *run)
{
	if (run->skips[SKIP_32_BIT])
		notes_add(run->notes,
			  "32-bit programs are beyond the software engine, and are left out");
	if (run->skips[SKIP_LEAK_SANITIZER])
		notes_add(
			run->notes,
			"a program with threads and LeakSanitizer has no branch stacks, as its leak check would fail during a burst; record it with ASAN_OPTIONS=detect_leaks=0");
	if (run->skips[SKIP_SHUNS_TRACER])
		notes_add(
			run->notes,
			"counting ended where the program began to use ptrace or a setuid program, which cannot work while it is traced; for LeakSanitizer set ASAN_OPTIONS=detect_leaks=0, and for setuid run as root");
	if (run->skips[SKIP_SECCOMP])
		notes_add(
			run->notes,
			"a process under a seccomp filter of its own is left out, as the filter might kill it for our system calls; run it without its sandbox");
	if (run->skips[SKIP_NO_CACHE])
		notes_add(
			run->notes,
			"a process is left out, as no code cache could be mapped into it; it must be dumpable, with neither mlockall nor a tight ulimit -v, and allowed System V shared memory");
	if (run->skips[SKIP_UNTRACEABLE] && !run->evidence->facts.bursts)
		notes_add(
			run->notes,
			"there are no stacks, as the program could not be traced; it may have a debugger, or have made itself undumpable");
}

void summarise_sampling(const struct soft_run *run, struct record_result *result)
{
	const struct facts *facts = &run->evidence->facts;
	struct out skipped = { 0 };

	list_skips(run, &skipped);
	snprintf(result->text, sizeof(result->text),
		 "%.2f s wall, %.2f s user, %.2f s kernel; %" PRIu64 " timer samples, %" PRIu64
		 " bursts, skipped %s",
		 (double)run->wall_ns / NSEC_PER_SEC, (double)run->user_ns / NSEC_PER_SEC,
		 (double)run->kernel_ns / NSEC_PER_SEC, facts->timer_samples, facts->bursts,
		 out_string(&skipped));
	out_free(&skipped);
	explain_refusals(run);
	if (!facts->bursts && run->evidence->user_ns < 20.0 * NSEC_PER_MSEC)
		notes_add(
			run->notes,
			"the program ran too briefly in user space for a burst; give it more work%s",
			request_attaches(run->request) || run->request->no_inherit ?
				"" :
				", or use --exact");
}

bool summarise_untranslated(const struct soft_run *counted)
{
	struct out skipped = { 0 };
	bool any = list_skips(counted, &skipped);

	if (any)
		notes_add(counted->notes,
			  "warning: the counts lack the stretches that had to run untranslated: %s",
			  out_string(&skipped));
	out_free(&skipped);
	explain_refusals(counted);
	return any;
}

void summarise_exact(const struct soft_run *counted, struct two_runs *runs,
		     struct record_result *result)
{
	static const enum skip lasting[] = { SKIP_SHUNS_TRACER,	   SKIP_USES_GS,      SKIP_32_BIT,
					     SKIP_SECCOMP,	   SKIP_SHADOW_STACK, SKIP_NO_CACHE,
					     SKIP_SYSCALL_DISPATCH };
	const struct facts *facts = &counted->evidence->facts;
	u64 branches = 0;

	vec_for_each(edge, &facts->edges)
		branches += edge->count;
	snprintf(result->text, sizeof(result->text),
		 "%" PRIu64 " taken branches counted on %zu edges, %" PRIu64 " timer samples",
		 branches, facts->edges.nr, facts->timer_samples);
	runs->lost_stretches = summarise_untranslated(counted);
	for (size_t i = 0; i < ARRAY_SIZE(lasting); i++)
		runs->lost_threads |= counted->skips[lasting[i]] > 0;
}
