/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The profile: each event's ranges, edges and samples, by binary and address. */
#ifndef BRPERF_PROFILE_PROFILE_H
#define BRPERF_PROFILE_PROFILE_H

#include "util/machine/session.h"
#include "util/profile/branch-counter.h"
#include "util/profile/call-stacks.h"
#include "util/profile/cost.h"
#include "util/profile/pass-stats.h"

/*
 * The sums that every view reads, of one recording or several:
 *
 *	profile_new(), profile_read() for each session, profile_finish(), and then only look.
 *
 * It borrows from the sessions, so free it first. Addresses are util/sym's: ELF addresses. Over
 * several recordings, one struct binary stands for all that have its build-id.
 */

/* An order that is the same in every run; no binary comes last. */
int binary_order(const struct binary *a, const struct binary *b);
int place_order(struct place a, struct place b);
/* NULL if there is none. */
const struct symbol *place_symbol(struct place place);
/* False if it has none. */
bool place_line(struct place place, struct source_line *line);
/* The same in the function that holds the code: of inlined code, the line that calls it. */
bool place_own_line(struct place place, struct source_line *line);
bool place_is_inlined(struct place place);
/* The innermost first; the last is in the function that holds the code. 0 without a line. */
size_t place_frames(struct place place, struct source_frame frames[MAX_SOURCE_FRAMES]);
/* "libc.so.6", "[kernel.kallsyms]"; "[unknown]" for NULL. */
const char *binary_label(const struct binary *binary);

/*
 * The start of a stack's oldest entry, and of a range that is implausible: it runs backwards,
 * leaves its map or is longer than LONGEST_RANGE. The branch that ends it still counts.
 */
#define NO_START UINT64_MAX
#define LONGEST_RANGE 65536
/* Code without symbols is one stretch until so many bytes did not run. */
#define STRETCH_GAP 512

/* Code that ran straight, from a branch's target to the next taken branch. */
struct range {
	struct range_key {
		struct binary *binary;
		u64 start, end; /* the first and the last instruction */
	} key;
	struct pass_stats stats;
	bool filtered_out; /* by --dsos or --symbols: it counts in totals, but is not listed */
};

typedef VEC(struct range) range_vec;

static inline struct place range_end(const struct range_key *range)
{
	return (struct place){ range->binary, range->end };
}

/* By binary, end, start. */
int range_order(const struct range_key *a, const struct range_key *b);

/* A taken branch. */
struct edge {
	struct edge_key {
		struct place from, to;
	} key;
	u64 count;
	double mispredicts;
	u8 type; /* PERF_BR_*; UNKNOWN without -j save_type */
	bool filtered_out; /* at both ends */
};

/* Plain samples at one instruction. */
struct hit {
	struct place key;
	u64 samples, period;
	bool filtered_out;
};

/* How often a range took so many cycles. Only for measured cycles. */
struct cycle_bin {
	struct cycle_bin_key {
		struct range_key range;
		u64 cycles;
	} key;
	u64 count;
};

/* The passes through a range that came from one branch. */
struct entry_path {
	struct entry_path_key {
		struct range_key range;
		struct place from;
	} key;
	u64 count, timed, cycles;
};

/* What tallies are kept apart by, besides their places. The other fields of their keys are 0. */
enum tally_field {
	TALLY_COMM = 1 << 0,
	TALLY_THREAD = 1 << 1,
	TALLY_CPU = 1 << 2,
	TALLY_CYCLES = 1 << 3,
	TALLY_MISPREDICT = 1 << 4,
};

enum prediction { PREDICTION_UNKNOWN, PREDICTION_RIGHT, PREDICTION_WRONG };

/* The raw material of the overhead and branch tables. A plain sample is at @to. */
struct tally {
	struct tally_key {
		struct place from, to;
		const char *comm;
		const struct thread *thread;
		u64 members; /* branches: bit i says that they count for the group's i-th event */
		u32 cpu;
		u16 cycles;
		u8 prediction;
		u8 cpumode; /* the sample's, where @to is not mapped */
	} key;
	u64 samples, period;
	bool filtered_out;
};

/* The raw material of util/profile/cost-groups.h: a range, or the timer's samples at one address.
 */
struct cost_tally {
	struct cost_tally_key {
		struct range_key code;
		const char *comm;
		const struct thread *thread;
		u64 cpu;
	} key;
	struct cost cost; /* a range's instructions may be left to decoding */
	double mispredicts; /* the part of its misses that are the last branch's */
	bool filtered_out;
};

int owner_order(const char *a_comm, const struct thread *a, const char *b_comm,
		const struct thread *b);
/* By code, and then by owner. */
int cost_tally_order(const struct cost_tally *a, const struct cost_tally *b);

/* Where an event's costs have their time from. A sum has the last of its parts' sources. */
enum time_source {
	TIME_UNKNOWN,
	TIME_FROM_SAMPLES, /* of a clock or of cycles, without stacks */
	TIME_FROM_STACKS, /* their cycles */
	TIME_FROM_TIMER, /* the software recorder's samples */
	TIME_FROM_ESTIMATES, /* its blocks, in a file that lacks those samples */
};

/* What the software recorder tells of its runs. 0 is unknown. */
struct run_summary {
	bool is_known, exact;
	bool lacks_facts; /* the recorder was killed, or the file is cut */
	u64 wall_ns, user_ns, kernel_ns, asleep_ns;
	u64 bursts, timer_samples;
	double guessed_share; /* of the time, in code whose speed nothing has measured */
};

/* The event's bit in a tally's members; 0 if its group is too large. */
static inline u64 member_bit(const struct event *event)
{
	u32 index = event->index - event->leader->index;

	return index < 64 ? BIT(index) : 0;
}

enum cycles_source { CYCLES_NONE, CYCLES_MEASURED, CYCLES_ESTIMATED };

/* "none", "measured", "estimated". */
const char *cycles_source_name(enum cycles_source source);

/* What one event saw. In a :S group the stacks are the leader's, and each member has hits. */
struct profile_event {
	const struct event *event; /* in the first recording that has it */
	const struct header *header; /* of that recording */
	u64 samples, period; /* plain samples */
	u64 stacks, entries; /* as recorded, also if @exact */
	/* What --comms, --pid and --tid left out, in a session with config.keep_filtered. */
	struct {
		u64 samples, period, entries;
		struct cost cost; /* only the timer's */
	} others;
	u64 implausible; /* ranges that lost their start */

	enum cycles_source cycles_source;
	bool exact; /* counts are how often code ran, not how often it was seen */
	enum mismatch mismatch; /* but in a run that differed from the timed one */
	bool modelled_mispredicts;
	bool has_executions; /* and its costs are of the whole run */
	enum time_source time_source;
	struct run_summary run;
	u32 nr_counters;
	struct branch_counter counters[PROFILE_MAX_COUNTERS]; /* as in struct pass_stats */
	struct pass_stats total; /* of all ranges */

	VEC(struct range) ranges; /* by binary, end, start */
	/* Likewise: code that took time, but is in no stack. Without executions if in no burst. */
	range_vec unsampled;
	VEC(struct cost_tally) costs; /* in cost_tally_order() */
	VEC(struct edge) edges; /* by from, to */
	VEC(struct hit) hits; /* by place */
	VEC(struct cycle_bin) bins; /* by range, cycles */
	VEC(struct entry_path) paths; /* by range, from */
	/* In no order. A group's leader holds the branch tallies of all its members. */
	VEC(struct tally) sample_tallies, branch_tallies;
	/* Plain samples by call stack, in no order; and one by one, in each recording's order. */
	VEC(struct stack_tally) stack_tallies;
	VEC(struct timeline_sample) timeline;
	u64 tallied_branches; /* those that count for this event */
	bool exact_tallies; /* the branch tallies are true counts too */
};

static inline bool event_has_stacks(const struct profile_event *event)
{
	return event->stacks || event->exact;
}

static inline const char *count_source_name(const struct profile_event *event)
{
	return !event->exact ? "sampled" : event->mismatch ? "unmatched" : "exact";
}

/* Whether shares of time are by pass_stats.run_cycles, and not by the cycles of the stacks. */
static inline bool event_has_run_cycles(const struct profile_event *event)
{
	return event->time_source >= TIME_FROM_TIMER && event->total.run_cycles > 0;
}

/* What shares of the event's time are made of. */
static inline double cycles_spent(const struct profile_event *event, const struct pass_stats *stats)
{
	return event_has_run_cycles(event) ? stats->run_cycles : stats->cycles;
}

static inline bool cost_is_unsure(const struct profile_event *event, const struct cost *cost)
{
	return event->time_source >= TIME_FROM_TIMER && cost->samples < SURE_TIMER_SAMPLES;
}

/* From the counter of misses if there is one, since only it sees branches that were not taken. */
double misses_of(const struct profile_event *event, const struct pass_stats *stats);

struct profile_thread {
	const struct thread *key;
	u64 samples; /* not the timer's */
	u64 timer_ns;
};

/* One entry of a stack, resolved: the range that led to a branch, and where the branch went. */
struct step {
	struct range_key range;
	struct place target;
	u16 cycles;
	u8 type;
	bool mispredicted;
};

struct resolved_stack {
	const struct sample *sample;
	const struct step *steps; /* oldest first */
	size_t nr_steps;
	/* With config.visit_chains: in user space, the instruction and then return addresses. */
	const struct place *chain;
	size_t chain_length;
};

/* Each part costs time, so ask only for what the view shows. */
struct profile_config {
	bool ranges; /* and edges */
	bool without_edges;
	bool hits;
	bool details; /* bins and paths */
	bool sample_tallies, branch_tallies;
	bool stack_tallies, timeline; /* and the call stacks that they name */
	bool branch_history; /* a sample's branches lie in its stack, right under its address */
	const char *caller; /* only what ran inside calls of this function; may be NULL */
	u32 max_stack; /* frames, from the innermost; 0 for all */
	bool tally_cycles; /* a branch tally's period is its cycles, not its count */
	bool executions; /* in hardware stacks too, by the periods of their samples */
	bool costs; /* and so ranges; for the whole run if @executions, or in software */
	unsigned int tally_fields;
	/* All stacks go to events.v[0], whatever their event, with the counters matched by name. */
	bool merge_events;
	bool merge_pmus; /* a hybrid CPU has each event once, under the first PMU's name */

	struct runs *runs; /* gets each run and its samples; may be NULL */

	/* Sees each stack in time order: one call at a time, but on any thread. May be NULL. */
	void (*visit_stack)(void *context, const struct resolved_stack *stack);
	void *visit_context;
	bool visit_chains;
	/* On the caller's thread. @done is in [0, 1], or negative if unknown. False cancels. */
	bool (*progress)(void *context, double done, u64 samples);
	void *progress_context;
};

struct profile {
	struct profile_config config;
	/* Those with samples, in the recording's order. Recordings share one by its name. */
	VEC(struct profile_event *) events;
	/*
	 * The software engine's timer, which is not among @events; NULL if it has no samples. Its
	 * periods are nanoseconds. It has hits, sample tallies, stack tallies and a timeline.
	 */
	struct profile_event *timer;
	struct call_stacks call_stacks;
	bool saw_caller; /* config.caller */
	HASH(struct profile_thread) threads; /* in order of appearance */
	u64 lost_samples;
	struct notes notes;

	struct profile_recordings *recordings;
};

struct profile *profile_new(const struct profile_config *config);
/*
 * Adds all the samples of @session, which must have been opened with config.hold. After -1 the
 * profile has what preceded the fault. A cancelled read fails with err->errnum ECANCELED.
 */
int profile_read(struct profile *profile, struct session *session, struct error *err);
void profile_finish(struct profile *profile);
void profile_free(struct profile *profile);

/* The event whose samples stand for time: the timer, or else cycles or a clock. May be NULL. */
const struct profile_event *profile_time(const struct profile *profile);
/* Whether its periods are nanoseconds. */
bool event_is_clock(const struct event *event);
bool event_counts_cycles(const struct event *event);

/*
 * Each gives the first of @nr neighbours in the event's table. Ranges and costs that END in [low,
 * high); edges that LEAVE from there; hits there; the bins and paths of the ranges that end at
 * @end.
 */
const struct range *profile_ranges_in(const struct profile_event *event,
				      const struct binary *binary, u64 low, u64 high, size_t *nr);
const struct range *profile_unsampled_in(const struct profile_event *event,
					 const struct binary *binary, u64 low, u64 high,
					 size_t *nr);
const struct cost_tally *profile_costs_in(const struct profile_event *event,
					  const struct binary *binary, u64 low, u64 high,
					  size_t *nr);
const struct edge *profile_edges_in(const struct profile_event *event, const struct binary *binary,
				    u64 low, u64 high, size_t *nr);
const struct hit *profile_hits_in(const struct profile_event *event, const struct binary *binary,
				  u64 low, u64 high, size_t *nr);
const struct cycle_bin *profile_bins_at(const struct profile_event *event, struct place end,
					size_t *nr);
const struct entry_path *profile_paths_at(const struct profile_event *event, struct place end,
					  size_t *nr);

/* The software recorder's estimate for a stretch of code, over all recordings. False if none. */
bool profile_estimate(const struct profile *profile, struct range_key range,
		      struct estimate *estimate);
/* The same for a part of one of the recorder's blocks, which gets its share by @instructions. */
double profile_estimate_part(const struct profile *profile, struct range_key range,
			     u32 instructions);

/* Reads on all cores the source lines that these places are about to be asked for. Sorts them. */
void places_prefetch_lines(struct place *places, size_t nr);
void places_prefetch_own_lines(struct place *places, size_t nr);

/* Copies up to @size bytes of code, from the binary or from the recording; gives how many. */
size_t profile_read_code(const struct profile *profile, struct place place, u8 *buf, size_t size);

#endif
