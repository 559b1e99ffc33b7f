/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes small recordings of branch stacks, with counters two bits wide, and reports on them. */
#ifndef BRPERF_TESTS_UNIT_STACKS_H
#define BRPERF_TESTS_UNIT_STACKS_H

#include "ui/report.h"
#include "util/data/writer.h"

#define STACKS_PID 100
#define STACKS_BASE 0x400000 /* where STACKS_PID has "/no/such/app", from offset 0 */
#define STACKS_APP "/no/such/app"

struct stacks_config {
	const char *const *counters; /* the group's events, up to a NULL; NULL: branches, misses */
	u32 second_group; /* the index of its leader in @counters; 0: there is none */
	bool software;
	u64 branch_filter; /* 0: any */
	u8 build_id; /* every byte of the app's; 0: none */
	const char *app; /* NULL: STACKS_APP */
	const char *version; /* of the recorder; may be NULL */
};

struct stacks {
	char path[256];
	struct header header;
	struct writer *writer;
	const struct event *leader; /* of the group that the next stacks are for */
	u64 time, totals;
	u64 period; /* of the next stacks */
};

/* A taken branch in the app, by offsets. */
struct jump {
	u64 from, to;
	u16 cycles;
	u8 counters[2];
	bool mispredicted;
};

#define JUMP(...) ((struct jump){ .from = __VA_ARGS__ })

void stacks_begin(struct stacks *stacks, const struct stacks_config *config);
void stacks_map(struct stacks *stacks, u32 pid, const char *path, u64 start);
/* Newest first, as in the file. */
void stacks_add_entries(struct stacks *stacks, u32 pid, const struct branch_entry *entries,
			const u64 *counters, u32 nr);
/* Oldest first, as they ran. */
void stacks_add_jumps(struct stacks *stacks, u32 pid, u64 base, const struct jump *jumps, u32 nr);
#define STACKS_ADD(stacks, ...)                                                                \
	({                                                                                     \
		const struct jump jumps_[] = { __VA_ARGS__ };                                  \
		stacks_add_jumps(stacks, STACKS_PID, STACKS_BASE, jumps_, ARRAY_SIZE(jumps_)); \
	})
/* So many samples of the software timer, of a millisecond each, at an offset in the app. */
void stacks_add_time(struct stacks *stacks, u32 pid, u64 offset, u32 samples);
/* @facts may be NULL. */
void stacks_end(struct stacks *stacks, const struct facts *facts);
void stacks_remove(struct stacks *stacks);

/* The tables as report --stdio -t ';' prints them, and then the notes. The caller frees it. */
char *stacks_report(const struct stacks *stacks, struct report_options options);

/* Each text must be in the report; one that starts with '!' must not. */
#define EXPECT(stacks, options, ...) \
	stacks_expect(stacks, options, (const char *const[]){ __VA_ARGS__, NULL })
void stacks_expect(const struct stacks *stacks, struct report_options options,
		   const char *const *texts);

#endif
