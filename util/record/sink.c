// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/sink.h"

#include <sys/mman.h>

#include "util/base/clock.h"
#include "util/record/hit-binaries.h"

struct sink {
	const struct record_request *request;
	struct header header;
	struct writer *writer;
	struct hit_binaries *binaries;
	kernel_module_vec modules;
	struct sink_counts counts;
	read_value_vec reads;
	u64 newest_time;
	bool began, failed;
};

static void add_events(struct header *header, const struct sink_config *config)
{
	for (size_t i = 0; i < config->nr_events; i++) {
		const struct sink_event *given = &config->events[i];
		struct event *event = header_add_event(header, given->attr, given->name);

		event->leader = header->events.v[given->leader];
		if (given->group_name)
			event->group_name = arena_strdup(&header->arena, given->group_name);
		for (size_t id = 0; id < given->nr_ids; id++)
			header_add_id(header, event, given->ids[id]);
	}
}

/* As in perf, -g without -b shows no branch stacks. We keep them, for our own views. */
static void add_timer(struct header *header, const struct record_request *request)
{
	struct perf_event_attr attr = timer_event_attr;

	vec_for_each(event, &header->events)
		(*event)->hidden = request->default_branches;
	attr.read_format = header->events.v[0]->attr.read_format;
	header_add_event(header, &attr, TIMER_EVENT_NAME);
}

static void add_cpu_cap(struct header *header, const char *name, unsigned int value)
{
	if (value)
		header_add_pmu_cap(header, "cpu", name, arena_printf(&header->arena, "%u", value));
}

static void describe_clock(struct header *header, clockid_t clock)
{
	struct timespec resolution = { 0 };

	clock_getres(clock, &resolution);
	header->clock_resolution_ns = resolution.tv_nsec;
	header->clock.id = clock;
	header->clock.wall_ns = clock_ns(CLOCK_REALTIME);
	header->clock.clock_ns = clock_ns(clock);
	vec_for_each(event, &header->events)
		(*event)->attr.clockid = clock;
}

/* The software engine works in monotonic time. Another clock keeps its distance from that. */
static u64 time_shift_for(const struct sink_config *config)
{
	const struct record_request *request = config->request;

	if (!config->branches || !request->has_clock || request->clock == CLOCK_MONOTONIC)
		return 0;
	return clock_ns(request->clock) - monotonic_ns();
}

static void describe(struct header *header, const struct sink_config *config)
{
	add_events(header, config);
	host_describe(header);
	for (char **word = config->request->command_line; word && *word; word++)
		vec_push(&header->cmdline, *word);
	if (config->branches) {
		struct recorded_pmu *cpu = header_pmu(header, "cpu");

		if (config->request->call_graph)
			add_timer(header, config->request);
		cpu->type = PERF_TYPE_RAW;
		cpu->has_type = true;
		add_cpu_cap(header, "branches", config->branches);
		add_cpu_cap(header, "branch_counter_nr", config->branch_counter_nr);
		add_cpu_cap(header, "branch_counter_width", config->branch_counter_width);
	}
	if (config->request->has_clock)
		describe_clock(header, config->request->clock);
	host_describe_pmus(header, !config->branches);
	if (config->tracing_data)
		header_set_feature(header, FEATURE_TRACING_DATA, config->tracing_data,
				   config->tracing_data_size);
}

static void sink_free(struct sink *sink)
{
	if (sink->writer)
		writer_free(sink->writer);
	hit_binaries_free(sink->binaries);
	header_free(&sink->header);
	vec_free(&sink->modules);
	vec_free(&sink->reads);
	free(sink);
}

struct sink *sink_open(const struct sink_config *config, struct error *err)
{
	struct writer_config output = {
		.path = config->request->output,
		.zstd_level = config->request->compression_level,
		.rewritable = config->branches,
		.time_shift = time_shift_for(config),
	};
	struct sink *sink = xcalloc(1, sizeof(*sink));

	sink->request = config->request;
	sink->began = !config->request->argv;
	sink->binaries = hit_binaries_new();
	describe(&sink->header, config);
	sink->writer = writer_open(&output, &sink->header, err);
	if (sink->writer)
		return sink;
	sink_free(sink);
	return NULL;
}

bool sink_failed(const struct sink *sink)
{
	return sink->failed;
}

void sink_begin(struct sink *sink)
{
	sink->began = true;
}

int sink_flush(struct sink *sink)
{
	if (sink->began || writer_totals(sink->writer).samples)
		writer_commit(sink->writer);
	sink->failed |= writer_flush(sink->writer, NULL) < 0;
	return sink->failed ? -1 : 0;
}

static bool has_cycles(const struct sample *sample)
{
	for (u32 i = 0; i < sample->nr_branches; i++)
		if (sample->branches[i].cycles)
			return true;
	return false;
}

static void note_sample(struct sink *sink, const struct sample *sample)
{
	sink->newest_time = MAX(sink->newest_time, sample->time);
	sink->counts.stacks += sample->nr_branches > 0;
	sink->counts.timed_stacks += has_cycles(sample);
	if (!sink->request->no_buildid)
		hit_binaries_add_sample(sink->binaries, sample);
}

static void note_map(struct sink *sink, const struct record_mmap *map)
{
	if (!sink->request->no_buildid)
		hit_binaries_add_map(sink->binaries, map);
}

void sink_record(struct sink *sink, const struct perf_event_header *bytes)
{
	struct record record;

	writer_add_raw(sink->writer, bytes);
	if (record_decode(&record, bytes, &sink->header, &sink->reads) < 0)
		return;
	switch (record.type) {
	case PERF_RECORD_SAMPLE:
		note_sample(sink, &record.sample);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		note_map(sink, &record.mmap);
		break;
	case PERF_RECORD_COMM:
		sink->began |= record.comm.exec;
		break;
	case PERF_RECORD_FORK:
		sink->counts.forks++;
		hit_binaries_add_fork(sink->binaries, record.task.pid, record.task.ppid);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		sink->counts.lost += record.lost.count;
		break;
	case PERF_RECORD_THROTTLE:
		sink->counts.throttles++;
		break;
	}
}

void sink_note_address(struct sink *sink, u32 pid, u64 address)
{
	if (!sink->request->no_buildid)
		hit_binaries_add_address(sink->binaries, pid, address);
}

void sink_lost(struct sink *sink, u32 type, u64 count)
{
	struct record record = {
		.type = type,
		.lost = { sink->header.events.v[0]->ids.v[0], count },
		.sample.time = sink->newest_time,
	};

	writer_add(sink->writer, &record);
	sink->counts.lost += count;
}

void sink_end_round(struct sink *sink)
{
	writer_finish_round(sink->writer);
}

void sink_map(struct sink *sink, struct sink_origin origin, const struct proc_map *map)
{
	struct record_mmap record = {
		.pid = origin.pid,
		.tid = origin.tid,
		.start = map->start,
		.len = map->end - map->start,
		.pgoff = map->offset,
		.maj = map->major,
		.min = map->minor,
		.ino = map->inode,
		.prot = map->prot,
		.flags = map->shared ? MAP_SHARED : MAP_PRIVATE,
		.path = map->path,
	};

	/* As the kernel reports anonymous memory, also that which the program has given a name. */
	if (!*map->path || !strncmp(map->path, "[anon:", 6)) {
		record.path = "//anon";
		record.pgoff = map->start;
	}
	writer_mmap(sink->writer, origin.time, &record);
	note_map(sink, &record);
}

void sink_comm(struct sink *sink, struct sink_origin origin, const char *comm, bool exec)
{
	struct record_comm record = { origin.pid, origin.tid, exec, comm };

	sink->began |= exec;
	writer_comm(sink->writer, origin.time, &record);
}

static struct record_task task_of(struct sink_origin origin, u32 parent_pid, u32 parent_tid)
{
	return (struct record_task){ origin.pid, parent_pid, origin.tid, parent_tid, origin.time };
}

void sink_fork(struct sink *sink, struct sink_origin origin, u32 parent_pid, u32 parent_tid)
{
	struct record_task record = task_of(origin, parent_pid, parent_tid);

	writer_fork(sink->writer, &record);
	hit_binaries_add_fork(sink->binaries, origin.pid, parent_pid);
}

void sink_exit(struct sink *sink, struct sink_origin origin, u32 parent_pid, u32 parent_tid)
{
	struct record_task record = task_of(origin, parent_pid, parent_tid);

	writer_exit(sink->writer, &record);
}

u32 call_chain_make(u64 chain[LONGEST_CALL_CHAIN], u64 ip, struct callers callers)
{
	u32 nr_callers = MIN(callers.nr, MAX_CALLERS), nr = 2 + nr_callers;

	if (!callers.addresses)
		return 0;
	chain[0] = PERF_CONTEXT_USER;
	chain[1] = ip;
	memcpy(chain + 2, callers.addresses, nr_callers * sizeof(*chain));
	if (callers.cut || nr_callers < callers.nr)
		chain[nr++] = CALL_CHAIN_CUT;
	return nr;
}

void sink_time_sample(struct sink *sink, const struct time_sample *tick)
{
	u64 chain[LONGEST_CALL_CHAIN];
	struct sample sample = {
		.event = sink->header.timer,
		.cpumode = PERF_RECORD_MISC_USER,
		.pid = tick->origin.pid,
		.tid = tick->origin.tid,
		.time = tick->origin.time,
		.cpu = tick->cpu,
		.ip = tick->ip,
		.period = MAX(tick->ns, 1),
		.callchain = chain,
		.nr_callchain = call_chain_make(chain, tick->ip, tick->callers),
	};

	writer_sample(sink->writer, &sample);
	note_sample(sink, &sample);
}

const struct event *sink_timer(const struct sink *sink)
{
	return sink->header.timer;
}

bool sink_is_burst_sample(const struct sink *sink, const struct perf_event_header *bytes)
{
	const struct event *event = record_sample_event(bytes, &sink->header);

	return event && event != sink->header.timer;
}

int sink_process(struct sink *sink, u32 pid, u64 time, struct error *err)
{
	struct proc_maps maps = { 0 };
	u32_vec tids = { 0 };
	int ret = proc_list_threads(pid, &tids, err);

	vec_for_each(tid, &tids) {
		struct sink_origin origin = { pid, *tid, time };
		char comm[PROC_COMM_SIZE];

		if (!proc_read_comm(*tid, comm))
			continue;
		if (*tid != pid)
			sink_fork(sink, origin, pid, pid);
		sink_comm(sink, origin, comm, false);
		/* A main thread that has exited shows no maps, but the others do. */
		if (!maps.nr)
			ret = proc_maps_read(&maps, *tid, err);
	}
	vec_for_each(map, &maps)
		if (map->prot & PROT_EXEC || request_maps_data(sink->request))
			sink_map(sink, (struct sink_origin){ pid, pid, time }, map);
	proc_maps_free(&maps);
	vec_free(&tids);
	return ret;
}

void sink_kernel(struct sink *sink, struct notes *notes)
{
	host_write_kernel_maps(sink->writer, &sink->modules, notes);
}

const struct sink_counts *sink_counts(const struct sink *sink)
{
	return &sink->counts;
}

struct writer *sink_writer(struct sink *sink)
{
	return sink->writer;
}

void sink_add_feature(struct sink *sink, unsigned int bit, const void *data, size_t size)
{
	header_set_feature(&sink->header, bit, data, size);
}

void sink_add_repeats(struct sink *sink, const fact_repeat_vec *repeats)
{
	const struct raw_feature *feature = &sink->header.features[FACTS_FEATURE_BIT];
	struct out facts = { 0 };

	if (!sink->request->repeat)
		return;
	out_bytes(&facts, feature->data, feature->size);
	facts_append_repeats(repeats, &facts);
	sink_add_feature(sink, FACTS_FEATURE_BIT, facts.buf, facts.len);
	out_free(&facts);
}

u64 sink_newest_time(const struct sink *sink)
{
	return sink->newest_time;
}

int sink_finish(struct sink *sink, struct record_result *result, struct notes *notes,
		struct error *err)
{
	const struct record_request *request = sink->request;
	struct writer_totals totals;
	int ret;

	sink_begin(sink);
	sink_flush(sink);
	if (!request->no_buildid)
		hit_binaries_finish(sink->binaries, &sink->modules, &sink->header,
				    !request->no_buildid_cache && !sink->failed, notes);
	ret = writer_finish(sink->writer, err);
	totals = writer_totals(sink->writer);
	result->samples = totals.samples;
	result->bytes = totals.file_bytes;
	result->lost = sink->counts.lost;
	sink_free(sink);
	return ret;
}

void sink_discard(struct sink *sink)
{
	writer_discard(sink->writer);
	sink_free(sink);
}
