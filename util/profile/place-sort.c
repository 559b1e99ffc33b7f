// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/place-sort.h"

#include "util/base/sort.h"

struct binary_rank {
	const struct binary *key;
	u64 rank;
};

struct place_sort {
	HASH(struct binary_rank) binaries;
	u32 last;
	struct place (*place_of)(const void *item);
	int (*compare)(const void *left, const void *right);
};

static int compare_binaries(const void *a, const void *b)
{
	return binary_order(*(const struct binary *const *)a, *(const struct binary *const *)b);
}

static void rank_binaries(struct place_sort *sort, const char *items, size_t nr, size_t size)
{
	VEC(const struct binary *) sorted = { 0 };

	for (size_t i = 0; i < nr; i++)
		hash_get_again(&sort->binaries, &sort->last,
			       sort->place_of(items + i * size).binary);
	vec_for_each(binary, &sort->binaries)
		vec_push(&sorted, binary->key);
	vec_sort(&sorted, compare_binaries);
	for (size_t i = 0; i < sorted.nr; i++)
		hash_get(&sort->binaries, sorted.v[i])->rank = i;
	vec_free(&sorted);
}

/* 16 bits of binary and 48 of address. What does not fit ties with its neighbours. */
static u64 key_of_place(const void *item, void *context)
{
	struct place_sort *sort = context;
	struct place place = sort->place_of(item);
	u64 rank = hash_get_again(&sort->binaries, &sort->last, place.binary)->rank;
	u64 address = place.address >= -BIT(47) ? place.address % BIT(48) :
						  MIN(place.address, BIT(47));

	return rank < BIT(16) ? rank << 48 | address : UINT64_MAX;
}

static int compare_at_place(const void *left, const void *right, void *context)
{
	const struct place_sort *sort = context;

	return place_order(sort->place_of(left), sort->place_of(right)) ?:
		       sort->compare ? sort->compare(left, right) :
				       0;
}

static bool is_in_order(struct place_sort *sort, const char *items, size_t nr, size_t size)
{
	for (size_t i = 1; i < nr; i++) {
		if (compare_at_place(items + (i - 1) * size, items + i * size, sort) > 0)
			return false;
	}
	return true;
}

struct place leading_place(const void *item)
{
	return *(const struct place *)item;
}

void sort_by_place(void *items, size_t nr, size_t size, struct place (*place_of)(const void *item),
		   int (*compare)(const void *left, const void *right))
{
	struct place_sort sort = { .place_of = place_of, .compare = compare };

	if (is_in_order(&sort, items, nr, size))
		return;
	rank_binaries(&sort, items, nr, size);
	sort_by_key(items, nr, size,
		    &(struct keyed_order){ key_of_place, compare_at_place, &sort });
	hash_free(&sort.binaries);
}
