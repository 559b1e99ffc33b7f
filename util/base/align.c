// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/align.h"

/* Longer sequences are lined up a window at a time, which bounds the table. */
#define WINDOW 2048

/* The length of the longest common subsequence of each two tails. */
typedef u16 common_lengths[WINDOW + 1][WINDOW + 1];

static void fill(common_lengths common, const u64 *a, size_t nr_a, const u64 *b, size_t nr_b)
{
	for (size_t i = nr_a + 1; i--;) {
		for (size_t j = nr_b + 1; j--;) {
			if (i == nr_a || j == nr_b)
				common[i][j] = 0;
			else if (a[i] == b[j])
				common[i][j] = common[i + 1][j + 1] + 1;
			else
				common[i][j] = MAX(common[i + 1][j], common[i][j + 1]);
		}
	}
}

/* Moves @at on. The far half of a window that cuts a sequence is left to the next. */
static void align_window(common_lengths common, const u64_vec sequences[2], size_t at[2],
			 aligned_vec *rows)
{
	const u64 *a = sequences[0].v + at[0], *b = sequences[1].v + at[1];
	size_t left_a = sequences[0].nr - at[0], left_b = sequences[1].nr - at[1];
	size_t nr_a = MIN(left_a, WINDOW), nr_b = MIN(left_b, WINDOW), i = 0, j = 0;
	size_t most = MAX(left_a, left_b) > WINDOW ? WINDOW / 2 : WINDOW;

	fill(common, a, nr_a, b, nr_b);
	while (i < MIN(nr_a, most) && j < MIN(nr_b, most)) {
		bool same = a[i] == b[j], first = common[i + 1][j] >= common[i][j + 1];

		vec_push(rows, { { same || first ? at[0] + i : NO_COUNTERPART,
				   same || !first ? at[1] + j : NO_COUNTERPART } });
		i += same || first;
		j += same || !first;
	}
	at[0] += i;
	at[1] += j;
}

void align_sequences(const u64_vec sequences[2], aligned_vec *rows)
{
	common_lengths *common = xcalloc(1, sizeof(*common));
	size_t at[2] = { 0 };

	while (at[0] < sequences[0].nr && at[1] < sequences[1].nr)
		align_window(*common, sequences, at, rows);
	while (at[0] < sequences[0].nr)
		vec_push(rows, { { at[0]++, NO_COUNTERPART } });
	while (at[1] < sequences[1].nr)
		vec_push(rows, { { NO_COUNTERPART, at[1]++ } });
	free(common);
}
