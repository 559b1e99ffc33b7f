// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/stacks.h"

#include <math.h>

#include "util/base/clock.h"
#include "util/base/spool.h"
#include "util/data/writer.h"
#include "util/soft/balance.h"
#include "util/soft/sample-maker.h"

#define MOST_STACKS_PER_STRETCH 4096
#define FEWEST_STACKS 100.0 /* however short the run */
/* With fewer, a large program would lose rare edges that were logged. */
#define FEWEST_STACKS_PER_EDGE 0.5
/* Writing them all twice would cost the program as much as the bursts do. */
#define STACKS_PER_EARLY_SAMPLE 8

struct stacks {
	const struct soft_events *events;
	struct sink *sink;
	struct tally *tally;
	struct random random;
	struct draft draft;
	struct out drafts;
	struct balance balance;
	struct sample_maker early;
	u32_vec entries; /* the hop before a stretch, then those of it that pass the filter */
	double branches, ns, leader_events; /* that the stretches so far stand for */
	double logged;
	u64 time;
};

static struct sample_maker maker_for(struct stacks *stacks, bool knows_cycles)
{
	return (struct sample_maker){ .events = stacks->events,
				      .tally = stacks->tally,
				      .random = { random_u64(&stacks->random) },
				      .knows_cycles = knows_cycles,
				      .owed = 0.5 };
}

struct stacks *stacks_new(const struct soft_events *events, struct sink *sink, struct tally *tally,
			  struct error *err)
{
	struct balance balance;
	struct stacks *stacks;
	struct out drafts;

	if (spool_open(&drafts, err) < 0)
		return NULL;
	if (balance_open(&balance, err) < 0) {
		spool_close(&drafts);
		return NULL;
	}
	stacks = xmalloc(sizeof(*stacks));
	*stacks = (struct stacks){
		.events = events,
		.sink = sink,
		.tally = tally,
		.random = { monotonic_ns() },
		.drafts = drafts,
		.balance = balance,
	};
	stacks->early = maker_for(stacks, false);
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	spool_close(&stacks->drafts);
	balance_close(&stacks->balance);
	draft_free(&stacks->draft);
	sample_maker_free(&stacks->early);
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
		stacks->entries.nr += stacks->events->all_types ||
				      soft_events_pass(stacks->events,
						       hop_step(path, &path->hops.v[i])->edge);
	}
}

/* Over the hops from @first to @last. */
static u32 count_over(const struct path *path, size_t first, size_t last, enum counter counter)
{
	u32 count = 0;

	for (const struct hop *hop = path->hops.v + first; hop <= path->hops.v + last; hop++)
		count += counter == COUNTER_MISSES ?
				 hop->misses :
				 edge_count_of(hop_step(path, hop)->edge, counter);
	return count;
}

/* The branches that an entry should stand for, to meet -F or -c. No more go out than came in. */
static double entry_weight(const struct stacks *stacks)
{
	const struct perf_event_attr *attr = &stacks->events->attrs[0];
	double ns = stacks->tally->facts.exact ? stacks->tally->user_ns : stacks->ns;
	double samples = attr->freq ? ns / NSEC_PER_SEC * attr->sample_freq :
				      stacks->leader_events / attr->sample_period;

	if (stacks->events->has_default_rate && !stacks->tally->facts.exact)
		samples = MAX(samples, FEWEST_STACKS_PER_EDGE * (double)stacks->tally->edges.nr);
	return stacks->branches / CLAMP(samples * STACK_DEPTH,
					attr->freq ? FEWEST_STACKS * STACK_DEPTH : 1e-9,
					stacks->logged);
}

/* From the hops @first to @end, of which each stands for @per_hop branches. */
static void cut_stacks(struct stacks *stacks, const struct stretch *stretch, size_t first,
		       size_t end, double per_hop)
{
	size_t nr, depth, places, wanted;
	double branches, weight;

	select_entries(stacks, stretch->path, first, end);
	nr = stacks->entries.nr - 1;
	if (!nr)
		return;
	depth = MIN(nr, STACK_DEPTH);
	places = nr - depth + 1;
	branches = per_hop * nr;
	stacks->branches += branches;
	stacks->logged += nr;
	if (!stacks->events->attrs[0].freq)
		stacks->leader_events += per_hop * count_over(stretch->path, first,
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

		draft_add_stack(&stacks->draft, stretch->path, *before + 1, before[depth], weight);
	}
}

static void add_to_tally(struct tally *tally, const struct path *path, size_t warm_up,
			 double per_hop)
{
	for (size_t i = 0; i < warm_up; i++)
		hop_step(path, &path->hops.v[i])->visits--;
	vec_for_each(step, &path->steps) {
		struct edge *edge = step->edge;

		if (!edge || !step->visits)
			continue;
		edge->count += per_hop * step->visits;
		edge->bursts += edge->last_burst != (u32)tally->facts.bursts;
		edge->last_burst = tally->facts.bursts;
	}
}

static void keep_draft(struct stacks *stacks)
{
	const struct draft *draft = &stacks->draft;

	stacks->time += draft->stacks.nr;
	draft_save(draft, &stacks->drafts);
	vec_for_each(step, &draft->steps) {
		sink_note_address(stacks->sink, draft->origin.pid, step->from);
		sink_note_address(stacks->sink, draft->origin.pid, step->to);
	}
	sample_maker_write(&stacks->early, draft, entry_weight(stacks) * STACKS_PER_EARLY_SAMPLE,
			   sink_writer(stacks->sink));
}

void stacks_add(struct stacks *stacks, const struct stretch *stretch)
{
	struct path *path = stretch->path;
	size_t warm_up = path->warm_up;
	double per_hop = stretch->branches / (path->hops.nr - warm_up);

	if (!isnormal(per_hop))
		return;
	stacks->tally->facts.bursts++;
	stacks->ns += stretch->cpu_ns;
	stacks->time = MAX(stacks->time, monotonic_ns());
	draft_begin(&stacks->draft,
		    (struct draft_origin){ writer_totals(sink_writer(stacks->sink)).record_bytes,
					   stacks->time, stretch->pid, stretch->tid,
					   stacks->balance.nr },
		    path);
	if (!stacks->tally->facts.exact) {
		add_to_tally(stacks->tally, path, warm_up, per_hop);
		balance_add(&stacks->balance, path, per_hop, stretch->user_ns);
	}
	for (size_t first = warm_up, end; first < path->hops.nr; first = end + 1) {
		for (end = first; end < path->hops.nr && hop_step(path, &path->hops.v[end])->edge;
		     end++)
			;
		cut_stacks(stacks, stretch, first, end, per_hop);
	}
	if (stacks->draft.stacks.nr)
		keep_draft(stacks);
}

struct last_pass {
	struct sample_maker maker;
	const struct balance *balance;
	struct draft *draft;
	FILE *drafts;
	bool has_draft;
	double weight;
	u64 position;
};

static void write_drafts_so_far(struct last_pass *pass, struct writer *to)
{
	while (pass->has_draft && pass->draft->origin.position <= pass->position) {
		vec_for_each(stack, &pass->draft->stacks)
			stack->weight *= (float)balance_factor(pass->balance,
							       pass->draft->origin.burst);
		sample_maker_write(&pass->maker, pass->draft, pass->weight, to);
		pass->has_draft = draft_load(pass->draft, pass->drafts);
	}
}

static int replace_early_samples(void *context, const struct perf_event_header *bytes,
				 struct writer *to, struct error *err)
{
	struct last_pass *pass = context;

	if (bytes->type != PERF_RECORD_SAMPLE)
		writer_add_raw(to, bytes);
	pass->position += bytes->size;
	write_drafts_so_far(pass, to);
	return ferror(pass->drafts) ? error_errno(err, "cannot read a temporary file") : 0;
}

void stacks_balance(struct stacks *stacks, double cpu_ns)
{
	/* No stretch stands for the end of the run. */
	stacks->ns = MAX(stacks->ns, cpu_ns);
	balance_fit(&stacks->balance, stacks->tally);
	stacks->branches *= stacks->balance.scale;
	stacks->leader_events *= stacks->balance.scale;
}

int stacks_finish(struct stacks *stacks, struct error *err)
{
	struct last_pass pass = { .maker = maker_for(stacks, true),
				  .balance = &stacks->balance,
				  .draft = &stacks->draft };
	int ret;

	if (!stacks->logged)
		return 0;
	pass.drafts = spool_read_back(&stacks->drafts, err);
	if (!pass.drafts)
		return -1;
	pass.has_draft = draft_load(pass.draft, pass.drafts);
	pass.weight = entry_weight(stacks);
	ret = writer_rewrite(sink_writer(stacks->sink), replace_early_samples, &pass, err);
	sample_maker_free(&pass.maker);
	fclose(pass.drafts);
	return ret;
}
