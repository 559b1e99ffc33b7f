/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How figures and places read, in every view. All is unpadded and safe for a terminal. */
#ifndef BRPERF_UI_FORMAT_H
#define BRPERF_UI_FORMAT_H

#include "util/base/out.h"
#include "util/profile/blocks.h"

/* As "%.*f", but faster. */
void format_fixed(struct out *out, double value, unsigned int decimals);
/* "39.66%" */
void format_percent(struct out *out, double percent);
/* "950", "15.5K", "2.1M", "3.0G" */
void format_scaled(struct out *out, double value);
/* One decimal below 100: "4.5", "312". */
void format_cycles(struct out *out, double cycles);
/* "3.02 s", "51.3 ms", "0" */
void format_duration(struct out *out, double ns);
/* "1.52"; "1.5?" if unsure; "-" if it has none. */
void format_cost_ipc(struct out *out, const struct profile_event *event, const struct cost *cost);
/* A block's average: "4.5"; "~4.5" if apportioned; "5?" if unsure; "-" if it has none. */
void format_block_cycles(struct out *out, const struct block *block);
#define REMARK_UNSURE "'?' Too few samples for a confident average; record a longer run"
#define REMARK_UNMATCHED "'?' The time of one run over the counts of another; record again"
#define REMARK_SKID \
	"A timer sample falls just after a slow instruction, and so at times on the next line"
/* A block's uncertainty: "+-12%", or "-". */
void format_block_error(struct out *out, const struct block *block);
/* A counter's average, with the digits that a rare event needs: "2", "1.97", "0.0021". */
void format_average(struct out *out, double average);

enum counter_style {
	COUNTERS_AS_LETTERS, /* perf's: "|AA  |B   |" */
	COUNTERS_AS_AVERAGES, /* "A=1.97 ,B=- " */
	COUNTERS_GRADED, /* as letters, but "b" for a rare event and "." for a very rare one */
};

/* Nothing if the event has no counters. */
void format_counters(struct out *out, const struct profile_event *event,
		     const struct pass_stats *stats, enum counter_style style);
/* Of all its branches, in an average pass; "-" if it was in no stack. */
void format_misses(struct out *out, const struct profile_event *event,
		   const struct pass_stats *stats);

/* A function's name; unless @verbose, with its template arguments shortened. */
void format_name(struct out *out, const char *name, bool verbose);
/* "main+69", or "0x1a5c2" without a symbol. */
void format_symbol_offset(struct out *out, struct place place);
/* "tchain.c:7". False, and nothing, if there is no line. */
bool format_source_line(struct out *out, struct place place);
/* The same for the function that holds the code: of inlined code, the line that calls it. */
bool format_own_line(struct out *out, struct place place);
/*
 * "[tchain.c:7 -> tchain.c:8]": own lines of its ends, the lower first. Without lines,
 * "[main+69 -> main+167]". "?" for NO_START.
 */
void format_range(struct out *out, struct range_key range);
/* The same with the first instruction's line first, even if it is the higher. */
void format_range_as_perf(struct out *out, struct range_key range);
/* For a narrow screen: "tchain.c:7-8", "tchain.c:7", "main+69-167". */
void format_short_range(struct out *out, struct range_key range);

/* These append lines, kept in @arena, that are not yet safe for a terminal. */

/* "Branch counter abbr list:" and what follows it. Nothing if the event has no counters. */
void describe_counters(string_vec *lines, struct arena *arena, const struct profile_event *event);
/* What COUNTERS_GRADED adds to that. */
void describe_grades(string_vec *lines);
/* Whether cycles are measured or estimated, counts exact, and counters modelled. */
void describe_origins(string_vec *lines, struct arena *arena, const struct profile_event *event);

#endif
