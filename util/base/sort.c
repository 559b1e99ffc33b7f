// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/sort.h"

#define DIGIT_BITS 9
#define NR_DIGITS (1 << DIGIT_BITS)
#define GATHER_AHEAD 16
#define LARGEST_GATHERED 48 /* a copy of larger items would take too much memory */

struct ticket {
	u64 key;
	u32 index;
} __attribute__((packed, aligned(4)));

static void sort_by_digit(struct ticket *to, const struct ticket *from, size_t nr, int shift)
{
	u32 starts[NR_DIGITS] = { 0 }, sum = 0;

	for (size_t i = 0; i < nr; i++)
		starts[(from[i].key >> shift) % NR_DIGITS]++;
	for (size_t digit = 0; digit < NR_DIGITS; digit++) {
		sum += starts[digit];
		starts[digit] = sum - starts[digit];
	}
	for (size_t i = 0; i < nr; i++)
		to[starts[(from[i].key >> shift) % NR_DIGITS]++] = from[i];
}

/* Takes @tickets, and gives them sorted. Bits in which all keys agree cost nothing. */
static struct ticket *sort_tickets(struct ticket *tickets, size_t nr)
{
	struct ticket *spare = xreallocarray(NULL, nr, sizeof(*spare));
	u64 varying = 0;

	for (size_t i = 0; i < nr; i++)
		varying |= tickets[i].key ^ tickets[0].key;
	while (varying) {
		int shift = __builtin_ctzll(varying);
		struct ticket *sorted = spare;

		sort_by_digit(sorted, tickets, nr, shift);
		spare = tickets;
		tickets = sorted;
		varying &= ~((u64)(NR_DIGITS - 1) << shift);
	}
	free(spare);
	return tickets;
}

static void prefetch_item(const char *item, size_t size)
{
	for (size_t at = 0; at < size; at += CACHE_LINE)
		__builtin_prefetch(item + at);
	__builtin_prefetch(item + size - 1);
}

/* By way of a copy, so that no load waits for the one before. */
static void gather_items(char *items, size_t size, const struct ticket *tickets, size_t nr)
{
	char *copy = xreallocarray(NULL, nr, size);

	memcpy(copy, items, nr * size);
	for (size_t i = 0; i < nr; i++) {
		if (i + GATHER_AHEAD < nr)
			prefetch_item(copy + tickets[i + GATHER_AHEAD].index * size, size);
		memcpy(items + i * size, copy + tickets[i].index * size, size);
	}
	free(copy);
}

/* In place, a cycle of the permutation at a time. */
static void move_items(char *items, size_t size, struct ticket *tickets, size_t nr)
{
	void *first = xmalloc(size);

	for (size_t start = 0; start < nr; start++) {
		size_t at = start;

		if (tickets[start].index == start)
			continue;
		memcpy(first, items + start * size, size);
		for (size_t from; (from = tickets[at].index) != start; at = from) {
			prefetch_item(items + tickets[tickets[from].index].index * size, size);
			memcpy(items + at * size, items + from * size, size);
			tickets[at].index = at;
		}
		memcpy(items + at * size, first, size);
		tickets[at].index = at;
	}
	free(first);
}

/* Ties are often in order already. */
static void sort_ties(char *items, size_t nr, size_t size, const struct keyed_order *order)
{
	for (size_t i = 1; i < nr; i++) {
		if (order->compare(items + (i - 1) * size, items + i * size, order->context) > 0) {
			qsort_r(items, nr, size, order->compare, order->context);
			return;
		}
	}
}

void sort_by_key(void *items, size_t nr, size_t size, const struct keyed_order *order)
{
	struct ticket *tickets;
	bool ascends = true;

	if (nr < 2)
		return;
	if (nr > UINT32_MAX)
		out_of_memory();
	tickets = xreallocarray(NULL, nr, sizeof(*tickets));
	for (size_t i = 0; i < nr; i++) {
		tickets[i] = (struct ticket){ order->key((char *)items + i * size, order->context),
					      i };
		ascends &= !i || tickets[i - 1].key <= tickets[i].key;
	}
	if (!ascends) {
		tickets = sort_tickets(tickets, nr);
		if (size <= LARGEST_GATHERED)
			gather_items(items, size, tickets, nr);
		else
			move_items(items, size, tickets, nr);
	}
	for (size_t first = 0, end = 0; order->compare && first < nr; first = end) {
		while (end < nr && tickets[end].key == tickets[first].key)
			end++;
		sort_ties((char *)items + first * size, end - first, size, order);
	}
	free(tickets);
}
