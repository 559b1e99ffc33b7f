/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An opened recording: what every view reads from. It owns all that it hands out. */
#ifndef BRPERF_MACHINE_SESSION_H
#define BRPERF_MACHINE_SESSION_H

#include "util/data/reader.h"
#include "util/machine/filter.h"
#include "util/sym/binary.h"

struct session_config {
	const char *path; /* "-": standard input. NULL: that if it is a pipe, or else perf.data */
	bool force;
	bool hold; /* see reader.h, and use reader_mark() and reader_release() on session->reader */
	bool all_records; /* yield the records that are not samples too, unfiltered */
	bool without_estimates; /* see reader.h */
	bool keep_filtered; /* yield, marked, the samples that fail only --comms, --pid or --tid */
	struct filter_options filter;
	struct binary_search search;
};

struct event_totals {
	u64 samples; /* before filtering; a :S sample counts for each event that moved */
	u64 lost; /* from LOST_SAMPLES */
};

struct session {
	struct reader *reader;
	const struct header *header;
	struct binaries *binaries;
	struct machine *machine;
	struct filter *filter;
	/* Lost samples, AUX data, missing binaries and the like. Print them at the end. */
	struct notes notes;

	/* So far. */
	u64 nr_samples, nr_filtered_out;
	u64 lost_samples; /* perf's "Total Lost Samples" */
	u64 lost_records; /* from LOST */
	VEC(struct event_totals) totals; /* by event->index */

	bool all_records, keep_filtered;
	bool hidden_samples; /* set it to get those that perf does not see, as the timer's */
};

struct session_item {
	const struct record *record;
	const struct sample *sample; /* NULL for other records */
	const struct thread *thread; /* for other records, that of their sample id, or NULL */
	const struct space *space; /* samples only */
	bool filtered_out;
};

/* NULL on failure. */
struct session *session_open(const struct session_config *config, struct error *err);
/* The same over a reader of the caller's making, which the session takes over, also on failure. */
struct session *session_open_reader(const struct session_config *config, struct reader *reader,
				    struct error *err);
void session_close(struct session *session);

/*
 * Gives 1 and the next sample that passes filter_wants_sample(), or 0 at the end, or -1 after all
 * that precedes a cut: show the results, and then fail with the error. --dsos and --symbols are up
 * to the view, which knows which addresses it shows.
 */
int session_next(struct session *session, struct session_item *item, struct error *err);

#endif
