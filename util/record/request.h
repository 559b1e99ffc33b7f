/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options and the result of `record`, for either engine. */
#ifndef BRPERF_RECORD_REQUEST_H
#define BRPERF_RECORD_REQUEST_H

#include <time.h>

#include "util/data/abi.h"
#include "util/record/control.h"
#include "util/record/events.h"

#define RECORD_DEFAULT_FREQ 4000

enum unwind_method { UNWIND_DEFAULT, UNWIND_NONE, UNWIND_FP, UNWIND_DWARF, UNWIND_LBR };

/* What the user asked of `record`, for either engine. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is only one */
struct record_request {
	/* With a command and a target as well, the command only sets the duration. */
	char **argv; /* NULL if there is no command */
	u32_vec pids, tids, cpus; /* -p, -t, -C */
	bool system_wide; /* -a */
	bool no_inherit; /* -i: children and new threads are not followed */
	bool force_inherit; /* they are, even where an old kernel takes :S away for it */

	struct event_list events;
	bool default_events; /* there was no -e */
	u64 branch_sample_type; /* PERF_SAMPLE_BRANCH_*; 0 for plain samples */
	bool default_branches; /* there was no -e, -b or -j */
	u64 freq; /* samples a second; 0 if there is a @period */
	u64 period;
	bool user_freq, user_period; /* -F, -c were given */
	struct control *control; /* -D, --control; may be NULL */
	const char *function; /* --function; may be NULL */
	bool has_clock; /* -k */
	clockid_t clock;
	bool call_graph; /* -g: perf too is to see the call chains */
	enum unwind_method unwinding; /* --call-graph */
	u32 stack_bytes; /* to copy for UNWIND_DWARF; 0 for the default */
	u64 extra_sample_type; /* PERF_SAMPLE_* from -d, -P, -W and --sample-cpu */
	bool thread_counts; /* -s */
	bool all_user, all_kernel;
	bool software_would_do; /* so messages may suggest --engine soft */
	bool verbose;
	size_t mmap_pages; /* -m, a power of two; 0 for the default */

	const char *output; /* "-" is standard output, and the command's then goes to stderr */
	int compression_level; /* -z; 0 for none */
	bool no_buildid; /* -B */
	bool no_buildid_cache; /* -N */
	char **command_line; /* the whole of ours, for the header */

	unsigned int repeat; /* how often to run the command; 0 is once too */
	bool exact;
	double overhead; /* percent; 0 for the default */
	bool no_anchors;
	const char *evidence_dump; /* a path, or NULL */
	unsigned int burst; /* branches; 0 for the default */

	/* An engine calls this once, when nothing more can fail before the command runs. */
	void (*announce)(void *context, const char *details);
	void *announce_context;
};

struct record_result {
	int wait_status; /* the command's, as from wait(); 0 if there was none */
	int fatal_signal; /* one that asked us to finish and that the command did not survive */
	int exec_status; /* after a failure: 126 or 127 if the command could not be run, else 0 */
	u64 samples;
	u64 bytes;
	u64 lost; /* records */
	char text[512]; /* what the engine adds to the closing line */
};

/* perf's unwinder reads .eh_frame through the maps of data. */
static inline bool request_maps_data(const struct record_request *request)
{
	return request->extra_sample_type & PERF_SAMPLE_ADDR || request->unwinding == UNWIND_DWARF;
}

static inline bool request_attaches(const struct record_request *request)
{
	return request->pids.nr || request->tids.nr;
}

static inline bool request_watches_cpus(const struct record_request *request)
{
	return request->system_wide || request->cpus.nr;
}

/* Whether the command is what is watched, and does not merely keep time. */
static inline bool request_is_for_command(const struct record_request *request)
{
	return !request_attaches(request) && !request_watches_cpus(request);
}

static inline bool request_starts_disabled(const struct record_request *request)
{
	return request->control && request->control->starts_disabled;
}

static inline bool request_may_switch(const struct record_request *request)
{
	return request->control && control_may_switch(request->control);
}

/* Appends the threads of -p and -t. */
int request_list_threads(const struct record_request *request, u32_vec *tasks, struct error *err);

/* @details, which may be NULL, goes on the line that names the engine. */
static inline void request_announce(const struct record_request *request, const char *details)
{
	if (request->announce)
		request->announce(request->announce_context, details);
}

#endif
