/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The filters that select samples: --comms, --pid, --cpu, --time and their kin. */
#ifndef BRPERF_MACHINE_FILTER_H
#define BRPERF_MACHINE_FILTER_H

#include "util/machine/machine.h"

/*
 * The options that select samples, as the user typed them; NULL selects all. Lists are separated
 * by commas, and file://PATH stands for the lines of a file.
 */
struct filter_options {
	const char *comms, *pids, *tids, *dsos, *symbols;
	const char *cpus; /* "0,2-3" */
	const char *time; /* "1.5,2.5 4," in seconds; "10%/2,10%/3"; "0%-10%,30%-40%" */
};

struct filter;

/* NULL, with the option named in @err, if one is malformed or the recording cannot serve it. */
struct filter *filter_new(const struct filter_options *options, const struct header *header,
			  struct error *err);
void filter_free(struct filter *filter);

/* --comms, --pid, --tid, --cpu and --time. */
bool filter_wants_sample(const struct filter *filter, const struct sample *sample,
			 const struct thread *thread);
/* Whether any of those was given. */
bool filter_selects_samples(const struct filter *filter);
/* --cpu and --time alone, as perf has it for side-band records. */
bool filter_wants_moment(const struct filter *filter, const struct sample *sample);

/* Whether --dsos or --symbols was given. If not, nothing need be resolved to ask the next ones. */
bool filter_has_locations(const struct filter *filter);
/* --dsos, by short or full name. @map may be NULL. */
bool filter_wants_map(const struct filter *filter, const struct map *map);
/* --dsos and --symbols. An item of --symbols may also be an address in hex. */
bool filter_wants_location(const struct filter *filter, const struct location *location);

#endif
