// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <unistd.h>

#include "builtin.h"
#include "ui/cli.h"
#include "ui/record.h"
#include "ui/target-options.h"
#include "util/base/text.h"
#include "util/data/abi.h"
#include "util/data/facts.h"
#include "util/record/proc.h"
#include "util/soft/soft.h"

#define MAX_STACK_BYTES 65528
#define MAX_ZSTD_LEVEL 22
#define MAX_RING_BYTES BIT(32)

struct record_command {
	struct record_request request;
	struct control control;
	enum engine_choice engine;
	bool quiet, check;
	bool data_addresses, periods, weights, sample_cpu, timestamps, no_bpf;
};

static int parse_filter(const struct option *option, const char *arg, bool negated,
			struct error *err)
{
	u64 *all = option->value, type = 0;

	if (!negated && branch_filter_parse(arg ?: "any", &type, err) < 0)
		return -1;
	*all = negated ? 0 : *all | type;
	return 0;
}

static int parse_positive(const struct option *option, const char *arg, bool negated,
			  struct error *err)
{
	u64 *value = option->value;

	if (!parse_u64(arg, value) || !*value || *value > INT64_MAX)
		return error_set(err, "'%s' is not a positive whole number such as 1000", arg);
	return 0;
}

static int parse_freq(const struct option *option, const char *arg, bool negated, struct error *err)
{
	if (strcasecmp(arg, "max") != 0)
		return parse_positive(option, arg, negated, err);
	*(u64 *)option->value = proc_kernel_setting("perf_event_max_sample_rate", 100000);
	return 0;
}

static int parse_pages(const struct option *option, const char *arg, bool negated,
		       struct error *err)
{
	static const char units[] = "BKMG";
	const char *unit = *arg ? strchr(units, arg[strlen(arg) - 1] & ~0x20) : NULL;
	u64 page = getpagesize(), scale = unit && *unit ? BIT(10 * (unit - units)) : page, count;
	char *number = xstrndup(arg, strlen(arg) - (unit && *unit));
	bool valid = parse_u64(number, &count) && count && count <= MAX_RING_BYTES / scale;
	size_t *pages = option->value;

	free(number);
	if (!valid)
		return error_set(
			err, "'%s' is not a number of pages, or a size such as 4M, up to 4G", arg);
	for (*pages = 1; *pages * page < count * scale;)
		*pages *= 2;
	return 0;
}

static int parse_compression(const struct option *option, const char *arg, bool negated,
			     struct error *err)
{
	u64 level = !negated;

	if (arg && (!parse_u64(arg, &level) || level > MAX_ZSTD_LEVEL))
		return error_set(err, "'%s' is not a level from 0 to %d", arg, MAX_ZSTD_LEVEL);
	*(int *)option->value = level;
	return 0;
}

static int parse_stack_bytes(const char *text, u32 *bytes, struct error *err)
{
	u64 size;

	if (!parse_u64(text, &size) || !size || size > MAX_STACK_BYTES)
		return error_set(err, "'%s' is not a number of stack bytes from 1 to %d", text,
				 MAX_STACK_BYTES);
	*bytes = ALIGN_UP(size, 8);
	return 0;
}

static int parse_call_graph(const struct option *option, const char *arg, bool negated,
			    struct error *err)
{
	static const char *const methods[] = { "none", "fp", "dwarf", "lbr" };
	struct record_request *request = option->value;
	const char *rest = strchrnul(arg, ',');

	for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
		if (!starts_with(arg, methods[i]) || arg + strlen(methods[i]) != rest)
			continue;
		request->unwinding = UNWIND_NONE + i;
		request->call_graph = request->unwinding != UNWIND_NONE;
		request->stack_bytes = 0;
		if (*rest && request->unwinding != UNWIND_DWARF)
			return error_set(err, "only dwarf takes a size; report has --max-stack");
		return *rest ? parse_stack_bytes(rest + 1, &request->stack_bytes, err) : 0;
	}
	return error_unknown_name(err, "method", arg, methods, ARRAY_SIZE(methods));
}

static int parse_call_chains(const struct option *option, const char *arg, bool negated,
			     struct error *err)
{
	struct record_request *request = option->value;

	request->call_graph = true;
	if (request->unwinding == UNWIND_NONE)
		request->unwinding = UNWIND_DEFAULT;
	return 0;
}

static int parse_no_inherit(const struct option *option, const char *arg, bool negated,
			    struct error *err)
{
	struct record_request *request = option->value;

	request->no_inherit = !negated;
	request->force_inherit = negated;
	return 0;
}

static int parse_clock(const struct option *option, const char *arg, bool negated,
		       struct error *err)
{
	static const struct {
		const char *name;
		clockid_t id;
	} clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "tai", CLOCK_TAI },
		{ "mono", CLOCK_MONOTONIC },
		{ "raw", CLOCK_MONOTONIC_RAW },
		{ "real", CLOCK_REALTIME },
		{ "boot", CLOCK_BOOTTIME },
	};
	const char *name = strncasecmp(arg, "CLOCK_", 6) != 0 ? arg : arg + 6;
	struct record_request *request = option->value;
	u64 number;

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (!strcasecmp(name, clocks[i].name) ||
		    (parse_u64(arg, &number) && number == (u64)clocks[i].id)) {
			request->has_clock = true;
			request->clock = clocks[i].id;
			return 0;
		}
	}
	return error_set(
		err, "'%s' is none of monotonic, monotonic_raw, realtime, boottime and tai", arg);
}

static int parse_repeat(const struct option *option, const char *arg, bool negated,
			struct error *err)
{
	u64 runs;

	if (!parse_u64(arg, &runs) || !runs || runs > MAX_REPEATS)
		return error_set(err, "'%s' is not a number of runs from 1 to %d", arg,
				 MAX_REPEATS);
	*(unsigned int *)option->value = runs;
	return 0;
}

static void parse_options(struct record_command *record, int *argc, char **argv)
{
	struct record_request *request = &record->request;
	/* clang-format off */
	const struct option options[] = {
		OPT_HEADING("What to record"),
		OPT_CALLBACK('e', "event", &request->events, "events", "events and groups; by default " EVENTS_DEFAULT, target_parse_events),
		OPT_CALLBACK(0, "pfm-events", &request->events, "events", "the same as -e, which takes libpfm4's names too", target_parse_events),
		OPT_CALLBACK_FLAG('b', "branch-any", &request->branch_sample_type, "record every taken branch, as -j any", parse_filter),
		OPT_CALLBACK('j', "branch-filter", &request->branch_sample_type, "words", "which branches; " BRANCH_FILTER_DEFAULT " if there is no -e", parse_filter),
		OPT_CALLBACK('F', "freq", &request->freq, "hz|max", "samples a second", parse_freq),
		OPT_CALLBACK('c', "count", &request->period, "n", "a sample every n events", parse_positive),
		REGION_OPTIONS(request),
		OPT_CALLBACK('k', "clockid", request, "clock", "take times from this clock, such as monotonic or realtime", parse_clock),
		OPT_CALLBACK_FLAG('g', NULL, request, "record call chains, in samples that perf shows too", parse_call_chains),
		OPT_CALLBACK(0, "call-graph", request, "method", "the same, by fp, dwarf[,bytes] or lbr; or none", parse_call_graph),
		OPT_BOOL(0, "all-user", &request->all_user, "sample only user space"),
		OPT_BOOL(0, "all-kernel", &request->all_kernel, "sample only the kernel"),
		OPT_BOOL('d', "data", &record->data_addresses, "record data addresses"),
		OPT_BOOL('W', "weight", &record->weights, "record the weights of events that have them"),
		OPT_BOOL('P', "period", &record->periods, "record each period, also with -c"),
		OPT_BOOL('T', "timestamp", &record->timestamps, "record times, which is always done"),
		OPT_BOOL(0, "sample-cpu", &record->sample_cpu, "record the CPU of each sample"),
		OPT_BOOL('s', "stat", &request->thread_counts, "record each thread's counts, for perf report -T"),
		OPT_BOOL(0, "no-bpf-event", &record->no_bpf, "do not describe BPF programs, which is never done"),
		OPT_CALLBACK(0, "repeat", &request->repeat, "n", "run the command n times, so that diff knows how runs vary", parse_repeat),
		OPT_HEADING("Whom to record"),
		OPT_CALLBACK('p', "pid", &request->pids, "pids", "these running processes", target_parse_tasks),
		OPT_CALLBACK('t', "tid", &request->tids, "tids", "these running threads", target_parse_tasks),
		OPT_BOOL('a', "all-cpus", &request->system_wide, "the whole machine"),
		OPT_CALLBACK('C', "cpu", &request->cpus, "cpus", "these CPUs, such as 0,2-3", target_parse_cpus),
		OPT_CALLBACK_FLAG('i', "no-inherit", request, "leave out new threads and children; --inherit insists on them", parse_no_inherit),
		OPT_HEADING("Engine"),
		OPT_CHOICE(0, "engine", &record->engine, engine_choice_names, "the CPU's branch records, or translation; by default the first that works"),
		OPT_BOOL(0, "check", &record->check, "print what this machine can do, and record nothing"),
		OPT_CALLBACK('m', "mmap-pages", &request->mmap_pages, "pages|size", "hardware: the size of each CPU's buffer", parse_pages),
		OPT_BOOL(0, "exact", &request->exact, "software: true counts; runs the command TWICE, to time and to count"),
		OPT_PERCENT(0, "overhead", &request->overhead, "software: the slowdown to stay within"),
		OPT_UINT(0, "burst", &request->burst, "branches", "software: the length of a burst"),
		OPT_BOOL(0, "no-anchors", &request->no_anchors, "software: change no byte of the program's text"),
		OPT_STRING(0, "dump-evidence", &request->evidence_dump, "file", "software: save the estimator's input, for bench/replay"),
		OPT_HEADING("Output"),
		OPT_STRING('o', "output", &request->output, "file", "perf.data by default; - is standard output"),
		OPT_CALLBACK_OPTIONAL('z', "compression-level", &request->compression_level, "n", "compress with zstd, at level 1 by default", parse_compression),
		OPT_BOOL('N', "no-buildid-cache", &request->no_buildid_cache, "do not keep the binaries in ~/.debug"),
		OPT_BOOL('B', "no-buildid", &request->no_buildid, "do not record their build-ids either"),
		OPT_BOOL('q', "quiet", &record->quiet, "print nothing but errors"),
		OPT_BOOL('v', "verbose", &request->verbose, "say how each event was opened"),
		OPT_END(),
	};
	/* clang-format on */
	const struct command_line spec = {
		.usage = "brperf record [<options>] [--] <command> [<arguments>]\n"
			 "brperf record [<options>] -p <pids> | -t <tids> | -a | -C <cpus>\n"
			 "brperf record --check",
		.options = options,
		.stop_at_argument = true,
	};

	cli_parse(&spec, argc, argv);
}

static void check_options(const struct record_command *record)
{
	const struct record_request *request = &record->request;

	if (record->check && request->argv)
		cli_usage_error("--check records nothing, so it takes no command");
	if (!record->check && !request->argv && !request_attaches(request) &&
	    !request_watches_cpus(request))
		cli_usage_error("nothing to record: give a command, -p PID or -a");
	target_check(request);
	if (request->unwinding == UNWIND_LBR && request->branch_sample_type)
		cli_usage_error(
			"--call-graph lbr takes the branch records for calls; drop -b and -j, or use -g");
	if (request->repeat && (!request_is_for_command(request) || request->no_inherit ||
				request_may_switch(request)))
		cli_usage_error(
			"--repeat runs a whole command again and again, so it takes no -p, -t, -a, -C, -i, -D or --control");
	if (request->freq && request->period)
		cli_usage_error("-F and -c both set the rate: give one");
	if ((request->exact || request->function) && record->engine == ENGINE_HW)
		cli_usage_error("%s needs the software engine, not --engine hw",
				request->exact ? "--exact" : "--function");
	if (request->burst && (request->burst < SHORTEST_BURST || request->burst > LONGEST_BURST))
		cli_usage_error("--burst takes %d to %d branches", SHORTEST_BURST, LONGEST_BURST);
	if (!*request->output)
		cli_usage_error("-o needs a file name");
	if (!strcmp(request->output, "-") && isatty(STDOUT_FILENO))
		cli_usage_error(
			"-o - would write the recording to a terminal: add a pipe or a file");
}

/* Parsing reuses argv. */
static char **copy_command_line(int argc, char **argv)
{
	char **words = xcalloc(argc + 2, sizeof(*words));

	words[0] = program_invocation_name;
	memcpy(words + 1, argv, argc * sizeof(*words));
	return words;
}

static u64 extra_sample_type(const struct record_command *record)
{
	return (record->data_addresses ? PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC : 0) |
	       (record->weights ? PERF_SAMPLE_WEIGHT_STRUCT : 0) |
	       (record->periods ? PERF_SAMPLE_PERIOD : 0) |
	       (record->sample_cpu ? PERF_SAMPLE_CPU : 0);
}

int cmd_record(int argc, char **argv, struct error *err)
{
	struct record_command record = { .request.output = "perf.data" };
	struct record_request *request = &record.request;
	int status;

	request->control = &record.control;
	request->command_line = copy_command_line(argc, argv);
	parse_options(&record, &argc, argv);
	request->argv = argc ? argv : NULL;
	request->extra_sample_type = extra_sample_type(&record);
	check_options(&record);
	if (record.check)
		status = record_check(request, err);
	else
		status = region_open(&record.control, record.quiet, err) ?:
				 record_run(request, record.engine, record.quiet, err);
	target_free(request);
	free(request->command_line);
	return status;
}
