/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Hash tables of any struct. */
#ifndef BRPERF_BASE_HASH_H
#define BRPERF_BASE_HASH_H

#include <string.h>

#include "util/base/vec.h"

/*
 * A hash table of structs whose first member is `key`: an integer, a pointer, or a struct without
 * padding. The entries lie in v[0..nr) in the order of insertion, so an index is a stable name and
 * vec_for_each() is deterministic. Inserting moves them. Zeroed is empty.
 */
#define HASH(type)                 \
	union {                    \
		struct hash raw;   \
		struct {           \
			type *v;   \
			size_t nr; \
		};                 \
	}

struct hash {
	void *entries;
	size_t nr;
	u32 *slots; /* index + 1, or 0 where free */
	size_t nr_slots;
	/* Set while it is empty. It has fewer collisions, and entries aligned to cache lines. */
	bool hot;
	u8 skew; /* of @entries in its allocation */
};

#define HASH_SIZES(table) sizeof(typeof((table)->v->key)), sizeof(*(table)->v)
#define HASH_CALL(function, table, ...)                                                \
	({                                                                             \
		typeof((table)->v->key) key_ = __VA_ARGS__;                            \
		(typeof((table)->v))function(&(table)->raw, &key_, HASH_SIZES(table)); \
	})

/* The entry with this key, or NULL. */
#define hash_find(table, ...) HASH_CALL(hash_find_raw, table, __VA_ARGS__)
/* The entry with this key; a new one is zero but for its key. */
#define hash_get(table, ...) HASH_CALL(hash_get_raw, table, __VA_ARGS__)
/* The same, for keys that repeat: the index in *@guess is tried first, and then updated. */
#define hash_get_again(table, guess, ...)                                           \
	({                                                                          \
		typeof((table)->v->key) key_ = __VA_ARGS__;                         \
		(typeof((table)->v))hash_get_again_raw(&(table)->raw, guess, &key_, \
						       HASH_SIZES(table));          \
	})
/* For many keys at once: fetches a slot, and once that has come, its entry. */
#define hash_prefetch_slot(table, key) \
	hash_prefetch_raw(&(table)->raw, key, HASH_SIZES(table), false)
#define hash_prefetch_entry(table, key) \
	hash_prefetch_raw(&(table)->raw, key, HASH_SIZES(table), true)
/* The last entry takes the place of the one removed. */
#define hash_remove(table, entry) hash_remove_raw(&(table)->raw, entry, HASH_SIZES(table))
/* Makes room for @nr entries in all, which spares growing by steps. */
#define hash_reserve(table, nr) hash_reserve_raw(&(table)->raw, nr, HASH_SIZES(table))
#define hash_clear(table) hash_clear_raw(&(table)->raw)
#define hash_free(table) hash_free_raw(&(table)->raw)

void *hash_insert_raw(struct hash *hash, const void *key, size_t key_size,
		      size_t entry_size) ALLOCATES;
void hash_remove_raw(struct hash *hash, void *entry, size_t key_size, size_t entry_size);
void hash_reserve_raw(struct hash *hash, size_t nr, size_t key_size, size_t entry_size);
void hash_clear_raw(struct hash *hash);
void hash_free_raw(struct hash *hash);

#define HASH_FACTOR 0x9e3779b97f4a7c15

static ALWAYS_INLINE u64 hash_mix(u64 state, u64 word)
{
	state = (state ^ word) * HASH_FACTOR;
	return state ^ (state >> 32);
}

/* A product is best mixed in its top bytes, and the low ones choose the slot. */
static ALWAYS_INLINE u64 hash_step(u64 state, u64 word)
{
	return __builtin_bswap64((state ^ word) * HASH_FACTOR);
}

/* Differs from run to run, so that a file cannot be made to collide. */
static ALWAYS_INLINE u64 hash_bytes(const void *data, size_t size)
{
	u64 state = hash_step((uintptr_t)hash_free_raw, size), word;
	size_t at = 0;

#pragma GCC unroll 8
	for (; at + sizeof(word) <= size; at += sizeof(word)) {
		memcpy(&word, (const char *)data + at, sizeof(word));
		state = hash_step(state, word);
	}
	if (at < size) {
		word = 0;
		memcpy(&word, (const char *)data + at, size - at);
		state = hash_step(state, word);
	}
	/* After one step the result would be too regular. */
	return size > sizeof(word) ? state : hash_step(state, 0);
}

static ALWAYS_INLINE void *hash_find_raw(const struct hash *hash, const void *key, size_t key_size,
					 size_t entry_size)
{
	size_t mask = hash->nr_slots - 1;

	if (unlikely(!hash->nr))
		return NULL;
	for (size_t at = hash_bytes(key, key_size) & mask; hash->slots[at]; at = (at + 1) & mask) {
		char *entry = (char *)hash->entries + (hash->slots[at] - 1) * entry_size;

		if (likely(!memcmp(entry, key, key_size)))
			return entry;
	}
	return NULL;
}

static ALWAYS_INLINE void hash_prefetch_raw(const struct hash *hash, const void *key,
					    size_t key_size, size_t entry_size, bool entry)
{
	const u32 *slot;

	if (unlikely(!hash->nr))
		return;
	slot = &hash->slots[hash_bytes(key, key_size) & (hash->nr_slots - 1)];
	__builtin_prefetch(slot);
	if (entry && *slot) {
		__builtin_prefetch((char *)hash->entries + (*slot - 1) * entry_size);
		__builtin_prefetch((char *)hash->entries + *slot * entry_size - 1);
	}
}

static ALWAYS_INLINE void *hash_get_raw(struct hash *hash, const void *key, size_t key_size,
					size_t entry_size)
{
	return hash_find_raw(hash, key, key_size, entry_size) ?:
		       hash_insert_raw(hash, key, key_size, entry_size);
}

static ALWAYS_INLINE void *hash_get_again_raw(struct hash *hash, u32 *guess, const void *key,
					      size_t key_size, size_t entry_size)
{
	if (unlikely(*guess >= hash->nr ||
		     memcmp((char *)hash->entries + *guess * entry_size, key, key_size) != 0)) {
		char *entry = hash_get_raw(hash, key, key_size, entry_size);

		*guess = (entry - (char *)hash->entries) / entry_size;
	}
	return (char *)hash->entries + *guess * entry_size;
}

#endif
