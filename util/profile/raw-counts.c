// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/raw-counts.h"

/*
 * The tables outgrow the caches, and a lookup waits twice: for its slot, and for its entry. So keys
 * are looked up in rounds of some hundred, a stage at a time, which lets their waits overlap.
 */
#define PIECE_SIZE 32
#define ROUND_PIECES 8
#define MERGE_AHEAD 32

/*
 * With two counters, a step fills one cache line. It counts to MAX_PASSES, so that two or three
 * sums share a word and take one addition.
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

/* Some entries of one stack, or some hits, on their way into a table. */
struct piece {
	const struct queued_stack *stack;
	u32 first, nr;
	union {
		struct raw_step_key steps[PIECE_SIZE];
		struct raw_detail_key details[PIECE_SIZE];
		struct branch_entry branches[PIECE_SIZE];
		struct raw_hit_key hits[PIECE_SIZE];
	} keys;
	u32 nr_keys;
	u32 guesses[PIECE_SIZE]; /* first the home slot of each key, and then the entry in it */
};

struct round {
	struct raw_counts *counts;
	struct piece pieces[ROUND_PIECES];
	u32 nr;
	const struct queued_stack *ahead, *end; /* the stacks that are not prefetched yet */
};

#define for_each_piece(piece, round) \
	for (struct piece *piece = (round)->pieces; piece < (round)->pieces + (round)->nr; piece++)

/* A hash table with its sizes, which inlining turns into constants. */
struct sized_hash {
	struct hash *hash;
	size_t key_size, entry_size;
};

#define SIZED(h) ((struct sized_hash){ &(h)->raw, HASH_SIZES(h) })

static ALWAYS_INLINE void guess_slots(struct sized_hash table, struct piece *piece)
{
	const char *keys = (const char *)&piece->keys;
	const u32 *slots;
	size_t mask;

	/* The first entry stands in for the guess of an empty slot. */
	if (unlikely(!table.hash->nr && piece->nr_keys)) {
		table.hash->hot = true;
		hash_get_raw(table.hash, keys, table.key_size, table.entry_size);
	}
	slots = table.hash->slots;
	mask = table.hash->nr_slots - 1;
#pragma GCC unroll 4
	for (size_t i = 0, nr = piece->nr_keys; i < nr; i++) {
		size_t home = hash_bytes(keys + i * table.key_size, table.key_size) & mask;

		piece->guesses[i] = home;
		__builtin_prefetch(&slots[home]);
	}
}

static ALWAYS_INLINE void guess_entries(struct sized_hash table, struct piece *piece)
{
	const struct hash hash = *table.hash;

#pragma GCC unroll 4
	for (size_t i = 0, nr = piece->nr_keys; i < nr; i++) {
		u32 slot = hash.slots[piece->guesses[i]];

		piece->guesses[i] = slot - !!slot;
		__builtin_prefetch((char *)hash.entries + piece->guesses[i] * table.entry_size);
	}
}

static ALWAYS_INLINE void *get_entry(struct sized_hash table, const struct piece *piece, size_t i)
{
	const char *key = (const char *)&piece->keys + i * table.key_size;
	void *entry = (char *)table.hash->entries + piece->guesses[i] * table.entry_size;

	if (likely(!memcmp(entry, key, table.key_size)))
		return entry;
	return hash_get_raw(table.hash, key, table.key_size, table.entry_size);
}

/* For the last stage, in which memory is idle. */
static void prefetch_stack(struct round *round)
{
	const struct queued_stack *stack = round->ahead;

	if (stack == round->end)
		return;
	round->ahead++;
	for (size_t at = 0; at < stack->nr_entries * sizeof(*stack->entries); at += CACHE_LINE)
		__builtin_prefetch((const char *)stack->entries + at);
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
static bool make_plain_step_keys(struct piece *piece)
{
	const u64 unusual = (struct branch_entry){ .spec = 3, .not_taken = 1 }.flags;
	const struct branch_entry *entries = &piece->stack->entries[piece->first];
	u32 context = piece->stack->step_context << TYPE_BITS;
	u64 start = 0, flags = 0;

	if (piece->first + piece->nr < piece->stack->nr_entries) {
		start = entries[piece->nr].to;
		flags = entries[piece->nr].flags;
	}
#pragma GCC unroll 4
	for (size_t i = piece->nr; i > 0; i--) {
		const struct branch_entry entry = entries[i - 1];

		piece->keys.steps[i - 1] = (struct raw_step_key){ start, entry.from, entry.to,
								  context | entry.type };
		start = entry.to;
		flags |= entry.flags;
	}
	return !(flags & unusual);
}

static const struct branch_entry *start_of_range(const struct queued_stack *stack, u32 i)
{
	return stack->has_ranges ? entry_before(stack->entries, stack->nr_entries, i) : NULL;
}

/* An entry from a wrong path gets no source, and is dropped with the empty ones in the end. */
static void make_step_keys(struct piece *piece)
{
	const struct queued_stack *stack = piece->stack;

	piece->nr_keys = piece->nr;
	if (stack->has_ranges && make_plain_step_keys(piece))
		return;
	for (u32 i = 0; i < piece->nr; i++) {
		const struct branch_entry *entry = &stack->entries[piece->first + i];
		const struct branch_entry *before = start_of_range(stack, piece->first + i);

		piece->keys.steps[i] = (struct raw_step_key){
			.start = before ? before->to : 0,
			.from = entry_ends_range(entry) ? entry->from : 0,
			.to = entry->not_taken ? 0 : entry->to,
			.kind = stack->step_context << TYPE_BITS | entry->type,
		};
	}
}

static ALWAYS_INLINE struct sized_hash step_table(struct raw_counts *counts, u32 nr_counters)
{
	return (struct sized_hash){ &counts->steps[nr_counters].table, sizeof(struct raw_step_key),
				    raw_step_size(nr_counters) };
}

static ALWAYS_INLINE void add_steps(struct raw_counts *counts, const struct piece *piece,
				    u32 nr_counters)
{
	const struct sized_hash table = step_table(counts, nr_counters);
	const struct branch_entry *entries = piece->stack->entries + piece->first;
	const u64 *counters = nr_counters ? piece->stack->counters + piece->first : NULL;
	u32 width = piece->stack->counter_width;

	for (size_t i = 0, nr = piece->nr; i < nr; i++) {
		struct raw_step *step = get_entry(table, piece, i);

		add_entry(step, entries[i]);
		if (nr_counters)
			add_counters(step, counters[i], nr_counters, width);
		if (unlikely(passes_of(step) == MAX_PASSES))
			set_aside(&counts->steps[nr_counters], step, table.entry_size);
	}
}

static void count_steps(struct round *round)
{
	struct raw_counts *counts = round->counts;

	for_each_piece(piece, round)
	{
		make_step_keys(piece);
		guess_slots(step_table(counts, piece->stack->nr_counters), piece);
		if (piece->stack->nr_counters)
			for (u32 i = 0; i < piece->nr; i += CACHE_LINE / sizeof(u64))
				__builtin_prefetch(&piece->stack->counters[piece->first + i]);
	}
	for_each_piece(piece, round)
		guess_entries(step_table(counts, piece->stack->nr_counters), piece);
	for_each_piece(piece, round)
	{
		prefetch_stack(round);
		/* The usual numbers of counters get loops of their own. */
		if (piece->stack->nr_counters == 0)
			add_steps(counts, piece, 0);
		else if (piece->stack->nr_counters == 2)
			add_steps(counts, piece, 2);
		else
			add_steps(counts, piece, piece->stack->nr_counters);
	}
}

/* For a table whose entries are a key and a count. The keys are made already. */
static ALWAYS_INLINE void count_keys(struct round *round, struct sized_hash table)
{
	for_each_piece(piece, round) guess_slots(table, piece);
	for_each_piece(piece, round) guess_entries(table, piece);
	for_each_piece(piece, round)
	{
		prefetch_stack(round);
#pragma GCC unroll 2
		for (size_t i = 0, nr = piece->nr_keys; i < nr; i++)
			++*(u64 *)((char *)get_entry(table, piece, i) + table.key_size);
	}
}

static void make_detail_keys(struct piece *piece)
{
	piece->nr_keys = 0;
	for (u32 i = piece->first; i < piece->first + piece->nr; i++) {
		const struct branch_entry *entry = &piece->stack->entries[i];
		const struct branch_entry *before = start_of_range(piece->stack, i);

		if (entry_ends_range(entry))
			piece->keys.details[piece->nr_keys++] = (struct raw_detail_key){
				.previous = before ? before->from : 0,
				.start = before ? before->to : 0,
				.end = entry->from,
				.context = piece->stack->step_context,
				.cycles = entry->cycles,
			};
	}
}

/* As in perf's branch table, every entry counts, even an empty one. */
static void make_branch_keys(struct piece *piece, unsigned int fields)
{
	const struct branch_entry *entries = &piece->stack->entries[piece->first];
	const struct branch_entry mask = { .cycles = fields & TALLY_CYCLES ? UINT16_MAX : 0,
					   .mispred = !!(fields & TALLY_MISPREDICT),
					   .predicted = !!(fields & TALLY_MISPREDICT) };
	u64 context = (struct branch_entry){ .reserved = piece->stack->branch_context }.flags;

	piece->nr_keys = piece->nr;
#pragma GCC unroll 4
	for (size_t i = 0, nr = piece->nr; i < nr; i++) {
		piece->keys.branches[i] = entries[i];
		piece->keys.branches[i].flags = (entries[i].flags & mask.flags) | context;
	}
}

static void count_round(struct round *round, const struct profile_config *config)
{
	if (config->ranges)
		count_steps(round);
	if (config->details) {
		for_each_piece(piece, round) make_detail_keys(piece);
		count_keys(round, SIZED(&round->counts->details));
	}
	if (config->branch_tallies) {
		for_each_piece(piece, round) make_branch_keys(
			piece, config->tally_fields | (config->tally_cycles ? TALLY_CYCLES : 0));
		count_keys(round, SIZED(&round->counts->branches));
	}
	round->nr = 0;
}

static void count_hits(struct raw_counts *counts, const struct queued_hit *hits, u32 nr)
{
	const struct sized_hash table = SIZED(&counts->hits);
	struct piece piece;

	piece.nr_keys = nr;
	for (u32 i = 0; i < nr; i++)
		piece.keys.hits[i] = (struct raw_hit_key){ hits[i].ip, hits[i].context };
	guess_slots(table, &piece);
	guess_entries(table, &piece);
	for (u32 i = 0; i < nr; i++) {
		struct raw_hit *hit = get_entry(table, &piece, i);

		hit->samples++;
		hit->period += hits[i].period;
	}
}

void raw_counts_add_batch(struct raw_counts *counts, const struct profile_config *config,
			  const struct sample_batch *batch)
{
	struct round round = { .counts = counts };

	if (batch->stacks.nr > ROUND_PIECES) {
		round.ahead = batch->stacks.v + ROUND_PIECES;
		round.end = batch->stacks.v + batch->stacks.nr;
	}
	vec_for_each(stack, &batch->stacks) {
		for (u32 first = 0; first < stack->nr_entries; first += PIECE_SIZE) {
			struct piece *piece = &round.pieces[round.nr++];

			piece->stack = stack;
			piece->first = first;
			piece->nr = MIN(stack->nr_entries - first, PIECE_SIZE);
			if (round.nr == ROUND_PIECES)
				count_round(&round, config);
		}
	}
	count_round(&round, config);
	for (size_t i = 0; i < batch->hits.nr; i += PIECE_SIZE)
		count_hits(counts, &batch->hits.v[i], MIN(batch->hits.nr - i, PIECE_SIZE));
}

static struct raw_step_stats unpack_step(const struct raw_step *step, size_t nr_counters)
{
	struct raw_step_stats sums = {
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

void raw_counts_list_steps(const struct raw_counts *counts, listed_step_vec *list)
{
	for (u32 nr_counters = 0; nr_counters < ARRAY_SIZE(counts->steps); nr_counters++) {
		const struct raw_steps *steps = &counts->steps[nr_counters];
		size_t size = raw_step_size(nr_counters);
		size_t nr = steps->table.nr + steps->full.len / size;

		vec_reserve(list, list->nr + nr);
		for (size_t i = 0; i < nr; i++) {
			const struct raw_step *step = step_at(steps, size, i);
			u64 length = step->key.from - step->key.start;

			if (step->key.from && passes_of(step))
				vec_push(list,
					 { .end.address = step->key.from,
					   .step = step,
					   .context = step->key.kind >> TYPE_BITS,
					   .nr_counters = nr_counters,
					   .length = length <= LONGEST_RANGE ? length + 1 : 0 });
		}
	}
}

int compare_listed_steps(const void *left, const void *right)
{
	const struct listed_step *a = left, *b = right;

	return COMPARE(b->length, a->length);
}

void listed_steps_visit(const listed_step_vec *list,
			void (*visit)(void *context, const struct raw_step_stats *steps, size_t nr),
			void *context)
{
	struct raw_step_stats sums[VISITED_STEPS];

	for (size_t first = 0; first < list->nr; first += VISITED_STEPS) {
		const struct listed_step *listed = &list->v[first];
		size_t nr = MIN(list->nr - first, VISITED_STEPS);

		for (size_t i = 0; i < nr; i++) {
			if (first + VISITED_STEPS + i < list->nr)
				__builtin_prefetch(listed[VISITED_STEPS + i].step);
			sums[i] = unpack_step(listed[i].step, listed[i].nr_counters);
		}
		visit(context, sums, nr);
	}
}

/* For a merge that has come to entry @at of @more. */
static ALWAYS_INLINE void prefetch_merged(struct sized_hash table, const struct hash *more,
					  size_t at)
{
	const char *entry = (const char *)more->entries + at * table.entry_size;

	if (at + MERGE_AHEAD >= more->nr)
		return;
	hash_prefetch_raw(table.hash, entry + MERGE_AHEAD * table.entry_size, table.key_size,
			  table.entry_size, false);
	hash_prefetch_raw(table.hash, entry + MERGE_AHEAD / 2 * table.entry_size, table.key_size,
			  table.entry_size, true);
}

static void merge_steps(struct raw_steps *steps, const struct raw_steps *more, size_t nr_counters)
{
	size_t size = raw_step_size(nr_counters);

	for (size_t i = 0; i < more->table.nr; i++) {
		const struct raw_step *step = step_at(more, size, i);
		struct raw_step *sum = hash_get_raw(&steps->table, step, sizeof(step->key), size);

		prefetch_merged((struct sized_hash){ &steps->table, sizeof(step->key), size },
				&more->table, i);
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
	vec_for_each(branch, &more->branches) {
		prefetch_merged(SIZED(&counts->branches), &more->branches.raw,
				branch - more->branches.v);
		hash_get(&counts->branches, branch->key)->count += branch->count;
	}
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
