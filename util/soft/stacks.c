// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/stacks.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/data/writer.h"

#define MOST_STACKS_PER_STRETCH 4096
#define FEWEST_STACKS 100.0 /* however short the run */
#define MOST_CYCLES UINT16_MAX

/* What the last pass needs to know of a sample in the file. */
struct stack_note {
	double weight; /* the branches that each of its entries stands for */
	u32 edges[STACK_DEPTH];
	float counts[SOFT_MAX_EVENTS]; /* of each event, over its entries */
};

struct stacks {
	const struct soft_events *events;
	struct sink *sink;
	struct tally *tally;
	struct random random;
	struct out notes;
	u32_vec entries; /* the hop before a stretch, then those of it that pass the filter */
	double branches, ns, leader_events; /* that the stretches so far stand for */
	double logged;
	u64 time;
	u64 totals[SOFT_MAX_EVENTS];

	/* For the last pass. */
	FILE *notes_read;
	float *cycles; /* of each edge, close together */
	struct stack_note note;
	double weight, owed;
	bool repeating;
};

struct stacks *stacks_new(const struct soft_events *events, struct sink *sink, struct tally *tally,
			  struct error *err)
{
	int fd = file_open_temporary(err);
	struct stacks *stacks;

	if (fd < 0)
		return NULL;
	stacks = xmalloc(sizeof(*stacks));
	*stacks = (struct stacks){
		.events = events,
		.sink = sink,
		.tally = tally,
		.random = { monotonic_ns() },
		.notes = out_to_fd(fd),
	};
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	close(stacks->notes.fd);
	out_free(&stacks->notes);
	vec_free(&stacks->entries);
	free(stacks);
}

/* Cycles are not known yet; instructions stand in until the last pass. */
static u32 count_of(const struct edge *edge, const struct hop *hop, enum counter counter)
{
	switch (counter) {
	case COUNTER_BRANCHES:
		return edge->nr_not_taken + 1;
	case COUNTER_MISSES:
		return hop->misses;
	case COUNTER_LOADS:
		return edge->loads;
	case COUNTER_STORES:
		return edge->stores;
	default:
		return edge->instructions;
	}
}

static void select_entries(struct stacks *stacks, const struct path *path, size_t first, size_t end)
{
	stacks->entries.nr = 0;
	vec_push(&stacks->entries, first - 1);
	vec_reserve(&stacks->entries, 2 + end - first);
	for (size_t i = first; i < end; i++) {
		const struct edge *edge = hop_step(path, &path->hops.v[i])->edge;

		stacks->entries.v[stacks->entries.nr] = i;
		stacks->entries.nr += stacks->events->types >> edge->type & 1;
	}
}

/* Over the hops from @first to @last. */
static u32 count_over(const struct path *path, size_t first, size_t last, enum counter counter)
{
	u32 count = 0;

	for (const struct hop *hop = path->hops.v + first; hop <= path->hops.v + last; hop++)
		count += count_of(hop_step(path, hop)->edge, hop, counter);
	return count;
}

/* The branches that an entry should stand for, to meet -F or -c. No more go out than came in. */
static double entry_weight(const struct stacks *stacks)
{
	const struct perf_event_attr *attr = &stacks->events->attrs[0];
	double ns = stacks->tally->facts.exact ? stacks->tally->user_ns : stacks->ns;
	double samples = attr->freq ? ns / NSEC_PER_SEC * attr->sample_freq :
				      stacks->leader_events / attr->sample_period;

	return stacks->branches / CLAMP(samples * STACK_DEPTH,
					attr->freq ? FEWEST_STACKS * STACK_DEPTH : 1e-9,
					stacks->logged);
}

static u64 dither(struct stacks *stacks, double value)
{
	return (s64)(value + random_unit(&stacks->random));
}

/* Gives the leader's period. It must move, or readers take the sample for idle. */
static u64 advance_totals(struct stacks *stacks, const struct stack_note *note, double weight)
{
	u64 period = MAX(dither(stacks, note->counts[0] * weight), 1);

	stacks->totals[0] += period;
	for (size_t i = 1; i < stacks->events->nr; i++)
		stacks->totals[i] += dither(stacks, note->counts[i] * weight);
	return period;
}

static void write_stack(struct stacks *stacks, const struct stretch *stretch, const u32 *newest,
			size_t depth, double weight)
{
	const struct path *path = stretch->path;
	const struct soft_events *events = stacks->events;
	struct branch_entry branches[STACK_DEPTH];
	struct read_value reads[SOFT_MAX_EVENTS];
	struct stack_note note = { .weight = weight };
	u64 counters[STACK_DEPTH] = { 0 };
	struct sample sample = {
		.cpumode = PERF_RECORD_MISC_USER,
		.pid = stretch->pid,
		.tid = stretch->tid,
		.time = ++stacks->time,
		.ip = hop_step(path, &path->hops.v[*newest])->to,
		.nr_branches = depth,
		.branches = branches,
		.counters = events->counter_width ? counters : NULL,
		.nr_reads = events->nr,
		.reads = reads,
	};

	for (size_t i = 0; i < depth; i++) {
		const u32 *entry = newest - i;
		const struct hop *hop = &path->hops.v[*entry];
		const struct step *step = hop_step(path, hop);

		branches[i] = (struct branch_entry){ .from = step->from, .to = step->to };
		branches[i].mispred = events->has_flags && hop->mispredicted;
		branches[i].predicted = events->has_flags && !hop->mispredicted;
		branches[i].type = events->saves_type ? step->edge->type : 0;
		branches[i].priv = events->attrs[0].branch_sample_type &
						   PERF_SAMPLE_BRANCH_PRIV_SAVE ?
					   PERF_BR_PRIV_USER :
					   0;
		note.edges[i] = step->edge_number;
		for (size_t event = 0; event < events->nr; event++) {
			/* An entry has the counts of the hops before it that did not pass. */
			u32 count = count_over(path, entry[-1] + 1, *entry,
					       events->counters[event]);

			counters[i] |= MIN(count, BIT(events->counter_width) - 1)
				       << event * events->counter_width;
			note.counts[event] += (float)count;
		}
	}
	sample.period = advance_totals(stacks, &note, weight);
	for (size_t i = 0; i < events->nr; i++)
		reads[i] = (struct read_value){ .value = stacks->totals[i], .id = events->ids[i] };
	sink_sample(stacks->sink, &sample);
	out_bytes(&stacks->notes, &note, sizeof(note));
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
	wanted = dither(stacks, MIN(branches / weight / depth, 1e9));
	if (wanted > MIN(places, MOST_STACKS_PER_STRETCH)) {
		wanted = MIN(places, MOST_STACKS_PER_STRETCH);
		weight = branches / wanted / depth;
	}
	/* One from each equal part, at a random place, so as not to fall in step with a loop. */
	for (size_t i = 0; i < wanted; i++) {
		size_t oldest = (i + random_unit(&stacks->random)) * places / wanted;

		write_stack(stacks, stretch, &stacks->entries.v[MIN(oldest, places - 1) + depth],
			    depth, weight);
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
	if (!stacks->tally->facts.exact)
		add_to_tally(stacks->tally, path, warm_up, per_hop);
	for (size_t first = warm_up, end; first < path->hops.nr; first = end + 1) {
		for (end = first; end < path->hops.nr && hop_step(path, &path->hops.v[end])->edge;
		     end++)
			;
		cut_stacks(stacks, stretch, first, end, per_hop);
	}
}

static void write_cycles(struct stacks *stacks, const struct sample *sample)
{
	const struct soft_events *events = stacks->events;
	struct branch_entry *branches = (struct branch_entry *)sample->branches;
	u64 *counters = (u64 *)sample->counters, most = BIT(events->counter_width) - 1;
	float sum = 0;

	for (u32 i = 0; i < sample->nr_branches && events->all_types; i++) {
		float estimate = stacks->cycles[stacks->note.edges[i]];
		u64 cycles = dither(stacks, estimate);

		sum += estimate;
		if (events->has_cycles)
			branches[i].cycles = cycles;
		for (size_t event = 0; counters && event < events->nr; event++) {
			u32 shift = event * events->counter_width;

			if (events->counters[event] == COUNTER_CYCLES)
				counters[i] = (counters[i] & ~(most << shift)) | MIN(cycles, most)
											 << shift;
		}
	}
	for (size_t event = 0; event < events->nr && events->all_types; event++) {
		if (events->counters[event] == COUNTER_CYCLES)
			stacks->note.counts[event] = sum;
	}
}

/* The period and the group's values lie just before the branch stack's length. */
static void write_period(struct stacks *stacks, const struct sample *sample)
{
	size_t nr_reads = stacks->events->reads ? stacks->events->nr : 0;
	u64 *values = (u64 *)sample->branches - 1 - 2 * nr_reads;

	values[nr_reads ? -2 : -1] = advance_totals(stacks, &stacks->note, stacks->weight);
	for (size_t i = 0; i < nr_reads; i++)
		values[2 * i] = stacks->totals[i];
}

static enum writer_verdict revise(void *context, const struct record *record,
				  struct perf_event_header *bytes)
{
	struct stacks *stacks = context;

	if (record->type != PERF_RECORD_SAMPLE)
		return WRITER_KEEP;
	if (!stacks->repeating) {
		if (fread(&stacks->note, sizeof(stacks->note), 1, stacks->notes_read) != 1)
			return WRITER_KEEP;
		stacks->owed += stacks->note.weight / stacks->weight;
	}
	if (stacks->owed < 1)
		return WRITER_DROP;
	write_cycles(stacks, &record->sample);
	write_period(stacks, &record->sample);
	stacks->repeating = --stacks->owed >= 1;
	return stacks->repeating ? WRITER_KEEP_AND_REPEAT : WRITER_KEEP;
}

int stacks_finish(struct stacks *stacks, struct error *err)
{
	int ret;

	if (out_flush(&stacks->notes) < 0)
		return error_errno(err, "cannot write a temporary file (set TMPDIR)");
	if (!stacks->logged)
		return 0;
	stacks->notes_read = fdopen(dup(stacks->notes.fd), "r");
	if (!stacks->notes_read)
		return error_errno(err, "cannot read a temporary file");
	rewind(stacks->notes_read);
	stacks->weight = entry_weight(stacks);
	stacks->cycles = xcalloc(stacks->tally->edges.nr, sizeof(*stacks->cycles));
	for (size_t i = 0; i < stacks->tally->edges.nr; i++)
		stacks->cycles[i] = CLAMP(stacks->tally->edges.v[i].cycles, 0, MOST_CYCLES - 1);
	stacks->owed = 0.5;
	memset(stacks->totals, 0, sizeof(stacks->totals));
	ret = writer_rewrite(sink_writer(stacks->sink), revise, stacks, err);
	free(stacks->cycles);
	fclose(stacks->notes_read);
	return ret;
}
