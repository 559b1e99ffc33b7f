// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/output/stacks.h"

#include <math.h>

#include "util/base/clock.h"
#include "util/base/spool.h"
#include "util/data/writer.h"
#include "util/soft/decode/in-function.h"
#include "util/soft/output/sample-writer.h"
#include "util/soft/trace/task-status.h"

#define MOST_STACKS_PER_STRETCH 4096
#define FEWEST_STACKS 100.0 /* however short the run */
/* With fewer, a large program would lose rare edges that were logged. */
#define FEWEST_STACKS_PER_EDGE 0.5
/* Writing them all twice would cost the program as much as the bursts do. */
#define STACKS_PER_EARLY_SAMPLE 8
#define CPU_HOLDS_NS (4 * NSEC_PER_MSEC)

struct stacks {
	const struct soft_events *events;
	struct sink *sink;
	struct evidence *evidence;
	struct random random;
	struct pending_stacks pending;
	struct path_contexts contexts;
	struct out spool;
	double *factors; /* on the weight of each stretch; NULL until the end */
	struct sample_writer early;
	u32_vec entries; /* the branch before a stretch, then those of it that pass the filter */
	double branches, ns, leader_events; /* that the stretches so far stand for */
	double logged;
	u64 time;
	struct last_seen {
		u32 tid, cpu;
		u64 time;
	} last_seen;
};

static struct sample_writer samples_for(struct stacks *stacks, bool knows_cycles)
{
	return (struct sample_writer){ .events = stacks->events,
				       .evidence = stacks->evidence,
				       .timer = sink_timer(stacks->sink),
				       .random = { random_u64(&stacks->random) },
				       .knows_cycles = knows_cycles,
				       .owed = 0.5 };
}

struct stacks *stacks_new(const struct soft_events *events, struct sink *sink,
			  struct evidence *evidence, struct error *err)
{
	struct stacks *stacks;
	struct out spool;

	if (spool_open(&spool, err) < 0)
		return NULL;
	stacks = xmalloc(sizeof(*stacks));
	*stacks = (struct stacks){
		.events = events,
		.sink = sink,
		.evidence = evidence,
		.random = { monotonic_ns() },
		.spool = spool,
	};
	stacks->early = samples_for(stacks, false);
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	spool_close(&stacks->spool);
	free(stacks->factors);
	pending_free(&stacks->pending);
	path_contexts_free(&stacks->contexts);
	sample_writer_free(&stacks->early);
	vec_free(&stacks->entries);
	free(stacks);
}

static void select_entries(struct stacks *stacks, const struct path *path, size_t first, size_t end)
{
	stacks->entries.nr = 0;
	vec_push(&stacks->entries, first - 1);
	vec_reserve(&stacks->entries, 2 + end - first);
	for (size_t i = first; i < end; i++) {
		stacks->entries.v[stacks->entries.nr] = i;
		stacks->entries.nr +=
			stacks->events->all_types ||
			soft_events_pass(stacks->events,
					 path_step_of(path, &path->branches.v[i])->edge);
	}
}

/* Over the branches from @first to @last. */
static u32 count_over(const struct path *path, size_t first, size_t last, enum soft_counter counter)
{
	u32 count = 0;

	for (const struct taken_branch *branch = path->branches.v + first;
	     branch <= path->branches.v + last; branch++)
		count += counter == SOFT_MISSES ?
				 branch->misses :
				 edge_count_of(path_step_of(path, branch)->edge, counter);
	return count;
}

/* The branches that an entry should stand for, to meet -F or -c. No more go out than came in. */
static double entry_weight(const struct stacks *stacks)
{
	const struct perf_event_attr *attr = &stacks->events->attrs[0];
	double ns = stacks->evidence->facts.exact ? stacks->evidence->user_ns : stacks->ns;
	double samples = attr->freq ? ns / NSEC_PER_SEC * attr->sample_freq :
				      stacks->leader_events / attr->sample_period;

	if (stacks->events->has_default_rate && !stacks->evidence->facts.exact)
		samples = MAX(samples, FEWEST_STACKS_PER_EDGE * (double)stacks->evidence->edges.nr);
	return stacks->branches / CLAMP(samples * STACK_DEPTH,
					attr->freq ? FEWEST_STACKS * STACK_DEPTH : 1e-9,
					stacks->logged);
}

/* From the branches @first to @end, of which each stands for @per_branch branches. */
static void cut_stacks(struct stacks *stacks, const struct stretch *stretch, size_t first,
		       size_t end, double per_branch)
{
	size_t nr, depth, places, wanted;
	double branches, weight;

	select_entries(stacks, stretch->path, first, end);
	nr = stacks->entries.nr - 1;
	if (!nr)
		return;
	depth = MIN(nr, STACK_DEPTH);
	places = nr - depth + 1;
	branches = per_branch * nr;
	stacks->branches += branches;
	stacks->logged += nr;
	if (!stacks->events->attrs[0].freq)
		stacks->leader_events += per_branch * count_over(stretch->path, first,
								 *vec_last(&stacks->entries),
								 stacks->events->counters[0]);

	weight = entry_weight(stacks);
	wanted = random_round(&stacks->random, MIN(branches / weight / depth, 1e9));
	if (wanted > MIN(places, MOST_STACKS_PER_STRETCH)) {
		wanted = MIN(places, MOST_STACKS_PER_STRETCH);
		weight = branches / wanted / depth;
	}
	/* One from each equal part, at a random place, so as not to fall in step with a loop. */
	for (size_t i = 0; i < wanted; i++) {
		size_t oldest = (i + random_unit(&stacks->random)) * places / wanted;
		const u32 *before = &stacks->entries.v[MIN(oldest, places - 1)];

		pending_add_stack(
			&stacks->pending, stretch->path, *before + 1, before[depth], weight,
			stacks->contexts.after.nr ? stacks->contexts.after.v[before[depth]] : 0);
	}
}

static void keep_pending(struct stacks *stacks)
{
	const struct pending_stacks *pending = &stacks->pending;

	stacks->time += pending->stacks.nr;
	pending_save(pending, &stacks->spool);
	vec_for_each(step, &pending->steps) {
		sink_note_address(stacks->sink, pending->origin.pid, step->from);
		sink_note_address(stacks->sink, pending->origin.pid, step->to);
	}
	for (size_t i = NR_CONTEXT_ROOTS; i < pending->calls.nr; i++)
		sink_note_address(stacks->sink, pending->origin.pid,
				  pending->calls.v[i].key.return_address);
	sample_writer_write(&stacks->early, pending, entry_weight(stacks) * STACKS_PER_EARLY_SAMPLE,
			    sink_writer(stacks->sink));
}

/* Asking takes as long as a short stretch does. */
static u32 cpu_of(struct stacks *stacks, u32 tid)
{
	u64 now = monotonic_ns();

	if (tid != stacks->last_seen.tid || now - stacks->last_seen.time > CPU_HOLDS_NS) {
		int cpu = task_last_cpu((pid_t)tid);

		stacks->last_seen =
			(struct last_seen){ tid, cpu < 0 ? stacks->last_seen.cpu : (u32)cpu, now };
	}
	return stacks->last_seen.cpu;
}

void stacks_add(struct stacks *stacks, const struct stretch *stretch)
{
	struct path *path = stretch->path;
	size_t warm_up = path->warm_up;
	double per_branch = stretch->branches / (path->branches.nr - warm_up);

	if (!isnormal(per_branch))
		return;
	stacks->evidence->facts.bursts++;
	stacks->ns += stretch->cpu_ns;
	stacks->time = MAX(stacks->time, stretch->time);
	path_contexts_follow(&stacks->contexts, path, stretch->callers);
	if (stretch->function)
		path_mark_outside(path, &stacks->contexts, stretch->function, stretch->map,
				  per_branch);
	pending_begin(&stacks->pending,
		      (struct pending_origin){
			      writer_totals(sink_writer(stacks->sink)).record_bytes, stacks->time,
			      stretch->pid, stretch->tid, stacks->evidence->facts.bursts - 1,
			      cpu_of(stacks, stretch->tid) },
		      path, &stacks->contexts);
	for (size_t first = warm_up, end; first < path->branches.nr; first = end + 1) {
		for (end = first;
		     end < path->branches.nr && path_step_of(path, &path->branches.v[end])->edge &&
		     !path->branches.v[end].is_outside;
		     end++)
			;
		cut_stacks(stacks, stretch, first, end, per_branch);
	}
	if (stacks->pending.stacks.nr)
		keep_pending(stacks);
}

struct last_pass {
	struct sample_writer samples;
	const struct sink *sink;
	const double *factors;
	struct pending_stacks *pending;
	FILE *spool;
	bool has_pending;
	double weight;
	u64 position;
};

static void write_pending_so_far(struct last_pass *pass, struct writer *to)
{
	while (pass->has_pending && pass->pending->origin.position <= pass->position) {
		vec_for_each(stack, &pass->pending->stacks)
			stack->weight *= pass->factors ?
						 (float)pass->factors[pass->pending->origin.burst] :
						 1;
		sample_writer_write(&pass->samples, pass->pending, pass->weight, to);
		pass->has_pending = pending_load(pass->pending, pass->spool);
	}
}

static int replace_early_samples(void *context, const struct perf_event_header *bytes,
				 struct writer *to, struct error *err)
{
	struct last_pass *pass = context;

	if (!sink_is_burst_sample(pass->sink, bytes))
		writer_add_raw(to, bytes);
	pass->position += bytes->size;
	write_pending_so_far(pass, to);
	return ferror(pass->spool) ? error_errno(err, "cannot read a temporary file") : 0;
}

void stacks_reweigh(struct stacks *stacks, double *factors, double scale, double cpu_ns)
{
	stacks->factors = factors;
	stacks->branches *= scale;
	stacks->leader_events *= scale;
	stacks->ns = cpu_ns;
}

/* A rehearsal of the last pass finds what makes the periods add up to the true counts. */
static void scale_to_truth(struct last_pass *pass, const struct evidence *evidence)
{
	struct sample_writer rehearsal = pass->samples;
	const struct soft_events *events = rehearsal.events;

	while (pending_load(pass->pending, pass->spool))
		sample_writer_write(&rehearsal, pass->pending, pass->weight, NULL);
	fseek(pass->spool, 0, SEEK_SET);
	for (size_t i = 0; i < events->nr; i++) {
		if (rehearsal.sums[i] > 0)
			pass->samples.scales[i] = evidence_total(evidence, events->counters[i]) /
						  rehearsal.sums[i];
	}
	sample_writer_free(&rehearsal);
}

int stacks_finish(struct stacks *stacks, struct error *err)
{
	struct last_pass pass = { .samples = samples_for(stacks, true),
				  .sink = stacks->sink,
				  .factors = stacks->factors,
				  .pending = &stacks->pending };
	int ret;

	if (!stacks->logged)
		return 0;
	pass.spool = spool_read_back(&stacks->spool, err);
	if (!pass.spool)
		return -1;
	pass.weight = entry_weight(stacks);
	if (stacks->evidence->facts.exact)
		scale_to_truth(&pass, stacks->evidence);
	pass.has_pending = pending_load(pass.pending, pass.spool);
	ret = writer_rewrite(sink_writer(stacks->sink), replace_early_samples, &pass, err);
	sample_writer_free(&pass.samples);
	fclose(pass.spool);
	return ret;
}
