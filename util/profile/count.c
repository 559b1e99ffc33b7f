// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/count.h"

/*
 * The tables outgrow the first-level cache, and a lookup waits for it twice. So keys are looked up
 * in groups, a stage at a time, which lets their waits overlap.
 */
#define GROUP 32

/*
 * With two counters, a step fills one cache line. It counts to MAX_PASSES, so that two or three sums
 * share a word and take one addition.
 */
#define MAX_PASSES 0xffff
#define TYPE_BITS 4

struct raw_step {
	struct raw_step_key {
		u64 start, from, to;
		u32 kind; /* the context, and then the type of branch */
	} __attribute__((packed, aligned(4))) key;
	u16 least_inverted, max_cycles; /* the first is 65536 less the least cycles */
	u64 passes; /* from the lowest bit: 16 of count, 16 of timed passes, 32 of cycles */
	u64 squares; /* 16 of mispredicts, 48 of squares */
	u64 counters[]; /* 16 of saturated passes, 48 of sum */
};

static size_t raw_step_size(size_t nr_counters)
{
	return sizeof(struct raw_step) + nr_counters * sizeof(u64);
}

static u32 passes_of(const struct raw_step *step)
{
	return step->passes & MAX_PASSES;
}

/* A hash table with its sizes, which inlining turns into constants. */
struct sized_hash {
	struct hash *hash;
	size_t key_size, entry_size;
};

#define SIZED(h) ((struct sized_hash){ &(h)->raw, HASH_SIZES(h) })

static ALWAYS_INLINE u32 home_slot(struct sized_hash table, const void *key)
{
	return hash_bytes(key, table.key_size) & (table.hash->nr_slots - 1);
}

/* For each key, the index of the entry in its home slot. */
static ALWAYS_INLINE void guess_entries(struct sized_hash table, const void *keys, u32 nr,
					u32 *guesses)
{
	struct hash hash;

	/* The first entry stands in for the guess of an empty slot. */
	if (unlikely(!table.hash->nr && nr)) {
		table.hash->hot = true;
		hash_get_raw(table.hash, keys, table.key_size, table.entry_size);
	}
	hash = *table.hash;
	table.hash = &hash;
	for (u32 i = 0; i < nr; i++) {
		guesses[i] = home_slot(table, (const char *)keys + i * table.key_size);
		__builtin_prefetch(&hash.slots[guesses[i]]);
	}
	for (u32 i = 0; i < nr; i++) {
		u32 slot = hash.slots[guesses[i]];

		guesses[i] = slot - !!slot;
		__builtin_prefetch((char *)hash.entries + guesses[i] * table.entry_size);
	}
}

static ALWAYS_INLINE void *get_entry(struct sized_hash table, const void *key, u32 guess)
{
	void *entry = (char *)table.hash->entries + guess * table.entry_size;

	if (likely(!memcmp(entry, key, table.key_size)))
		return entry;
	return hash_get_raw(table.hash, key, table.key_size, table.entry_size);
}

static ALWAYS_INLINE void add_entry(struct raw_step *step, struct branch_entry entry)
{
	u64 cycles = entry.cycles;
	u16 inverse = -cycles; /* unknown is 0, and so is never the least */

	step->least_inverted = MAX(step->least_inverted, inverse);
	step->max_cycles = MAX(step->max_cycles, (u16)cycles);
	step->passes += cycles << 32 | (u64)(cycles != 0) << 16 | 1;
	step->squares += cycles * cycles << 16 | entry.mispred;
}

static ALWAYS_INLINE void add_counters(struct raw_step *step, u64 packed, u32 nr, u32 width)
{
	u64 max = width < 64 ? BIT(width) - 1 : UINT64_MAX;

#pragma GCC unroll 2
	for (u32 i = 0; i < nr; i++, packed >>= width % 64)
		step->counters[i] += ((packed & max) << 16) + ((packed & max) == max);
}

static void set_aside(struct raw_steps *steps, struct raw_step *step, size_t size)
{
	out_bytes(&steps->full, step, size);
	memset((char *)step + sizeof(step->key), 0, size - sizeof(step->key));
}

/* False unless all the branches really ran and were taken. */
static ALWAYS_INLINE bool make_plain_keys(struct raw_step_key *keys, const struct queued_stack *s,
					  u32 first, u32 limit)
{
	const u64 unusual = (struct branch_entry){ .spec = 3, .not_taken = 1 }.flags;
	const struct branch_entry *entry = &s->entries[limit - 1];
	u64 start = 0, flags = 0;

	if (limit < s->nr_entries) {
		start = entry[1].to;
		flags = entry[1].flags;
	}
	for (u32 i = limit - first; i--; entry--) {
		keys[i].start = start;
		keys[i].from = entry->from;
		keys[i].to = start = entry->to;
		keys[i].kind = s->step_context << TYPE_BITS | entry->type;
		flags |= entry->flags;
	}
	return !(flags & unusual);
}

/* An entry from a wrong path gets no source, and is dropped with the empty ones in the end. */
static void make_keys(struct raw_step_key *keys, const struct queued_stack *s, u32 first, u32 limit)
{
	for (u32 i = first; i < limit; i++) {
		const struct branch_entry *entry = &s->entries[i];
		const struct branch_entry *before = entry_before(s->entries, s->nr_entries, i);

		keys[i - first] = (struct raw_step_key){
			.start = before && s->has_ranges ? before->to : 0,
			.from = entry_ends_range(entry) ? entry->from : 0,
			.to = entry->not_taken ? 0 : entry->to,
			.kind = s->step_context << TYPE_BITS | entry->type,
		};
	}
}

static ALWAYS_INLINE void count_steps_with(struct raw_counts *counts,
					   const struct queued_stack *stack, u32 first, u32 limit,
					   u32 nr_counters)
{
	const struct queued_stack s = *stack;
	struct raw_steps *steps = &counts->steps[nr_counters];
	const struct sized_hash table = { &steps->table, sizeof(struct raw_step_key),
					  raw_step_size(nr_counters) };
	struct raw_step_key keys[GROUP];
	u32 guesses[GROUP];

	if (!s.has_ranges || !make_plain_keys(keys, &s, first, limit))
		make_keys(keys, stack, first, limit);
	guess_entries(table, keys, limit - first, guesses);
	for (size_t i = 0; i < limit - first; i++) {
		struct raw_step *step = get_entry(table, &keys[i], guesses[i]);

		add_entry(step, s.entries[first + i]);
		if (nr_counters)
			add_counters(step, s.counters[first + i], nr_counters, s.counter_width);
		if (unlikely(passes_of(step) == MAX_PASSES))
			set_aside(steps, step, table.entry_size);
	}
}

/* The usual numbers of counters get loops of their own. */
static void count_steps(struct raw_counts *counts, const struct queued_stack *stack, u32 first,
			u32 limit)
{
	if (stack->nr_counters == 0)
		count_steps_with(counts, stack, first, limit, 0);
	else if (stack->nr_counters == 2)
		count_steps_with(counts, stack, first, limit, 2);
	else
		count_steps_with(counts, stack, first, limit, stack->nr_counters);
}

static void count_details(struct raw_counts *counts, const struct queued_stack *stack, u32 first,
			  u32 limit)
{
	const struct sized_hash table = SIZED(&counts->details);
	struct raw_detail_key keys[GROUP];
	u32 guesses[GROUP], nr = 0;

	for (u32 i = first; i < limit; i++) {
		const struct branch_entry *entry = &stack->entries[i];
		const struct branch_entry *before =
			stack->has_ranges ? entry_before(stack->entries, stack->nr_entries, i) :
					    NULL;

		if (entry_ends_range(entry))
			keys[nr++] = (struct raw_detail_key){
				.previous = before ? before->from : 0,
				.start = before ? before->to : 0,
				.end = entry->from,
				.context = stack->step_context,
				.cycles = entry->cycles,
			};
	}
	guess_entries(table, keys, nr, guesses);
	for (u32 i = 0; i < nr; i++)
		((struct raw_detail *)get_entry(table, &keys[i], guesses[i]))->count++;
}

static enum prediction prediction_of(const struct branch_entry *entry)
{
	if (entry->mispred)
		return PREDICTION_WRONG;
	return entry->predicted ? PREDICTION_RIGHT : PREDICTION_UNKNOWN;
}

/* As in perf's branch table, every entry counts, even an empty one. */
static void count_branches(struct raw_counts *counts, const struct queued_stack *stack, u32 first,
			   u32 limit, unsigned int fields)
{
	const struct sized_hash table = SIZED(&counts->branches);
	struct raw_branch_key keys[GROUP];
	u32 guesses[GROUP], nr = limit - first;

	for (u32 i = 0; i < nr; i++) {
		const struct branch_entry *entry = &stack->entries[first + i];

		keys[i] = (struct raw_branch_key){
			.from = entry->from,
			.to = entry->to,
			.context = stack->branch_context,
			.cycles = fields & TALLY_CYCLES ? entry->cycles : 0,
			.prediction = fields & TALLY_MISPREDICT ? prediction_of(entry) : 0,
		};
	}
	guess_entries(table, keys, nr, guesses);
	for (u32 i = 0; i < nr; i++)
		((struct raw_branch *)get_entry(table, &keys[i], guesses[i]))->count++;
}

static void count_stack(struct raw_counts *counts, const struct profile_config *config,
			const struct queued_stack *stack)
{
	for (u32 first = 0; first < stack->nr_entries; first += GROUP) {
		u32 limit = MIN(first + GROUP, stack->nr_entries);

		if (config->ranges)
			count_steps(counts, stack, first, limit);
		if (config->details)
			count_details(counts, stack, first, limit);
		if (config->branch_tallies)
			count_branches(counts, stack, first, limit, config->tally_fields);
	}
}

static void count_hits(struct raw_counts *counts, const struct queued_hit *hits, u32 nr)
{
	const struct sized_hash table = SIZED(&counts->hits);
	struct raw_hit_key keys[GROUP];
	u32 guesses[GROUP];

	for (u32 i = 0; i < nr; i++)
		keys[i] = (struct raw_hit_key){ hits[i].ip, hits[i].context };
	guess_entries(table, keys, nr, guesses);
	for (u32 i = 0; i < nr; i++) {
		struct raw_hit *hit = get_entry(table, &keys[i], guesses[i]);

		hit->samples++;
		hit->period += hits[i].period;
	}
}

static void prefetch_stack(const struct queued_stack *stack, bool with_counters)
{
	size_t size = stack->nr_entries * (sizeof(*stack->entries) + (with_counters ? 8 : 0));

	for (size_t at = 0; at < size; at += CACHE_LINE)
		__builtin_prefetch((const char *)stack->entries + at);
}

void count_batch(struct raw_counts *counts, const struct profile_config *config,
		 const struct count_queue *batch)
{
	for (size_t i = 0; i < batch->stacks.nr; i++) {
		if (i + 1 < batch->stacks.nr)
			prefetch_stack(&batch->stacks.v[i + 1], config->ranges);
		count_stack(counts, config, &batch->stacks.v[i]);
	}
	for (size_t i = 0; i < batch->hits.nr; i += GROUP)
		count_hits(counts, &batch->hits.v[i], MIN(batch->hits.nr - i, GROUP));
}

static struct step_sums unpack_step(const struct raw_step *step, size_t nr_counters)
{
	struct step_sums sums = {
		.start = step->key.start,
		.from = step->key.from,
		.to = step->key.to,
		.context = step->key.kind >> TYPE_BITS,
		.type = step->key.kind % BIT(TYPE_BITS),
		.stats = { .count = passes_of(step),
			   .timed = step->passes >> 16 & MAX_PASSES,
			   .cycles = (double)(step->passes >> 32),
			   .squares = step->squares >> 16,
			   .min_cycles = (u16)-step->least_inverted,
			   .max_cycles = step->max_cycles,
			   .mispredicts = (double)(step->squares & MAX_PASSES) },
	};

	for (size_t i = 0; i < nr_counters; i++) {
		sums.stats.counters[i] = (double)(step->counters[i] >> 16);
		sums.stats.saturated[i] = step->counters[i] & MAX_PASSES;
	}
	return sums;
}

static const struct raw_step *step_at(const struct raw_steps *steps, size_t size, size_t index)
{
	if (index < steps->table.nr)
		return (const void *)((const char *)steps->table.entries + index * size);
	return (const void *)(steps->full.buf + (index - steps->table.nr) * size);
}

void raw_counts_visit_steps(const struct raw_counts *counts,
			    void (*visit)(void *context, const struct step_sums *step), void *context)
{
	for (size_t nr_counters = 0; nr_counters < ARRAY_SIZE(counts->steps); nr_counters++) {
		const struct raw_steps *steps = &counts->steps[nr_counters];
		size_t size = raw_step_size(nr_counters);

		for (size_t i = 0; i < steps->table.nr + steps->full.len / size; i++) {
			struct step_sums sums = unpack_step(step_at(steps, size, i), nr_counters);

			if (sums.from && sums.stats.count)
				visit(context, &sums);
		}
	}
}

static void merge_steps(struct raw_steps *steps, const struct raw_steps *more, size_t nr_counters)
{
	size_t size = raw_step_size(nr_counters);

	for (size_t i = 0; i < more->table.nr; i++) {
		const struct raw_step *step = step_at(more, size, i);
		struct raw_step *sum = hash_get_raw(&steps->table, step, sizeof(step->key), size);

		if (passes_of(sum) + passes_of(step) >= MAX_PASSES)
			set_aside(steps, sum, size);
		sum->least_inverted = MAX(sum->least_inverted, step->least_inverted);
		sum->max_cycles = MAX(sum->max_cycles, step->max_cycles);
		sum->passes += step->passes;
		sum->squares += step->squares;
		for (size_t j = 0; j < nr_counters; j++)
			sum->counters[j] += step->counters[j];
	}
	out_bytes(&steps->full, more->full.buf, more->full.len);
}

void raw_counts_merge(struct raw_counts *counts, struct raw_counts *more)
{
	for (size_t i = 0; i < ARRAY_SIZE(more->steps); i++)
		merge_steps(&counts->steps[i], &more->steps[i], i);
	vec_for_each(hit, &more->hits) {
		struct raw_hit *sum = hash_get(&counts->hits, hit->key);

		sum->samples += hit->samples;
		sum->period += hit->period;
	}
	vec_for_each(detail, &more->details)
		hash_get(&counts->details, detail->key)->count += detail->count;
	vec_for_each(branch, &more->branches)
		hash_get(&counts->branches, branch->key)->count += branch->count;
	raw_counts_free(more);
}

void raw_counts_free(struct raw_counts *counts)
{
	for (size_t i = 0; i < ARRAY_SIZE(counts->steps); i++) {
		hash_free_raw(&counts->steps[i].table);
		out_free(&counts->steps[i].full);
	}
	hash_free(&counts->details);
	hash_free(&counts->branches);
	hash_free(&counts->hits);
}
