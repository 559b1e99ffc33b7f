// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/totals.h"

#include "util/soft/exact/block-counters.h"
#include "util/soft/exact/follow.h"
#include "util/soft/sample/sampling.h"
#include "util/soft/summary.h"

/* The predictor has seen indirect branches with their targets, which the counts lack. */
static void pool_targets(struct evidence *evidence)
{
	vec_for_each(edge, &evidence->edges) {
		struct range_edge_key key = { edge->key.start, edge->key.end, ANY_TARGET };
		struct range_edge *any = hash_find(&evidence->edges, key);

		if (any && any != edge) {
			any->modelled += edge->modelled;
			any->misses += edge->misses;
		}
	}
}

static void add_up(const struct soft_run *run, struct soft_totals *totals)
{
	for (int counter = 0; counter < NR_SOFT_COUNTERS; counter++)
		totals->counts[counter] = evidence_total(run->evidence, counter) +
					  run->unended[counter];
	totals->has_counted = run->was_enabled;
	totals->is_whole = !summarise_untranslated(run) && !run->command_is_32_bit;
}

int soft_count(const struct record_request *request, struct workload *command,
	       struct signals *signals, struct soft_totals *totals, struct notes *notes,
	       struct error *err)
{
	struct evidence evidence = { .forms = xcalloc(1, sizeof(*evidence.forms)) };
	struct function_finder function = { .name = request->function };
	struct soft_run run = { .request = request,
				.notes = notes,
				.signals = signals,
				.evidence = &evidence,
				.command = command,
				.function = request->function ? &function : NULL };
	int ret;

	soft_run_begin(&run);
	run.random = (struct random){ 1 }; /* so that the modelled misses repeat too */
	ret = count_command(&run, err);
	soft_run_end(&run);
	pool_targets(&evidence);
	add_up(&run, totals);
	if (run.command_is_32_bit)
		notes_add(notes, "%s is a 32-bit program, which cannot be translated",
			  request->argv[0]);
	else if (!ret && run.function && run.was_enabled)
		ret = function_check_seen(&function, notes, err);
	function_finder_free(&function);
	evidence_free(&evidence);
	return ret;
}

int soft_time(const struct record_request *request, struct workload *command,
	      struct signals *signals, struct soft_time *time, int *exec_status,
	      struct notes *notes, struct error *err)
{
	struct function_finder function = { .name = request->function };
	struct evidence evidence = { 0 };
	struct soft_run run = { .request = request,
				.notes = notes,
				.signals = signals,
				.evidence = &evidence,
				.command = command,
				.function = request->function ? &function : NULL };
	int ret;

	soft_run_begin(&run);
	ret = sample_program(&run, SAMPLE_TIME_ONLY, exec_status, err);
	soft_run_end(&run);
	if (run.function)
		evidence_keep_inside(&evidence);
	*time = (struct soft_time){ evidence.user_ns,
				    evidence.user_ns * evidence.facts.cycles_per_ns };
	/* One that is too brief for a sample takes no time. */
	function.was_entered |= function.was_found;
	if (!ret && run.function)
		ret = function_check_seen(&function, notes, err);
	function_finder_free(&function);
	evidence_free(&evidence);
	return ret;
}

double soft_cycles_per_ns(void)
{
	struct core_clock clock;

	core_clock_start(&clock);
	return clock.cycles_per_ns;
}
