// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/decode/predictor.h"

#include "util/base/alloc.h"

/*
 * Directions and targets are both just outcomes, so one set of tables predicts both. Table 0 is
 * keyed by the address alone and the others by ever more history; the longest match predicts.
 */
#define NR_TABLES 6
#define INDEX_BITS 13
#define HISTORY_BITS 128
#define TARGET_HISTORY_BITS 4
#define MAX_CONFIDENCE 3
#define RETURN_STACK_SIZE 32
#define GOLDEN 0x9e3779b97f4a7c15

static const u8 history_lengths[NR_TABLES] = { 0, 6, 14, 32, 64, HISTORY_BITS };

struct entry {
	u32 tag : 13; /* 0: free */
	u32 confidence : 2;
	/* It was right where a shorter history was wrong; in table 0, it has been wrong. */
	u32 useful : 1;
	u32 outcome : 16;
};

struct predictor {
	u64 recent, older; /* the history; its newest bit is bit 0 of @recent */
	unsigned int known_bits; /* of the history, since the restart */
	unsigned int return_top, return_depth;
	u64 returns[RETURN_STACK_SIZE];
	struct entry tables[NR_TABLES][BIT(INDEX_BITS)];
};

/* Where one branch with one history falls in each table. */
struct lookup {
	struct entry *slots[NR_TABLES];
	u16 tags[NR_TABLES];
	int nr; /* of tables for which enough history is known */
	int longest, second; /* that match, or -1 */
};

struct predictor *predictor_new(void)
{
	return xcalloc(1, sizeof(struct predictor));
}

void predictor_free(struct predictor *predictor)
{
	free(predictor);
}

void predictor_restart(struct predictor *predictor)
{
	predictor->known_bits = 0;
	predictor->return_depth = 0;
	/* The tables have left the CPU's caches since. In order they come back much sooner. */
	for (size_t at = 0; at < sizeof(predictor->tables); at += CACHE_LINE)
		__builtin_prefetch((const char *)predictor->tables + at);
}

static ALWAYS_INLINE u64 mix(u64 value)
{
	return (value ^ (value >> 32)) * GOLDEN;
}

static ALWAYS_INLINE u64 last_bits(const struct predictor *predictor, unsigned int length)
{
	if (length < 64)
		return predictor->recent & (BIT(length) - 1);
	return mix(length == 64 ? predictor->recent : predictor->recent + mix(predictor->older));
}

static void remember(struct predictor *predictor, u64 bits, unsigned int nr)
{
	predictor->older = predictor->older << nr | predictor->recent >> (64 - nr);
	predictor->recent = predictor->recent << nr | (bits & (BIT(nr) - 1));
	predictor->known_bits = MIN(predictor->known_bits + nr, HISTORY_BITS);
}

static ALWAYS_INLINE u16 tag_of(u64 hash)
{
	return (hash >> 36 & 0xfff) | 0x1000;
}

static ALWAYS_INLINE void look_up(struct predictor *predictor, u64 pc, struct lookup *found)
{
	u64 site = mix(pc);

	found->nr = 0;
	found->longest = found->second = -1;
#pragma GCC unroll 6
	for (int i = 0; i < NR_TABLES; i++) {
		u64 hash = (site + last_bits(predictor, history_lengths[i])) * GOLDEN;
		bool known = history_lengths[i] <= predictor->known_bits;
		bool matches;

		found->slots[i] = &predictor->tables[i][hash >> (64 - INDEX_BITS)];
		found->tags[i] = tag_of(hash);
		matches = known & (found->slots[i]->tag == found->tags[i]);
		found->nr += known;
		found->second = matches ? found->longest : found->second;
		found->longest = matches ? i : found->longest;
	}
}

/* Without branches, which would be as hard to predict as the program's. */
static ALWAYS_INLINE void train(struct entry *entry, u16 outcome)
{
	struct entry now = *entry;
	int confidence = now.confidence + (now.outcome == outcome ? 1 : -1);

	now.outcome = confidence < 0 ? outcome : now.outcome;
	now.confidence = CLAMP(confidence, 0, MAX_CONFIDENCE);
	*entry = now;
}

/*
 * Takes two entries with longer histories, since there are few chances to learn. A useful entry
 * survives one attempt.
 */
static void allocate(const struct lookup *found, u16 outcome)
{
	int wanted = found->longest < 0 ? 1 : 2;

	for (int i = found->longest + 1; i < found->nr && wanted; i++) {
		if (found->slots[i]->useful) {
			found->slots[i]->useful = 0;
			continue;
		}
		*found->slots[i] = (struct entry){ .tag = found->tags[i], .outcome = outcome };
		wanted--;
	}
}

static bool mispredicts_by_history(struct predictor *predictor, u64 pc, u16 outcome)
{
	struct entry *best, *fallback;
	struct lookup found;
	bool missed;

	look_up(predictor, pc, &found);
	if (found.longest < 0) {
		found.slots[0]->useful = 0;
		allocate(&found, outcome);
		return false;
	}
	best = found.slots[found.longest];
	fallback = found.second < 0 ? best : found.slots[found.second];

	/* An entry that has never been right may be the trace of a one-off. */
	missed = (best->confidence ? best : fallback)->outcome != outcome;
	if (best->outcome != outcome)
		allocate(&found, outcome);
	found.slots[0]->useful |= best->outcome != outcome;
	best->useful = best->outcome != fallback->outcome ? best->outcome == outcome : best->useful;
	if (!best->confidence && fallback != best)
		train(fallback, outcome);
	train(best, outcome);
	return missed;
}

/* Most branches have only ever gone one way, and so have no entries with history. */
static ALWAYS_INLINE bool mispredicts(struct predictor *predictor, u64 pc, u16 outcome)
{
	u64 hash = mix(pc) * GOLDEN;
	struct entry *plain = &predictor->tables[0][hash >> (64 - INDEX_BITS)];

	if (plain->tag != tag_of(hash) || plain->useful || plain->outcome != outcome)
		return mispredicts_by_history(predictor, pc, outcome);
	plain->confidence += plain->confidence < MAX_CONFIDENCE;
	return false;
}

bool predictor_conditional(struct predictor *predictor, u64 pc, bool taken)
{
	bool missed = mispredicts(predictor, pc, taken);

	remember(predictor, taken, 1);
	return missed;
}

bool predictor_indirect(struct predictor *predictor, u64 pc, u64 target)
{
	u64 hash = mix(mix(target));
	bool missed = mispredicts(predictor, pc, hash >> 48);

	remember(predictor, hash >> 40, TARGET_HISTORY_BITS);
	return missed;
}

void predictor_call(struct predictor *predictor, u64 return_address)
{
	predictor->return_top = (predictor->return_top + 1) % RETURN_STACK_SIZE;
	predictor->returns[predictor->return_top] = return_address;
	predictor->return_depth = MIN(predictor->return_depth + 1, RETURN_STACK_SIZE);
	/* What a function does often depends on who called it. */
	remember(predictor, mix(return_address) >> 63, 1);
}

bool predictor_return(struct predictor *predictor, u64 target)
{
	u64 expected = predictor->returns[predictor->return_top];

	if (!predictor->return_depth)
		return false;
	predictor->return_depth--;
	predictor->return_top = (predictor->return_top - 1) % RETURN_STACK_SIZE;
	return expected != target;
}
