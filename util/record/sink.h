/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes both engines' records, and completes the recording's header. */
#ifndef BRPERF_RECORD_SINK_H
#define BRPERF_RECORD_SINK_H

#include "util/data/facts.h"
#include "util/record/proc.h"
#include "util/record/request.h"

struct perf_event_attr;
struct perf_event_header;
struct writer;

/* Where both engines put their records: the file, and all that its header needs. */
struct sink;

struct sink_event {
	const char *name;
	const struct perf_event_attr *attr;
	const u64 *ids;
	size_t nr_ids;
	u32 leader; /* index of its group's first event, or its own */
	const char *group_name; /* may be NULL */
};

struct sink_config {
	const struct record_request *request;
	const struct sink_event *events;
	size_t nr_events;
	/*
	 * The software engine's: they describe a PMU "cpu" in place of the machine's own, and
	 * @branches allows writer_rewrite().
	 */
	unsigned int branches, branch_counter_nr, branch_counter_width;
	const void *tracing_data; /* the formats of tracepoints, or NULL */
	size_t tracing_data_size;
};

/* Of @config, only the request has to outlive the call. */
struct sink *sink_open(const struct sink_config *config, struct error *err);
/*
 * The command runs, so the next flush keeps an existing output as NAME.old. Until then a mistyped
 * command costs no file. An exec or a sample implies it, and so does having no command.
 */
void sink_begin(struct sink *sink);

/*
 * A write error sticks, and later records are dropped: an engine polls sink_failed() or
 * sink_flush() to stop early, and sink_finish() reports the cause.
 */
bool sink_failed(const struct sink *sink);
/* Hands what is buffered to the kernel, so that it outlives a killed recorder. */
int sink_flush(struct sink *sink);

/*
 * A whole record in the layout of the events. The sink counts samples and losses, and follows
 * MMAP2 and FORK records to know which binaries have samples.
 */
void sink_record(struct sink *sink, const struct perf_event_header *bytes);
/* For a sample that goes straight to the writer: the binary at @address needs its build-id. */
void sink_note_address(struct sink *sink, u32 pid, u64 address);
/* PERF_RECORD_LOST or _LOST_SAMPLES, as of the newest sample. */
void sink_lost(struct sink *sink, u32 type, u64 count);
/* No later record will be older than those before the previous round. */
void sink_end_round(struct sink *sink);

/* Who and when, for a record that we make up. It belongs to the first event. */
struct sink_origin {
	u32 pid, tid;
	u64 time;
};

void sink_map(struct sink *sink, struct sink_origin origin, const struct proc_map *map);
void sink_comm(struct sink *sink, struct sink_origin origin, const char *comm, bool exec);
void sink_fork(struct sink *sink, struct sink_origin origin, u32 parent_pid, u32 parent_tid);
void sink_exit(struct sink *sink, struct sink_origin origin, u32 parent_pid, u32 parent_tid);

#define MAX_CALLERS 1021
#define LONGEST_CALL_CHAIN (MAX_CALLERS + 3)

/* Zeroed says that the stack was not unwound. */
struct callers {
	const u64 *addresses; /* return addresses, innermost first */
	u32 nr;
	bool cut; /* they do not reach the thread's start */
};

/* Fills in a sample's call chain, and gives its length. */
u32 call_chain_make(u64 chain[LONGEST_CALL_CHAIN], u64 ip, struct callers callers);

/* Where the software engine's timer found a thread. */
struct time_sample {
	struct sink_origin origin;
	u64 ip;
	u64 ns; /* of CPU time in user space that it stands for */
	struct callers callers;
	u32 cpu;
};

/* With -g it is an ordinary sample. Otherwise it is hidden from perf and from `script`. */
void sink_time_sample(struct sink *sink, const struct time_sample *tick);
const struct event *sink_timer(const struct sink *sink);
/* For writer_rewrite(): whether the record is any sample but the timer's, hidden or not. */
bool sink_is_burst_sample(const struct sink *sink, const struct perf_event_header *bytes);

/* The threads, their names and the executable maps of a process that is running already. */
int sink_process(struct sink *sink, u32 pid, u64 time, struct error *err);
/* The maps of the kernel and its modules. */
void sink_kernel(struct sink *sink, struct notes *notes);

/* What the records so far have told. */
struct sink_counts {
	u64 lost, throttles;
	u64 forks; /* new threads and processes */
	u64 stacks; /* samples with at least one branch */
	u64 timed_stacks; /* of those, the ones with cycles */
};

const struct sink_counts *sink_counts(const struct sink *sink);

struct writer *sink_writer(struct sink *sink);
/* One more header feature, such as FACTS_FEATURE_BIT. @data is copied. */
void sink_add_feature(struct sink *sink, unsigned int bit, const void *data, size_t size);

/* After any facts. Does nothing without --repeat. */
void sink_add_repeats(struct sink *sink, const fact_repeat_vec *repeats);
u64 sink_newest_time(const struct sink *sink);

/*
 * Writes the header, fills the build-id cache and the counts in @result, and frees the sink, also
 * when it fails.
 */
int sink_finish(struct sink *sink, struct record_result *result, struct notes *notes,
		struct error *err);
/* Frees the sink. A recording that never began leaves no trace; one that did stays unfinished. */
void sink_discard(struct sink *sink);

#endif
