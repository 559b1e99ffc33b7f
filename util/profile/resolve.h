/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Resolves raw counts, by run-time address, into an event's tables. */
#ifndef BRPERF_PROFILE_RESOLVE_H
#define BRPERF_PROFILE_RESOLVE_H

#include "util/machine/call-chain.h"
#include "util/profile/event-tables.h"
#include "util/profile/raw-counts.h"

/* Turns one recording's run-time addresses into places, and its raw counts into tables. */
struct resolver {
	struct profile *profile;
	struct session *session;
	struct profile_recordings *recordings; /* the profile's, but on a second thread */
	VEC(struct event_tables *) tables; /* by event->index; NULL for one without samples */
	struct event_tables *timer;
	HASH(struct sample_context) contexts;
	VEC(struct step) steps;
	struct call_chain call_chain;
	VEC(struct place) chain;
};

struct event_tables *resolver_add_tables(struct resolver *resolver, const struct event *event);

static inline struct event_tables *resolver_tables(struct resolver *resolver,
						   const struct event *event)
{
	if (likely(event->index < resolver->tables.nr && resolver->tables.v[event->index]))
		return resolver->tables.v[event->index];
	return resolver_add_tables(resolver, event);
}

/* Those of the first event that records stacks, even if it has none; or NULL. */
struct event_tables *resolver_stack_tables(struct resolver *resolver);

static inline bool hits_are_costs(const struct event_tables *tables,
				  const struct profile_config *config)
{
	if (tables->head.event->is_timer)
		return config->ranges;
	return config->costs && tables->samples_time && !tables->head.event->has_branches;
}

/* Whether --dsos or --symbols leave the address out. @map may be NULL. */
bool resolver_filters_out(const struct resolver *resolver, const struct map *map, u64 address);
/* Empties @counts. No thread may be in the session meanwhile. */
void resolver_fold(struct resolver *resolver, struct raw_counts *counts);
/* Shows a stack to config.visit_stack. */
void resolver_visit(struct resolver *resolver, const struct session_item *item);
void resolver_free(struct resolver *resolver);

/* Replaces what the stacks gave by the true counts, if the recording has them and they apply. */
void use_exact_counts(struct resolver *resolver, const struct map *const *fact_maps);

#endif
