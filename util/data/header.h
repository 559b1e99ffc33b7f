/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that a recording says besides its records: the reader fills it, and so does a recorder. */
#ifndef BRPERF_DATA_HEADER_H
#define BRPERF_DATA_HEADER_H

#include "util/base/arena.h"
#include "util/base/hash.h"
#include "util/data/abi.h"
#include "util/data/facts.h"

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEM,
	FEATURE_CMDLINE,
	FEATURE_EVENT_DESC,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUP_DESC,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHE,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEM_TOPOLOGY,
	FEATURE_CLOCKID,
	FEATURE_DIR_FORMAT,
	FEATURE_BPF_PROG_INFO,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	FEATURE_LAST, /* of those that we know */
	FEATURE_BITS = 256,
};

#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define UNLISTED_EVENT UINT32_MAX
#define TIMER_EVENT_NAME "cpu-clock:u" FACTS_SOFT_SUFFIX
/* Every event of the software engine has these, so its samples all begin alike. */
#define SOFT_SAMPLE_FIELDS                                                                        \
	(PERF_SAMPLE_CPU | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_PERIOD)
#define RECORDED_BUILD_ID_SIZE 20
#define MAX_BRANCH_COUNTERS 16 /* in a group */

/* Where a figure in the stacks comes from. */
enum origin {
	ORIGIN_HARDWARE,
	ORIGIN_SOFTWARE, /* counted by the software recorder; its cycles are estimates */
	ORIGIN_MODEL,
};

struct event {
	struct perf_event_attr attr;
	const char *name; /* header_link() makes one up where there is none */
	u64_vec ids; /* through header_add_id() */
	struct event *leader; /* itself, outside a group; members follow their leader */
	const char *group_name; /* of a leader; may be NULL */
	u32 index; /* in header->events; UNLISTED_EVENT for a timer that is not there */
	bool hidden; /* for the writer: its samples go into records that perf passes over */

	/* header_link() works out the rest. */
	u32 nr_members; /* of a leader, itself included */
	enum origin origin;
	bool is_timer; /* the software engine's: a period is nanoseconds in user space */
	bool has_branches; /* its samples have stacks of branches: not LBR call-stack mode */
	bool has_ranges; /* and every taken branch is there, so the code between two ran straight */
	bool has_call_stack; /* the stacks are open calls, innermost first */
	char letter[3]; /* in the counter legend: "A"; "" if it is no branch counter */
	/* The counters in its samples: the same for all members of a group. */
	u32 nr_counters, counter_width;
	const struct event *counters[MAX_BRANCH_COUNTERS];
};

static inline u64 event_counter_max(const struct event *event)
{
	return BIT(event->counter_width) - 1;
}

/* Counter @i of one entry's @packed counters. event_counter_max() means "this many or more". */
static inline u64 event_counter(const struct event *event, u64 packed, u32 i)
{
	return packed >> (i * event->counter_width) & event_counter_max(event);
}

static inline bool event_is_dummy(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

struct pmu_cap {
	const char *name, *value;
};

/* The capabilities of "cpu" are stored in CPU_PMU_CAPS, those of the others in PMU_CAPS. */
struct recorded_pmu {
	const char *name;
	u32 type;
	bool has_type; /* it is in PMU_MAPPINGS */
	const char *cpus; /* for the core PMUs of a hybrid CPU: "0-7" */
	VEC(struct pmu_cap) caps;
};

struct recorded_build_id {
	const char *path; /* "[kernel.kallsyms]" and "[vdso]" too */
	u8 cpumode; /* PERF_RECORD_MISC_USER or _KERNEL */
	u8 size;
	u8 bytes[RECORDED_BUILD_ID_SIZE];
};

struct raw_feature {
	const u8 *data;
	size_t size;
	bool present;
};

struct event_id {
	u64 key;
	struct event *event;
};

/* Zeroed is empty. A string that is NULL, or a number that is 0, is not in the file. */
struct header {
	VEC(struct event *) events;
	VEC(const struct event *) legend; /* the first event with each letter, from A on */
	const struct event *timer; /* the software engine's, whether or not it has samples */
	u32 time_offset; /* where the samples of all events have their time, or 0 if they differ */

	const char *hostname, *os_release, *version, *arch, *cpu_desc, *cpuid;
	u32 nr_cpus_available, nr_cpus_online;
	u64 total_mem_kb;
	string_vec cmdline;
	VEC(struct recorded_pmu) pmus;
	VEC(struct recorded_build_id) build_ids;
	u64 first_sample_time, last_sample_time;
	u64 clock_resolution_ns;
	struct {
		u32 id;
		u64 wall_ns, clock_ns; /* one moment, by the time of day and by that clock */
	} clock;
	struct {
		u32 type, level, ratio, mmap_len;
	} compression;

	/* Every feature that was read, undecoded; for writing, see header_set_feature(). */
	struct raw_feature features[FEATURE_BITS];

	/* From the reader alone. */
	const struct facts *facts; /* NULL unless the software recorder left them */
	const struct fact_names *names; /* NULL without facts of either engine */
	const struct fact_repeat *repeats; /* of either engine; none without --repeat */
	size_t nr_repeats;
	bool swapped; /* the file is in the other byte order */
	bool is_pipe;
	bool features_lost; /* the recorder was killed, or the file is cut */
	u64 data_offset, data_size;
	u64 directory_version;
	s64 modified; /* seconds since 1970 */
	bool world_readable; /* it is a file that anybody may read */

	HASH(struct event_id) ids;
	struct arena arena; /* for the strings above, if their owner likes */
};

extern const struct perf_event_attr timer_event_attr;

/* Copies its arguments; @name may be NULL. The event never moves. */
struct event *header_add_event(struct header *header, const struct perf_event_attr *attr,
			       const char *name);
void header_add_id(struct header *header, struct event *event, u64 id);
/* Adds it if it is new. Adding moves the others. */
struct recorded_pmu *header_pmu(struct header *header, const char *name);
void header_add_pmu_cap(struct header *header, const char *pmu, const char *name,
			const char *value);
void header_add_build_id(struct header *header, const char *path, u8 cpumode, const u8 *bytes,
			 size_t size);
/* A feature that has no field above, such as the tracing data or the facts. Copies @data. */
void header_set_feature(struct header *header, unsigned int bit, const void *data, size_t size);
/* Works out names, groups, counters and letters. The reader and the writer call it. */
void header_link(struct header *header);
void header_free(struct header *header);

static inline const struct event *header_find_event(const struct header *header, u64 id)
{
	const struct event_id *found = hash_find(&header->ids, id);

	return found ? found->event : NULL;
}

/* Whether brperf recorded it, and not perf or another tool. */
bool event_is_ours(const struct header *header, const struct event *event);

/* "CPU_TOPOLOGY"; NULL for an unknown bit. */
const char *feature_name(unsigned int bit);

#endif
