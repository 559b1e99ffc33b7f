/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records, decoded. The reader gives these structures and the writer takes them. */
#ifndef BRPERF_DATA_RECORD_H
#define BRPERF_DATA_RECORD_H

#include "util/base/out.h"
#include "util/data/header.h"

#define RECORD_MAX_SIZE 65535
#define NO_PID ((u32)-1)
#define NO_CPU ((u32)-1)
/* Ends a call chain whose outer frames are missing. To perf it is a marker with nothing after it.
 */
#define CALL_CHAIN_CUT PERF_CONTEXT_USER

/* One event's running total, from PERF_SAMPLE_READ. */
struct read_value {
	u64 value, id, lost;
};

/* An event that a sample counts for. */
struct event_period {
	const struct event *event;
	u64 period;
};

struct sample_regs {
	u64 abi; /* 0: there are no values */
	const u64 *values; /* one for each bit of the attribute's mask */
};

/*
 * A field that the event's sample_type lacks is 0, but for pid, tid and cpu (NO_PID, NO_CPU) and
 * the period (the attribute's). Arrays are aligned and in the host's byte order.
 */
struct sample {
	const struct event *event; /* the one that fired: in a :S group, the leader */
	u8 cpumode; /* PERF_RECORD_MISC_USER, ... */
	bool exact_ip;
	u32 pid, tid, cpu;
	u64 time, id, stream_id;
	u64 ip, addr, period;

	u32 nr_branches, nr_callchain;
	const struct branch_entry *branches; /* newest first; see event->has_ranges */
	const u64 *counters; /* one for each branch, or NULL; see event_counter() */
	u64 hw_idx;
	const u64 *callchain; /* innermost first, with PERF_CONTEXT_* markers */

	/*
	 * From the reader: the event with its period; with PERF_SAMPLE_READ, each member of the
	 * group whose count moved since the last sample, with the difference. perf shows the sample
	 * once for each. @periods and @reads last only until the next record.
	 */
	u32 nr_periods, nr_reads;
	const struct event_period *periods;
	const struct read_value *reads;
	u64 time_enabled, time_running;

	u32 raw_size;
	const u8 *raw; /* in the byte order of the recording host */
	struct sample_regs user_regs, intr_regs;
	u64 stack_size, stack_used;
	const u8 *stack;
	u64 aux_size;
	const u8 *aux;
	u64 weight, data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
};

/* MMAP and MMAP2. */
struct record_mmap {
	u32 pid, tid;
	u64 start, len, pgoff;
	u32 maj, min; /* these four, or else a build-id */
	u64 ino, ino_generation;
	u8 build_id_size;
	u8 build_id[RECORDED_BUILD_ID_SIZE];
	u32 prot, flags; /* for MMAP, prot is PROT_EXEC or 0 */
	const char *path;
};

struct record_comm {
	u32 pid, tid;
	bool exec;
	const char *name;
};

/* FORK and EXIT. */
struct record_task {
	u32 pid, ppid, tid, ptid;
	u64 time;
};

/* LOST, and LOST_SAMPLES without the id. */
struct record_lost {
	u64 id, count;
};

/* THROTTLE and UNTHROTTLE. */
struct record_throttle {
	u64 time, id, stream_id;
};

struct record_ksymbol {
	u64 addr;
	u32 len;
	u16 type, flags;
	const char *name;
};

struct record {
	u32 type; /* PERF_RECORD_* */
	u16 misc;
	bool hidden; /* a sample that lies inside a record which perf passes over */
	const struct perf_event_header *bytes; /* the whole record, when it was decoded */
	u64 offset; /* in its file; for one that was compressed, that of the wrapper */
	union {
		struct record_mmap mmap;
		struct record_comm comm;
		struct record_task task;
		struct record_lost lost;
		struct record_throttle throttle;
		struct record_ksymbol ksymbol;
	};
	/*
	 * Other kernel records have event, cpumode, pid, tid, time, id, stream_id and cpu from
	 * their sample id. The event is NULL for the tool's records.
	 */
	struct sample sample;
};

/*
 * A sample of the timer that stands for no time tells the callers of its thread's next branch
 * stacks. Its ip is how many outer callers stay as they were, and its chain has the others.
 */
static inline bool sample_is_context(const struct sample *sample)
{
	return sample->event->is_timer && !sample->period;
}

/* Room for what decoding cannot borrow. Zeroed is empty. */
typedef VEC(struct read_value) read_value_vec;

/*
 * @bytes is aligned to 8, in the host's order, and as long as it says. Gives -1 if it is damaged.
 * Leaves the periods empty. The header must have been through header_link().
 */
int record_decode(struct record *record, const struct perf_event_header *bytes,
		  const struct header *header, read_value_vec *reads);

/*
 * Appends a record of any type in the union, a sample, or a type that has no body. The layout is
 * that of record->sample.event, which the kernel's types need. An id of 0 stands for the event's
 * first. The cpumode and the flags that the fields imply are added to misc. Gives -1, and appends
 * nothing, if it would exceed RECORD_MAX_SIZE.
 */
int record_encode(const struct record *record, struct out *out);

/* The event of a sample, hidden or not, without decoding it. NULL for other records. */
const struct event *record_sample_event(const struct perf_event_header *bytes,
					const struct header *header);

/* A kernel record's time, or 0, without decoding it. */
u64 record_time(const struct perf_event_header *bytes, const struct header *header);

/* "MMAP2"; NULL for an unknown type. */
const char *record_type_name(u32 type);
/* "COND", "IND_CALL", ... as perf names them; NULL for an unknown type. */
const char *branch_type_name(const struct branch_entry *entry);
/* "SPEC_WRONG_PATH", ...; NULL if the entry does not say. */
const char *branch_spec_name(const struct branch_entry *entry);

/* Memory without a file, by the names that kernels give it. */
bool mmap_is_anonymous(const struct record_mmap *mmap);
/* A memfd or a shared file, which is as good as anonymous unless it is an ELF file. */
bool mmap_may_be_anonymous(const struct record_mmap *mmap);

#endif
