// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <math.h>
#include <pthread.h>

#include "util/base/parallel.h"
#include "util/profile/caller-filter.h"
#include "util/profile/recordings.h"
#include "util/profile/runs.h"
#include "util/profile/stack-reader.h"
#include "util/profile/whole-run.h"

/*
 * The workers take turns at the session: each reads a batch of stacks, and counts it while the next
 * one reads. They all stop when addresses are to be resolved, or progress is to be shown.
 */
#define BATCH_SAMPLES 1024
#define BATCH_ENTRIES (BATCH_SAMPLES * 32UL)
#define PROGRESS_SAMPLES 16384

/*
 * Raw counts are kept per process, so with many processes they must be folded now and then. When
 * depends on the recording alone, not on the tables, which differ with the number of workers. Each
 * context is taken to add a table entry for each of its first entries.
 */
#define FRESH_ENTRIES (1 << 14)
#define FOLD_AT_FRESH_ENTRIES (1 << 18)
#define FOLD_AT_ENTRIES (1U << 30) /* or the steps that are set aside would add up */

struct worker {
	struct sample_batch batch;
	VEC(struct branch_entry)
	kept; /* with config.caller, the batch's entries; they never move */
	bool busy;
	u64 mark; /* the reader's, before its batch */
	struct raw_counts counts;
} __attribute__((aligned(64)));

struct reading {
	struct worker workers[PARALLEL_MAX_WORKERS];
	pthread_mutex_t loading;
	pthread_mutex_t turn; /* for all below, and for the workers' marks */
	struct resolver resolver;
	struct stack_reader stack_reader;
	struct caller_filter callers;
	struct worker *reader;
	bool weighs_stacks;
	/* Most samples have the context of the last one. */
	struct {
		u32 thread, steps, branches, hits[4];
	} last;
	u64 entries, fresh_entries; /* since the last fold */
	u64 samples, offset;
	u64 pause_at; /* so many samples */
	int status; /* session_next()'s latest */
	struct error *err;
};

static ALWAYS_INLINE u32 enter_context(struct reading *reading, u32 *last,
				       const struct sample_context_key *key, u64 entries)
{
	struct sample_context *context = hash_get_again_raw(&reading->resolver.contexts.raw, last,
							    key, sizeof(*key), sizeof(*context));

	if (context->entries < FRESH_ENTRIES)
		reading->fresh_entries += entries;
	context->entries += entries;
	return *last;
}

static struct sample_context_key tally_context(const struct session_item *item, unsigned int fields)
{
	return (struct sample_context_key){
		.space = item->space,
		.comm = fields & TALLY_COMM ? item->thread->comm : NULL,
		.thread = fields & TALLY_THREAD ? item->thread : NULL,
		.cpu = fields & TALLY_CPU ? item->sample->cpu : 0,
	};
}

static void count_hit(struct reading *reading, const struct session_item *item,
		      const struct event_period *member)
{
	const struct profile_config *config = &reading->resolver.profile->config;
	struct event_tables *tables = resolver_tables(&reading->resolver, member->event);
	struct profile_event *event = &tables->head;
	bool for_costs = hits_are_costs(tables, config);
	u32 *last = &reading->last.hits[member->event->index % ARRAY_SIZE(reading->last.hits)];
	struct sample_context_key key;

	event->samples++;
	event->period += member->period;
	if (!config->hits && !config->sample_tallies && !for_costs)
		return;
	key = tally_context(item, config->sample_tallies || for_costs ? config->tally_fields : 0);
	key.event = member->event;
	key.cpumode = item->sample->cpumode;
	vec_push(&reading->reader->batch.hits,
		 { item->sample->ip, member->period, enter_context(reading, last, &key, 1) });
}

/* The software engine's branch stacks come by branches, and so say nothing of where time goes. */
static bool needs_call_stack(const struct profile_config *config, const struct event *event)
{
	if (!config->stack_tallies && !config->timeline)
		return false;
	if (config->branch_history)
		return event->has_branches;
	return event->origin == ORIGIN_HARDWARE ||
	       (!event->has_branches && event->attr.sample_type & PERF_SAMPLE_CALLCHAIN);
}

static void count_call_stack(struct reading *reading, const struct session_item *item)
{
	struct profile *profile = reading->resolver.profile;
	const struct sample *sample = item->sample;
	struct sample_context_key owner = tally_context(item, profile->config.tally_fields);
	u32 stack = stack_reader_read(&reading->stack_reader, &reading->resolver, item);

	for (u32 i = 0; i < sample->nr_periods; i++) {
		const struct event_period *member = &sample->periods[i];
		struct event_tables *tables = resolver_tables(&reading->resolver, member->event);
		const struct stack_tally tally = { { owner.comm, item->thread, owner.cpu, stack },
						   .samples = 1,
						   .period = member->period };

		if (profile->config.stack_tallies)
			event_tables_add_stack(tables, &tally);
		if (profile->config.timeline)
			vec_push(&tables->head.timeline,
				 { sample->time, member->period, item->thread, item->thread->comm,
				   stack });
	}
}

static u32 branch_context(struct reading *reading, const struct session_item *item)
{
	const struct sample *sample = item->sample;
	struct sample_context_key key =
		tally_context(item, reading->resolver.profile->config.tally_fields);

	key.event = sample->event->leader;
	for (u32 i = 0; i < sample->nr_periods; i++) {
		const struct event *event = sample->periods[i].event;
		u64 member = event->leader == key.event ? member_bit(event) : 0;

		key.members |= member;
		if (member)
			resolver_tables(&reading->resolver, event)->head.tallied_branches +=
				sample->nr_branches;
	}
	return enter_context(reading, &reading->last.branches, &key, sample->nr_branches);
}

/* How many passes of the whole run each entry stands for. */
static double entry_weight(const struct event_tables *tables, const struct sample *sample)
{
	u64 period = 0, seen = 0;

	for (u32 i = 0; i < sample->nr_periods; i++) {
		if (sample->periods[i].event == sample->event)
			period = sample->periods[i].period;
	}
	for (u32 i = 0; i < sample->nr_branches && sample->counters && tables->own_counter >= 0;
	     i++)
		seen += event_counter(sample->event, sample->counters[i], tables->own_counter);
	return (double)period / (double)MAX(seen, sample->nr_branches);
}

/* With a frequency, slow code gets as many stacks as fast code, and each stands for less. */
static u32 step_context(struct reading *reading, const struct session_item *item)
{
	const struct profile_config *config = &reading->resolver.profile->config;
	const struct sample *sample = item->sample;
	struct event_tables *tables = resolver_tables(&reading->resolver, sample->event);
	struct sample_context_key key = tally_context(item,
						      config->costs ? config->tally_fields : 0);
	double weight = 1;
	u32 context;

	key.event = sample->event;
	if (reading->weighs_stacks && tables->samples_branches) {
		weight = entry_weight(tables, sample);
		key.octave = ilogb(weight + 1);
		tables->head.has_executions = true;
	}
	context = enter_context(reading, &reading->last.steps, &key, sample->nr_branches);
	reading->resolver.contexts.v[context].branches += weight * sample->nr_branches;
	return context;
}

static void queue_stack(struct reading *reading, const struct session_item *item)
{
	const struct profile_config *config = &reading->resolver.profile->config;
	const struct sample *sample = item->sample;
	const struct event *event = sample->event;
	struct profile_event *tables = &resolver_tables(&reading->resolver, event)->head;
	struct queued_stack stack = {
		.entries = sample->branches,
		.counters = sample->counters,
		.nr_entries = sample->nr_branches,
		.nr_counters = sample->counters ? MIN(event->nr_counters, PROFILE_MAX_COUNTERS) : 0,
		.counter_width = event->counter_width,
		.has_ranges = event->has_ranges,
	};

	tables->stacks++;
	tables->entries += sample->nr_branches;
	reading->entries += sample->nr_branches;
	if (config->ranges || config->details)
		stack.step_context = step_context(reading, item);
	if (config->branch_tallies)
		stack.branch_context = branch_context(reading, item);
	vec_push(&reading->reader->batch.stacks, stack);
	if (config->visit_stack)
		resolver_visit(&reading->resolver, item);
}

static void count_other(struct reading *reading, const struct sample *sample)
{
	for (u32 i = 0; i < sample->nr_periods; i++) {
		const struct event_period *member = &sample->periods[i];
		struct profile_event *event =
			&resolver_tables(&reading->resolver, member->event)->head;

		event->others.samples++;
		event->others.period += member->period;
		if (sample->event->has_branches)
			event->others.entries += sample->nr_branches;
	}
}

static void take_sample(struct reading *reading, const struct session_item *item)
{
	struct profile *profile = reading->resolver.profile;
	const struct sample *sample = item->sample;
	struct profile_thread *thread = hash_get_again(&profile->threads, &reading->last.thread,
						       item->thread);

	reading->samples++;
	reading->offset = item->record->offset;
	if (sample->event->is_timer)
		thread->timer_ns += sample->period;
	else
		thread->samples++;
	if (needs_call_stack(&profile->config, sample->event))
		count_call_stack(reading, item);
	if (profile->config.runs)
		runs_add_sample(&reading->resolver, item);
	for (u32 i = 0; i < sample->nr_periods; i++)
		count_hit(reading, item, &sample->periods[i]);
	if (sample->nr_branches && sample->event->has_branches)
		queue_stack(reading, item);
}

static void take_by_caller(struct reading *reading, struct session_item item)
{
	struct worker *worker = reading->reader;
	struct branch_entry *kept = worker->kept.v + worker->kept.nr;
	bool is_inside = caller_filter_wants(&reading->callers, &item);
	struct sample sample = *item.sample;

	reading->resolver.session->nr_filtered_out++;
	if (!sample.event->has_branches || !sample.nr_branches ||
	    !caller_filter_entries(&reading->callers, &item, kept)) {
		if (is_inside && !sample.event->has_branches)
			take_sample(reading, &item);
		else
			count_other(reading, &sample);
		return;
	}
	sample.branches = kept;
	item.sample = &sample;
	worker->kept.nr += sample.nr_branches;
	if (is_inside) {
		take_sample(reading, &item);
		return;
	}
	queue_stack(reading, &item);
	sample.nr_branches = 0;
	count_other(reading, &sample);
}

/* Gives the map of the last sample, or NULL. */
static const struct map *read_batch(struct reading *reading, struct worker *worker)
{
	u64 enough_entries = reading->entries + BATCH_ENTRIES, ip = 0;
	const struct space *space = NULL;

	reading->reader = worker;
	worker->batch.stacks.nr = worker->batch.hits.nr = 0;
	worker->kept.nr = 0;
	if (reading->callers.name)
		vec_reserve(&worker->kept,
			    BATCH_ENTRIES + RECORD_MAX_SIZE / sizeof(struct branch_entry));
	for (size_t nr = 0; nr < BATCH_SAMPLES && reading->entries < enough_entries; nr++) {
		struct session_item item;

		reading->status = session_next(reading->resolver.session, &item, reading->err);
		if (reading->status <= 0)
			break;
		if (item.sample && item.filtered_out) {
			count_other(reading, item.sample);
		} else if (item.sample && reading->callers.name) {
			take_by_caller(reading, item);
		} else if (item.sample) {
			take_sample(reading, &item);
			space = item.space;
			ip = item.sample->ip;
		}
	}
	return space ? space_find(space, ip) : NULL;
}

/* Lets the reader drop what no worker holds any more. */
static void release_counted(struct reading *reading)
{
	struct reader *reader = reading->resolver.session->reader;
	u64 mark = reader_mark(reader);

	for (size_t i = 0; i < ARRAY_SIZE(reading->workers); i++) {
		if (reading->workers[i].busy)
			mark = MIN(mark, reading->workers[i].mark);
	}
	reader_release(reader, mark);
}

static bool needs_fold(const struct reading *reading)
{
	return reading->fresh_entries >= FOLD_AT_FRESH_ENTRIES ||
	       reading->entries >= FOLD_AT_ENTRIES;
}

/* False if there is nothing to count for now. */
static bool take_turn(struct reading *reading, struct worker *worker, const struct map **seen)
{
	bool go_on;

	pthread_mutex_lock(&reading->turn);
	go_on = reading->status > 0 && reading->samples < reading->pause_at && !needs_fold(reading);
	worker->busy = go_on;
	worker->mark = reader_mark(reading->resolver.session->reader);
	release_counted(reading);
	if (go_on)
		*seen = read_batch(reading, worker);
	pthread_mutex_unlock(&reading->turn);
	return go_on;
}

/* Loading takes one core, so it is best done while the others count. */
static void load_ahead(struct reading *reading, struct binary *binary)
{
	if (pthread_mutex_trylock(&reading->loading))
		return;
	binary_symbol_at(binary, 0);
	pthread_mutex_unlock(&reading->loading);
}

static void work(void *context, size_t item, unsigned int index)
{
	struct reading *reading = context;
	struct worker *worker = &reading->workers[index];
	bool is_first_recording = !reading->resolver.profile->recordings->nr;
	const struct map *seen;

	while (take_turn(reading, worker, &seen)) {
		raw_counts_add_batch(&worker->counts, &reading->resolver.profile->config,
				     &worker->batch);
		if (seen && seen->kind == MAP_KIND_FILE && is_first_recording)
			load_ahead(reading, seen->binary);
	}
}

static void fold(struct reading *reading)
{
	struct raw_counts *counts = &reading->workers[0].counts;

	for (size_t i = 1; i < ARRAY_SIZE(reading->workers); i++)
		raw_counts_merge(counts, &reading->workers[i].counts);
	resolver_fold(&reading->resolver, counts);
	hash_clear(&reading->resolver.contexts);
	reading->entries = reading->fresh_entries = 0;
}

static bool report_progress(const struct reading *reading)
{
	const struct profile_config *config = &reading->resolver.profile->config;
	const struct header *header = reading->resolver.session->header;
	double done = -1;

	if (!header->is_pipe && header->data_size)
		done = MIN((double)reading->offset /
				   (double)(header->data_offset + header->data_size),
			   1);
	return !config->progress ||
	       config->progress(config->progress_context, done, reading->samples);
}

/* As "cpu_core/cycles/P" and "cpu_atom/cycles/P" do. */
static bool differ_only_in_pmu(const char *a, const char *b)
{
	const char *a_rest = strchr(a, '/'), *b_rest = strchr(b, '/');

	return a_rest && b_rest && !strcmp(a_rest, b_rest);
}

/* The event of an earlier recording that @event adds to, or NULL. */
static struct event_tables *find_match(const struct profile *profile,
				       const struct profile_event *event)
{
	vec_for_each(other, &profile->events) {
		if (profile->config.merge_events ||
		    (profile->config.merge_pmus &&
		     differ_only_in_pmu((*other)->event->name, event->event->name)) ||
		    ((*other)->header != event->header &&
		     !strcmp((*other)->event->name, event->event->name)))
			return container_of(*other, struct event_tables, head);
	}
	return NULL;
}

static void add_to_profile(struct profile *profile, struct event_tables *tables)
{
	struct event_tables *match = find_match(profile, &tables->head);

	event_tables_describe(tables, &profile->notes);
	event_tables_total(tables);
	if (match)
		event_tables_merge(match, tables, &profile->notes);
	else
		vec_push(&profile->events, &tables->head);
}

static void add_timer(struct profile *profile, struct event_tables *timer)
{
	if (profile->timer)
		event_tables_merge(container_of(profile->timer, struct event_tables, head), timer,
				   &profile->notes);
	else
		profile->timer = &timer->head;
}

static void end_recording(struct resolver *resolver)
{
	const struct facts *facts = resolver->session->header->facts;
	struct profile *profile = resolver->profile;
	const struct map **fact_maps = NULL;
	struct arena arena = { 0 };

	if (facts) {
		fact_maps = recordings_fact_maps(resolver->session, &arena);
		use_exact_counts(resolver, fact_maps);
	}
	estimate_whole_run(resolver, fact_maps);
	if (profile->config.runs)
		runs_end_recording(resolver, fact_maps);
	recordings_end_one(profile->recordings, facts, fact_maps);
	arena_free(&arena);

	vec_for_each(tables, &resolver->tables) {
		if (*tables)
			add_to_profile(profile, *tables);
		*tables = NULL;
	}
	if (resolver->timer)
		add_timer(profile, resolver->timer);
	profile->lost_samples += resolver->session->lost_samples;
}

static void resolve_all(void *context)
{
	struct reading *reading = context;

	fold(reading);
	end_recording(&reading->resolver);
}

static void drop_pages(void *context)
{
	const struct reading *reading = context;

	reader_drop_pages(reading->resolver.session->reader);
}

int profile_read(struct profile *profile, struct session *session, struct error *err)
{
	struct reading reading = {
		.loading = PTHREAD_MUTEX_INITIALIZER,
		.turn = PTHREAD_MUTEX_INITIALIZER,
		.resolver = { .profile = profile,
			      .session = session,
			      .recordings = profile->recordings },
		/* The facts tell better, but only of the whole run. */
		.weighs_stacks =
			profile->config.caller ||
			(profile->config.executions &&
			 (!session->header->facts || filter_selects_samples(session->filter))),
		.callers = { .session = session, .name = profile->config.caller },
		.status = 1,
		.err = err,
	};

	session->hidden_samples = true;
	while (reading.status > 0) {
		reading.pause_at = profile->config.progress ? reading.samples + PROGRESS_SAMPLES :
							      UINT64_MAX;
		parallel_for(parallel_workers(), work, &reading);
		if (needs_fold(&reading))
			fold(&reading);
		if (reading.status > 0 && !report_progress(&reading)) {
			errno = ECANCELED;
			reading.status = error_errno(err, "%s", reader_name(session->reader));
		}
	}
	alloc_reuse_large_blocks();
	parallel_pair(resolve_all, drop_pages, &reading);
	resolver_free(&reading.resolver);
	profile->call_stacks.has_callers |= reading.callers.saw_chain;
	profile->saw_caller |= reading.callers.saw_caller;
	caller_filter_free(&reading.callers);
	stack_reader_free(&reading.stack_reader);
	for (size_t i = 0; i < ARRAY_SIZE(reading.workers); i++) {
		vec_free(&reading.workers[i].batch.stacks);
		vec_free(&reading.workers[i].batch.hits);
		vec_free(&reading.workers[i].kept);
	}
	return reading.status;
}
