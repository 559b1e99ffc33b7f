/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_PROFILE_RESOLVE_H
#define BRPERF_PROFILE_RESOLVE_H

#include "util/profile/count.h"
#include "util/profile/sums.h"

/* Turns one recording's run-time addresses into places, and its raw counts into sums. */
struct resolver {
	struct profile *profile;
	struct session *session;
	VEC(struct sums *) sums; /* by event->index; NULL for one without samples */
	HASH(struct context) contexts;
	VEC(struct step) steps;
};

struct sums *resolver_add_sums(struct resolver *resolver, const struct event *event);

static inline struct sums *resolver_sums(struct resolver *resolver, const struct event *event)
{
	if (likely(event->index < resolver->sums.nr && resolver->sums.v[event->index]))
		return resolver->sums.v[event->index];
	return resolver_add_sums(resolver, event);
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
