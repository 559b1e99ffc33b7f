// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/stacks.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit/unit.h"
#include "ui/stdio/table.h"

#define MAX_MEMBERS 4
#define MAX_JUMPS 100
#define MAP_SIZE 0x100000

static u64 config_of(const char *name)
{
	if (strstr(name, "misses"))
		return PERF_COUNT_HW_BRANCH_MISSES;
	return strstr(name, "branch") ? PERF_COUNT_HW_BRANCH_INSTRUCTIONS :
					PERF_COUNT_HW_INSTRUCTIONS;
}

static void add_events(struct header *header, const struct stacks_config *config)
{
	static const char *const hardware[] = { "branch-instructions:ppp", "branch-misses", NULL };
	static const char *const software[] = { "branch-instructions:ppp" FACTS_SOFT_SUFFIX,
						"branch-misses" FACTS_MODEL_SUFFIX, NULL };
	const char *const *names = config->counters ?: config->software ? software : hardware;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_period = 1000,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_ID | PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK,
		.read_format = PERF_FORMAT_ID | PERF_FORMAT_GROUP,
		.branch_sample_type = (config->branch_filter ?: PERF_SAMPLE_BRANCH_ANY) |
				      PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_COUNTERS,
	};

	attr.sample_id_all = 1;
	for (u32 i = 0; names[i]; i++) {
		struct event *event;

		attr.config = config_of(names[i]);
		event = header_add_event(header, &attr, names[i]);
		event->leader =
			header->events.v[i >= config->second_group ? config->second_group : 0];
		header_add_id(header, event, i + 1);
	}
	header_add_pmu_cap(header, "cpu", "branch_counter_nr", "4");
	header_add_pmu_cap(header, "cpu", "branch_counter_width", "2");
}

void stacks_begin(struct stacks *stacks, const struct stacks_config *config)
{
	const char *app = config->app ?: STACKS_APP;
	u8 build_id[RECORDED_BUILD_ID_SIZE];
	struct error err;

	*stacks = (struct stacks){ .header = { .arch = "x86_64", .version = config->version },
				   .period = 1000 };
	snprintf(stacks->path, sizeof(stacks->path), "%s/brperf-stacks-XXXXXX",
		 getenv("TMPDIR") ?: "/tmp");
	close(mkstemp(stacks->path));
	unlink(stacks->path);
	add_events(&stacks->header, config);
	stacks->leader = stacks->header.events.v[0];
	memset(build_id, config->build_id, sizeof(build_id));
	if (config->build_id)
		header_add_build_id(&stacks->header, app, PERF_RECORD_MISC_USER, build_id,
				    sizeof(build_id));
	stacks->writer = writer_open(&(struct writer_config){ .path = stacks->path },
				     &stacks->header, &err);
	assert_non_null(stacks->writer);
	writer_comm(stacks->writer, 0,
		    &(struct record_comm){ STACKS_PID, STACKS_PID, false, "app" });
	stacks_map(stacks, STACKS_PID, app, STACKS_BASE);
}

void stacks_map(struct stacks *stacks, u32 pid, const char *path, u64 start)
{
	const struct record_mmap mmap = { .pid = pid,
					  .tid = pid,
					  .start = start,
					  .len = MAP_SIZE,
					  .prot = PROT_READ | PROT_EXEC,
					  .path = path };

	writer_mmap(stacks->writer, ++stacks->time, &mmap);
}

void stacks_add_entries(struct stacks *stacks, u32 pid, const struct branch_entry *entries,
			const u64 *counters, u32 nr)
{
	struct read_value reads[MAX_MEMBERS] = { 0 };
	const struct sample sample = {
		.event = stacks->leader,
		.cpumode = PERF_RECORD_MISC_USER,
		.pid = pid,
		.tid = pid,
		.time = ++stacks->time,
		.ip = entries->to,
		.nr_branches = nr,
		.branches = entries,
		.counters = counters,
		.nr_reads = stacks->leader->nr_members,
		.reads = reads,
	};

	stacks->totals += stacks->period;
	for (u32 i = 0; i < sample.nr_reads; i++)
		reads[i] = (struct read_value){ .value = stacks->totals,
						.id = stacks->leader->index + i + 1 };
	writer_sample(stacks->writer, &sample);
	if (stacks->time % 1000 == 0)
		writer_finish_round(stacks->writer);
}

void stacks_add_jumps(struct stacks *stacks, u32 pid, u64 base, const struct jump *jumps, u32 nr)
{
	struct branch_entry entries[MAX_JUMPS] = { 0 };
	u64 counters[MAX_JUMPS];

	assert_in_range(nr, 1, MAX_JUMPS);
	for (u32 i = 0; i < nr; i++) {
		const struct jump *jump = &jumps[nr - 1 - i];

		entries[i].from = base + jump->from;
		entries[i].to = base + jump->to;
		entries[i].cycles = jump->cycles;
		entries[i].mispred = jump->mispredicted;
		entries[i].predicted = !jump->mispredicted;
		counters[i] = jump->counters[0] | jump->counters[1] << 2;
	}
	stacks_add_entries(stacks, pid, entries, counters, nr);
}

void stacks_add_time(struct stacks *stacks, u32 pid, u64 offset, u32 samples)
{
	while (samples--)
		writer_sample(stacks->writer, &(struct sample){ .event = stacks->header.timer,
								.cpumode = PERF_RECORD_MISC_USER,
								.pid = pid,
								.tid = pid,
								.time = ++stacks->time,
								.ip = STACKS_BASE + offset,
								.period = 1000000 });
}

void stacks_end(struct stacks *stacks, const struct facts *facts)
{
	struct out encoded = { 0 };
	struct error err;

	if (facts) {
		facts_encode(facts, &encoded);
		header_set_feature(&stacks->header, FACTS_FEATURE_BIT, encoded.buf, encoded.len);
		out_free(&encoded);
	}
	assert_int_equal(writer_finish(stacks->writer, &err), 0);
	writer_free(stacks->writer);
	header_free(&stacks->header);
}

void stacks_remove(struct stacks *stacks)
{
	unlink(stacks->path);
}

char *stacks_report(const struct stacks *stacks, struct report_options options)
{
	struct report report = { 0 };
	struct notes notes = { 0 };
	struct out out = { 0 };
	struct error err;
	char *text;

	vec_push(&options.view.inputs, stacks->path);
	options.view.quiet = true;
	if (report_load(&report, &options, NULL, &err) < 0)
		out_printf(&out, "error: %s\n", err.text);
	vec_for_each(table, &report.tables)
		stdio_print_table(*table, &(struct table_style){ .separator = ";" }, &out);
	view_take_notes(&report.view, &notes);
	for (size_t i = 0; i < notes.nr; i++)
		out_printf(&out, "note: %s\n", notes.lines[i]);
	assert_int_equal(report_close(&report, 0, &err), 0);
	text = xstrdup(out_string(&out));
	out_free(&out);
	notes_free(&notes);
	view_options_free(&options.view);
	return text;
}

void stacks_expect(const struct stacks *stacks, struct report_options options,
		   const char *const *texts)
{
	char *report = stacks_report(stacks, options);

	for (; *texts; texts++) {
		bool absent = **texts == '!';

		if (!strstr(report, *texts + absent) != absent)
			fail_msg("'%s' does not hold for:\n%s", *texts, report);
	}
	free(report);
}
