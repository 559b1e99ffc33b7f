/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hash tables in which one event's profile is built up. */
#ifndef BRPERF_PROFILE_EVENT_TABLES_H
#define BRPERF_PROFILE_EVENT_TABLES_H

#include "util/profile/profile.h"

typedef HASH(struct tally) tally_table;
typedef HASH(struct cost_tally) cost_table;

/* The tables in @head but the timeline stay empty until event_tables_finish(). */
struct event_tables {
	struct profile_event head;
	HASH(struct range) ranges;
	HASH(struct edge) edges;
	HASH(struct hit) hits;
	HASH(struct cycle_bin) bins;
	HASH(struct entry_path) paths;
	HASH(struct stack_tally) stack_tallies;
	tally_table sample_tallies, branch_tallies;
	cost_table costs;
	/* How many of the sampling event a stack holds: by this counter, or else by its entries. */
	bool samples_branches;
	int own_counter;
	bool samples_time;
};

struct event_tables *event_tables_new(const struct event *event, const struct header *header);
void event_tables_free(struct event_tables *tables);

void event_tables_add_range(struct event_tables *tables, const struct range *range);
void event_tables_add_edge(struct event_tables *tables, const struct edge *edge);
void event_tables_add_hit(struct event_tables *tables, const struct hit *hit);
void event_tables_add_path(struct event_tables *tables, const struct entry_path *path);
void event_tables_add_stack(struct event_tables *tables, const struct stack_tally *tally);
void tallies_add(tally_table *tallies, const struct tally *tally);
void costs_add(cost_table *costs, const struct cost_tally *tally);
int compare_cost_tallies(const void *left, const void *right);

/* Names the counters and the origin of the figures, which a stream may tell only at its end. */
void event_tables_describe(struct event_tables *tables, struct notes *notes);
/* Works out the total and the source of the cycles, once a recording's ranges are all there. */
void event_tables_total(struct event_tables *tables);
/* Adds @more, and frees it. Counters are matched by name. */
void event_tables_merge(struct event_tables *tables, struct event_tables *more,
			struct notes *notes);
/* Sorts the tables, and moves them into the head. */
void event_tables_finish(struct event_tables *tables);

#endif
