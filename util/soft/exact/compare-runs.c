// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/exact/compare-runs.h"

#include <sys/wait.h>

#include "util/base/out.h"

/* With fewer samples, or a smaller share in code that the other run missed, nothing is evident. */
#define FEWEST_SAMPLES_TO_COMPARE 50
#define MOST_TIME_UNEXPLAINED 0.1
#define MOST_TIME_UNTRANSLATED 0.02

/*
 * Equal runs differ in the bytes with which threads wake each other, and more in what they read of
 * /proc. Their calls differ freely, as a read from a pipe gives whatever has arrived.
 */
#define WRITTEN_SLACK 4096
#define WRITTEN_RATIO 1.05
#define READ_SLACK 65536
#define READ_RATIO 1.25

/* Translated code is no faster, but a shared machine may be, and the kernel's times are coarse. */
#define MOST_SPEEDUP 3
#define TIME_SLACK_NS (50.0 * NSEC_PER_MSEC)
#define MOST_INSTRUCTIONS_PER_CYCLE 12

#define SAME_TWICE \
	"make the command do the same twice, as by undoing its effects in a script, or record without --exact"

struct comparison {
	const struct two_runs *runs;
	const struct replay *replay;
	const struct facts *facts;
	struct out details;
};

static bool far_apart(u64 a, u64 b, double ratio, u64 slack)
{
	return (double)MAX(a, b) > (double)MIN(a, b) * ratio + (double)slack;
}

static double share_unexplained(const struct facts *facts)
{
	double explained = 0;

	if (facts->timer_samples < FEWEST_SAMPLES_TO_COMPARE)
		return 0;
	vec_for_each(block, &facts->blocks)
		explained += block->timer_samples;
	return 1 - explained / (double)facts->timer_samples;
}

static bool was_interrupted(struct comparison *comparison)
{
	return comparison->runs->interrupted;
}

static bool missed_a_part(struct comparison *comparison)
{
	return comparison->runs->lost_threads ||
	       (comparison->runs->lost_stretches &&
		share_unexplained(comparison->facts) > MOST_TIME_UNTRANSLATED);
}

static void describe_status(struct out *out, int status)
{
	if (WIFSIGNALED(status))
		out_printf(out, "signal %d", WTERMSIG(status));
	else
		out_printf(out, "exit %d", WEXITSTATUS(status));
}

static bool statuses_differ(struct comparison *comparison)
{
	int first = comparison->runs->timed.wait_status,
	    second = comparison->runs->counted.wait_status;

	describe_status(&comparison->details, second);
	out_str(&comparison->details, " against ");
	describe_status(&comparison->details, first);
	return (first & ~WCOREFLAG) != (second & ~WCOREFLAG);
}

static bool outputs_differ(struct comparison *comparison)
{
	const struct effort *first = &comparison->runs->timed.effort,
			    *second = &comparison->runs->counted.effort;

	return replay_outputs_differ(comparison->replay,
				     first->knows_io && second->knows_io &&
					     second->bytes_written < first->bytes_written);
}

static bool io_differs(struct comparison *comparison)
{
	const struct effort *first = &comparison->runs->timed.effort,
			    *second = &comparison->runs->counted.effort;

	out_printf(&comparison->details,
		   "%" PRIu64 " and %" PRIu64 " bytes against %" PRIu64 " and %" PRIu64,
		   second->bytes_read, second->bytes_written, first->bytes_read,
		   first->bytes_written);
	return first->knows_io && second->knows_io &&
	       (far_apart(first->bytes_read, second->bytes_read, READ_RATIO, READ_SLACK) ||
		far_apart(first->bytes_written, second->bytes_written, WRITTEN_RATIO,
			  WRITTEN_SLACK));
}

static bool code_differs(struct comparison *comparison)
{
	double share = share_unexplained(comparison->facts);

	out_printf(&comparison->details, "%.0f%% of the time is in code without counts",
		   100 * share);
	return share > MOST_TIME_UNEXPLAINED;
}

static bool did_less(struct comparison *comparison)
{
	double first = (double)comparison->runs->timed.effort.user_ns;
	double second = (double)comparison->runs->counted.effort.user_ns;

	out_printf(&comparison->details, "%.2f s of user time against %.2f s",
		   second / NSEC_PER_SEC, first / NSEC_PER_SEC);
	return first > MOST_SPEEDUP * second + TIME_SLACK_NS;
}

static bool did_more(struct comparison *comparison)
{
	const struct effort *first = &comparison->runs->timed.effort;
	const struct facts *facts = comparison->facts;
	/* Only the samples include children that nobody waited for. */
	double ns = (double)MAX(first->user_ns + first->system_ns,
				facts->timer_samples * facts->timer_period_ns);
	double instructions = 0;

	vec_for_each(block, &facts->blocks)
		instructions += block->executions * block->instructions;
	out_printf(&comparison->details, "%.0f instructions, too many for %.3f s", instructions,
		   ns / NSEC_PER_SEC);
	return facts->cycles_per_ns > 0 && instructions > MOST_INSTRUCTIONS_PER_CYCLE *
								  facts->cycles_per_ns *
								  (ns + NSEC_PER_MSEC);
}

/* Causes come before their effects. */
static const struct check {
	bool (*finds)(struct comparison *comparison);
	enum mismatch mismatch;
	const char *way_out;
} checks[] = {
	{ was_interrupted, MISMATCH_INTERRUPTED,
	  "let both runs finish, or give the command less work" },
	{ missed_a_part, MISMATCH_UNCOUNTED, "record the rest of the program on its own" },
	{ statuses_differ, MISMATCH_STATUS, SAME_TWICE },
	{ io_differs, MISMATCH_IO, SAME_TWICE },
	{ code_differs, MISMATCH_CODE,
	  "--exact needs a command that does the same twice, without a JIT" },
	{ did_less, MISMATCH_WORK, SAME_TWICE },
	{ did_more, MISMATCH_WORK, SAME_TWICE },
	{ outputs_differ, MISMATCH_OUTPUT,
	  "if only times or ids in it differ, send it to /dev/null; else " SAME_TWICE },
};

void compare_runs(const struct two_runs *runs, const struct replay *replay, struct facts *facts,
		  struct notes *notes)
{
	for (const struct check *check = checks;
	     check < checks + ARRAY_SIZE(checks) && !facts->mismatch; check++) {
		struct comparison comparison = { .runs = runs, .replay = replay, .facts = facts };
		bool reader_left = !runs->interrupted && replay_reader_left(replay);

		if (check->finds(&comparison)) {
			bool detailed = comparison.details.len;

			facts->mismatch = check->mismatch;
			notes_add(
				notes,
				"warning: the two runs differ, so the counts are not exact: the counting run %s%s%s%s; %s",
				mismatch_text(check->mismatch), detailed ? " (" : "",
				out_string(&comparison.details), detailed ? ")" : "",
				reader_left ?
					"the reader of the output left early, so send it to a file" :
					check->way_out);
		}
		out_free(&comparison.details);
	}
}
