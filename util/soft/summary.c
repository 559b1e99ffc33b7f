// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/summary.h"

#include <stdio.h>

#include "util/base/file.h"
#include "util/base/text.h"

#define DYNAMIC_NAMES_WITHIN ((size_t)4 << 20)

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
	[SKIP_NO_SLOT] = "too many threads",
};

/* As "3 (2 uses gs, 1 code changed)". Gives the total. */
static u64 list_skips(const struct engine *engine, struct out *out)
{
	const char *separator = " (";
	u64 total = 0;

	for (int skip = SKIP_NONE + 1; skip < NR_SKIPS; skip++)
		total += engine->skips[skip];
	out_dec(out, total, 0, ' ');
	for (int skip = SKIP_NONE + 1; skip < NR_SKIPS; skip++) {
		if (!engine->skips[skip])
			continue;
		out_printf(out, "%s%" PRIu64 " %s", separator, engine->skips[skip],
			   skip_causes[skip]);
		separator = ", ";
	}
	out_str(out, total ? ")" : "");
	return total;
}

static void explain_refusals(const struct engine *engine)
{
	if (engine->skips[SKIP_32_BIT])
		notes_add(
			engine->notes,
			"32-bit programs are beyond the software engine, and have no stacks in this recording");
	if (engine->skips[SKIP_SECCOMP])
		notes_add(
			engine->notes,
			"a process under a seccomp filter of its own has no stacks, as the filter might kill it for our system calls; run it without its sandbox");
	if (engine->skips[SKIP_NO_CACHE])
		notes_add(
			engine->notes,
			"a process has no stacks, as no code cache could be mapped into it; it must be dumpable, with neither mlockall nor a tight ulimit -v, and allowed an executable memfd (vm.memfd_noexec)");
}

/* By the names in its dynamic string table, which is near the start. */
static bool mentions(const struct file_map *file, const char *name)
{
	return file->size &&
	       memmem(file->data, MIN(file->size, DYNAMIC_NAMES_WITHIN), name, strlen(name) + 1);
}

void explain_failed_program(const char *path, struct notes *notes)
{
	struct file_map file;

	if (file_map(&file, path, NULL) < 0)
		return;
	if (mentions(&file, "__asan_init") || mentions(&file, "__lsan_init"))
		notes_add(
			notes,
			"LeakSanitizer uses ptrace, which fails in a program that we trace; record %s with ASAN_OPTIONS=detect_leaks=0",
			path_basename(path));
	else if (mentions(&file, "ptrace"))
		notes_add(
			notes,
			"%s uses ptrace, which fails on children that we trace already; record it with --no-inherit",
			path_basename(path));
	file_unmap(&file);
}

void summarise_sampling(const struct engine *engine, struct record_result *result)
{
	const struct facts *facts = &engine->evidence->facts;
	struct out skipped = { 0 };

	list_skips(engine, &skipped);
	snprintf(result->text, sizeof(result->text),
		 "%" PRIu64 " bursts, skipped %s, estimated overhead %.1f%%", facts->bursts,
		 out_string(&skipped), 100 * facts->overhead);
	out_free(&skipped);
	explain_refusals(engine);
	if (!facts->bursts && engine->evidence->user_ns < 20.0 * NSEC_PER_MSEC)
		notes_add(
			engine->notes,
			"the program ran too briefly in user space for a burst; give it more work, or use --exact");
}

void summarise_exact(const struct engine *counted, struct two_runs *runs,
		     struct record_result *result)
{
	static const enum skip lasting[] = { SKIP_USES_GS,	SKIP_32_BIT,   SKIP_SECCOMP,
					     SKIP_SHADOW_STACK, SKIP_NO_CACHE, SKIP_NO_SLOT };
	const struct facts *facts = &counted->evidence->facts;
	struct out skipped = { 0 };
	u64 branches = 0;

	vec_for_each(edge, &facts->edges)
		branches += edge->count;
	snprintf(result->text, sizeof(result->text),
		 "%" PRIu64 " taken branches counted on %zu edges, %" PRIu64 " timer samples",
		 branches, facts->edges.nr, facts->timer_samples);
	runs->lost_stretches = list_skips(counted, &skipped);
	for (size_t i = 0; i < ARRAY_SIZE(lasting); i++)
		runs->lost_threads |= counted->skips[lasting[i]] > 0;
	if (runs->lost_stretches)
		notes_add(counted->notes,
			  "warning: the counts lack the stretches that had to run untranslated: %s",
			  out_string(&skipped));
	out_free(&skipped);
	explain_refusals(counted);
}
