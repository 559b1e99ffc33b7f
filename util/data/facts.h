/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the software engine adds to a recording: estimates, exact counts and JIT code. */
#ifndef BRPERF_DATA_FACTS_H
#define BRPERF_DATA_FACTS_H

#include "util/base/arena.h"
#include "util/base/error.h"
#include "util/base/out.h"
#include "util/base/vec.h"

/*
 * What the software recorder knows beyond the stacks. Documentation/file-format.md gives the
 * layout, and facts-codec.h tells how to add to it.
 *
 * Code is named by object and offset, which hold across processes and runs. The offset is the
 * file offset, or the run-time address for code that has no file.
 */
#define FACTS_FEATURE_BIT 250 /* never set in a file that we write: see emit_file_feature() */
#define FACTS_VERSION 2

struct fact_object {
	const char *path; /* as in the MMAP2 records */
	u32 pid; /* of the process that holds code without a file ("//anon"); else 0 */
};

/* The estimate for a run of instructions that no recorded branch enters or leaves midway. */
struct fact_block {
	u32 object;
	u32 instructions;
	u64 start, end; /* the first and the last instruction */
	u32 timer_samples;
	u32 bursts; /* that saw it run */
	double executions; /* in the whole run: estimated, or true if facts.exact */
	double executions_error; /* their relative standard error; 0 if exact, or in version 1 */
	double cycles; /* of one execution */
};

/* From --exact: how often the range start..end ran and then branched to @target. */
struct fact_edge {
	u32 object, target_object;
	u64 start, end, target;
	u64 count;
	double mispredicts; /* modelled, of the ending branch */
	double misses; /* modelled, of every branch in the range */
	u32 instructions, branches, loads, stores; /* of one execution */
	u8 type; /* PERF_BR_* */
};

#define LONGEST_CODE_PIECE 65536

/* The bytes of code that has no file, as they were from @time on. */
struct fact_code {
	u32 pid;
	u32 size;
	u64 address;
	u64 time;
	const u8 *bytes;
};

/* Why the counts of --exact do not stand for the run that was timed. Files hold these numbers. */
enum mismatch {
	MISMATCH_NONE,
	MISMATCH_INTERRUPTED,
	MISMATCH_UNCOUNTED,
	MISMATCH_STATUS,
	MISMATCH_OUTPUT,
	MISMATCH_IO,
	MISMATCH_WORK,
	MISMATCH_CODE,
	MISMATCH_OTHER, /* also any that a later release adds */
};

/* Completes "the counting run ...". */
const char *mismatch_text(enum mismatch mismatch);

/* A file without a build-id, and what stands for one. */
struct fact_file {
	const char *path;
	const u8 *id;
	u32 id_size;
};

/* Of a process's perf map and jitdump, the entries near its samples. Either may be empty. */
struct fact_jit {
	u32 pid;
	u64 started; /* no later than the process, in nanoseconds since 1970 */
	const u8 *map, *dump;
	u32 map_size, dump_size;
};

/* These come from both engines. */
struct fact_names {
	VEC(struct fact_file) files;
	VEC(struct fact_jit) jits;
};

#define MAX_REPEATS 1000
#define REPEAT_ENDED_OTHERWISE 1 /* than the first, or by an interruption */

/* One run of --repeat. It has the samples from its start to the next one's. */
struct fact_repeat {
	u64 start_time; /* by the samples' clock */
	u64 wall_ns, user_ns, kernel_ns;
	u64 instructions, branches; /* from --exact; else 0 */
	u32 flags;
};

typedef VEC(struct fact_repeat) fact_repeat_vec;

/* A frame of the call stacks in which threads slept. */
struct fact_wait {
	u32 caller; /* the index of an earlier one, plus 1; or 0 */
	u32 object;
	u64 offset; /* inside the call, or the system call */
	u64 ns; /* of facts.asleep_ns, with this frame innermost */
};

struct facts {
	bool exact; /* @edges holds the taken branches that --exact counted */
	enum mismatch mismatch; /* with none, those are all of a whole run */
	double cycles_per_ns;
	u64 timer_period_ns;
	u64 timer_samples;
	u64 bursts;
	u64 wall_ns, user_ns, kernel_ns; /* of the run, over all its threads; 0 if unknown */
	const char *region; /* in words, if all this is for a part of the run; else NULL */
	u64 asleep_ns; /* of the wall time: no thread ran, or was ready to */
	VEC(struct fact_wait) waits;
	VEC(struct fact_object) objects;
	VEC(struct fact_block) blocks; /* by object, then start */
	VEC(struct fact_edge) edges;
	VEC(struct fact_code) code; /* by pid, then address, then time */
	struct fact_names names;
	fact_repeat_vec repeats; /* from both engines too */
	bool has_only_names; /* as read: they are the hardware engine's */
	struct arena arena;
};

/* @out is a memory buffer. */
void facts_encode(const struct facts *facts, struct out *out);
/* @out holds encoded facts without names, or nothing. */
void facts_append_names(const struct fact_names *names, struct out *out);
/* Likewise. */
void facts_append_repeats(const fact_repeat_vec *repeats, struct out *out);
/* The facts keep no pointer into @data. Free them after a failure too. */
int facts_decode(struct facts *facts, const void *data, size_t size, struct error *err);
void facts_free(struct facts *facts);

/* With fewer, a time is known to one digit at best. */
#define SURE_TIMER_SAMPLES 10

struct estimate {
	double cycles; /* of one pass from start to end */
	double error; /* the relative standard error of @cycles */
	u64 timer_samples;
	bool sure; /* false: too few samples for a number that a view should stand behind */
};

/* For the instructions from @start to @end inclusive. False if the facts have none of them. */
bool facts_estimate(const struct facts *facts, u32 object, u64 start, u64 end,
		    struct estimate *estimate);

/* Of the time: that of blocks whose executions are rough although many bursts have seen them. */
double facts_guessed_share(const struct facts *facts);

/* Copies what was kept of the code at @address, up to the first gap, and gives its length. */
size_t facts_read_code(const struct facts *facts, u32 pid, u64 address, u64 time, u8 *buf,
		       size_t size);

/*
 * The event names say how the software recorder got each counter, so that perf shows it too and a
 * file without facts still tells. It samples on "branch-instructions" and writes, for example,
 * "branch-instructions:ppp[soft]" and "branch-misses[model]".
 */
#define FACTS_TAKEN_BRANCHES 0x20c4 /* the raw code that stands for them: Intel's */
#define FACTS_SOFT_SUFFIX "[soft]"
#define FACTS_MODEL_SUFFIX "[model]"

#endif
