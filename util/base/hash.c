// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/hash.h"

#define FIRST_NR_SLOTS 8
#define PREFETCH_AHEAD 16

static char *entry_at(const struct hash *hash, size_t index, size_t entry_size)
{
	return (char *)hash->entries + index * entry_size;
}

static size_t home_slot(const struct hash *hash, size_t index, size_t key_size, size_t entry_size)
{
	return hash_bytes(entry_at(hash, index, entry_size), key_size) & (hash->nr_slots - 1);
}

/* The first slot that holds @value on the probe path of entry @index. */
static size_t probe(const struct hash *hash, size_t index, size_t value, size_t key_size,
		    size_t entry_size)
{
	size_t at = home_slot(hash, index, key_size, entry_size);

	while (hash->slots[at] != value)
		at = (at + 1) & (hash->nr_slots - 1);
	return at;
}

static size_t capacity(const struct hash *hash)
{
	return hash->nr_slots / (hash->hot ? 4 : 2);
}

static void *allocation(const struct hash *hash)
{
	return hash->skew ? (char *)hash->entries - hash->skew : hash->entries;
}

static void resize_entries(struct hash *hash, size_t entry_size)
{
	size_t spare = hash->hot ? CACHE_LINE / entry_size + 1 : 0;
	char *memory = xreallocarray(allocation(hash), capacity(hash) + spare, entry_size);
	u8 skew = hash->hot ? -(uintptr_t)memory % CACHE_LINE : 0;

	if (skew != hash->skew)
		memmove(memory + skew, memory + hash->skew, hash->nr * entry_size);
	hash->entries = memory + skew;
	hash->skew = skew;
}

void hash_reserve_raw(struct hash *hash, size_t nr, size_t key_size, size_t entry_size)
{
	if (nr <= capacity(hash))
		return;
	while (nr > capacity(hash)) {
		if (hash->nr_slots > UINT32_MAX / 2)
			out_of_memory();
		hash->nr_slots = hash->nr_slots ? hash->nr_slots * 2 : FIRST_NR_SLOTS;
	}
	resize_entries(hash, entry_size);
	free(hash->slots);
	/* Fresh pages that are read before they are written would fault twice. */
	hash->slots = xreallocarray(NULL, hash->nr_slots, sizeof(*hash->slots));
	memset(hash->slots, 0, hash->nr_slots * sizeof(*hash->slots));
	for (size_t i = 0; i < hash->nr; i++) {
		if (i + PREFETCH_AHEAD < hash->nr)
			__builtin_prefetch(&hash->slots[home_slot(hash, i + PREFETCH_AHEAD,
								  key_size, entry_size)],
					   1);
		hash->slots[probe(hash, i, 0, key_size, entry_size)] = i + 1;
	}
}

void *hash_insert_raw(struct hash *hash, const void *key, size_t key_size, size_t entry_size)
{
	char *entry;

	hash_reserve_raw(hash, hash->nr + 1, key_size, entry_size);
	entry = entry_at(hash, hash->nr, entry_size);
	memset(entry, 0, entry_size);
	memcpy(entry, key, key_size);
	hash->slots[probe(hash, hash->nr, 0, key_size, entry_size)] = hash->nr + 1;
	hash->nr++;
	return entry;
}

void hash_remove_raw(struct hash *hash, void *entry, size_t key_size, size_t entry_size)
{
	size_t index = (size_t)((char *)entry - (char *)hash->entries) / entry_size;
	size_t hole = probe(hash, index, index + 1, key_size, entry_size);
	size_t mask = hash->nr_slots - 1;
	size_t last = hash->nr - 1;

	/* Pull back the slots behind the hole whose probe path would end at it. */
	for (size_t at = (hole + 1) & mask; hash->slots[at]; at = (at + 1) & mask) {
		size_t home = home_slot(hash, hash->slots[at] - 1, key_size, entry_size);

		if (((at - home) & mask) >= ((at - hole) & mask)) {
			hash->slots[hole] = hash->slots[at];
			hole = at;
		}
	}
	hash->slots[hole] = 0;

	if (index != last) {
		hash->slots[probe(hash, last, last + 1, key_size, entry_size)] = index + 1;
		memcpy(entry, entry_at(hash, last, entry_size), entry_size);
	}
	hash->nr--;
}

void hash_clear_raw(struct hash *hash)
{
	if (hash->nr)
		memset(hash->slots, 0, hash->nr_slots * sizeof(*hash->slots));
	hash->nr = 0;
}

void hash_free_raw(struct hash *hash)
{
	free(allocation(hash));
	free(hash->slots);
	*hash = (struct hash){ 0 };
}
