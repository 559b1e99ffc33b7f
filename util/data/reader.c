// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/reader.h"

#include "util/data/container.h"
#include "util/data/queue.h"
#include "util/data/tracing.h"

#define RECORDS_PER_TURN 64 /* of one of a directory's files */
#define MAX_OPENING_RECORDS 65536

/* The last value of one event's counter, as one thread or all see it. */
struct running_total {
	struct {
		u64 id, tid;
	} key;
	u64 value;
};

struct opening_record {
	const struct perf_event_header *bytes;
	u64 offset;
};

struct reader {
	struct container container;
	struct header *header;
	bool sorting, hold;

	struct source *source; /* NULL once all have ended */
	unsigned int turn_left;
	/* A stream's header records, which were read ahead, and the one that came after them. */
	VEC(struct opening_record) opening;
	size_t next_opening;
	struct raw_record ahead;

	struct queue queue;
	struct record record;
	read_value_vec reads;
	VEC(struct share) shares;
	HASH(struct running_total) totals;
	u64 last_time;
	struct record_counts counts;
	struct tracing tracing;

	bool failed;
	struct error failure; /* the first, told at the end */
};

static void fail_later(struct reader *reader, const struct error *err)
{
	if (reader->failed)
		return;
	reader->failed = true;
	reader->failure = *err;
	container_blame(&reader->container, &reader->failure);
}

/* The file that lags behind goes next, so that little has to wait in the queue. */
static void pick_source(struct reader *reader)
{
	reader->source = NULL;
	reader->turn_left = RECORDS_PER_TURN;
	vec_for_each(source, &reader->container.sources) {
		if (!source->ended &&
		    (!reader->source || source->last_time < reader->source->last_time))
			reader->source = source;
	}
}

static bool fetch(struct reader *reader, struct raw_record *raw)
{
	struct loader *loader = &reader->container.loader;
	struct error err;

	if (unlikely(reader->ahead.bytes)) {
		*raw = reader->ahead;
		reader->ahead.bytes = NULL;
		return true;
	}
	if (!reader->turn_left--)
		pick_source(reader);
	while (reader->source) {
		int ret = source_next(reader->source, raw, &err);

		if (ret > 0 && is_header_record(raw->header.type))
			ret = loader_read_record(loader, raw, &err) < 0 ? -1 : 1;
		if (likely(ret > 0))
			return true;
		if (ret < 0)
			fail_later(reader, &err);
		reader->source->ended = true;
		pick_source(reader);
	}
	return false;
}

/* A stream describes itself in the tool's records that precede the kernel's. */
static int read_opening(struct reader *reader, struct error *err)
{
	struct raw_record raw;

	while (reader->opening.nr < MAX_OPENING_RECORDS && fetch(reader, &raw)) {
		u32 type = raw.header.type;
		struct perf_event_header *copy;

		if (type < PERF_RECORD_USER_TYPE_START || type == PERF_RECORD_FINISHED_ROUND ||
		    raw.was_compressed) {
			reader->ahead = raw;
			break;
		}
		copy = arena_memdup(&reader->header->arena, raw.bytes, raw.header.size);
		*copy = raw.header;
		vec_push(&reader->opening, { copy, raw.offset });
	}
	if (reader->header->events.nr)
		return 0;
	if (!reader->failed)
		return error_set(err, "%s describes no events; record it again",
				 reader_name(reader));
	*err = reader->failure;
	return -1;
}

static struct reader *start(struct reader *reader, const struct reader_config *config, int opened,
			    struct error *err)
{
	struct header *header = &reader->container.loader.header;

	reader->header = header;
	reader->queue.header = header;
	reader->hold = config->hold;
	pick_source(reader);
	if (opened < 0 || (header->is_pipe && read_opening(reader, err) < 0)) {
		reader_close(reader);
		return NULL;
	}
	if (header->is_pipe && header->features_lost)
		reader->container.sources.v->sure_until = 0;
	loader_link(&reader->container.loader);
	/* Samples must not overtake maps that have no time. */
	reader->sorting = header->is_pipe || header->events.v[0]->attr.sample_id_all;
	return reader;
}

struct reader *reader_open(const struct reader_config *config, struct error *err)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));

	return start(reader, config, container_open(&reader->container, config, err), err);
}

struct reader *reader_open_memory(const struct reader_config *config, const void *data, size_t size,
				  struct error *err)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));

	return start(reader, config,
		     container_open_memory(&reader->container, config, data, size, err), err);
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	tracing_free(&reader->tracing);
	queue_free(&reader->queue);
	container_close(&reader->container);
	vec_free(&reader->opening);
	vec_free(&reader->reads);
	vec_free(&reader->shares);
	hash_free(&reader->totals);
	free(reader);
}

/* Queues the record, or gives it back if it is due at once. */
static const struct perf_event_header *admit(struct reader *reader, const struct raw_record *raw)
{
	const struct perf_event_header *bytes;
	u64 time;

	if (unlikely(reader->container.loader.needs_link) && !is_header_record(raw->header.type))
		loader_link(&reader->container.loader);
	bytes = queue_store(&reader->queue, raw);
	if (bytes->type == PERF_RECORD_FINISHED_ROUND && reader->container.sources.nr == 1)
		queue_finish_round(&reader->queue);
	time = reader->sorting ? record_time(bytes, reader->header) : 0;
	if (!time || time == UINT64_MAX)
		return bytes;
	reader->source->last_time = time;
	queue_push(&reader->queue, bytes, raw, time);
	return NULL;
}

static const struct perf_event_header *next_bytes(struct reader *reader, u64 *offset)
{
	const struct perf_event_header *bytes;
	struct raw_record raw;

	if (unlikely(reader->next_opening < reader->opening.nr)) {
		*offset = reader->opening.v[reader->next_opening].offset;
		return reader->opening.v[reader->next_opening++].bytes;
	}
	while (!(bytes = queue_pop(&reader->queue, offset))) {
		if (!fetch(reader, &raw)) {
			if (reader->container.loader.needs_link)
				loader_link(&reader->container.loader);
			queue_finish(&reader->queue);
			return queue_pop(&reader->queue, offset);
		}
		*offset = raw.offset;
		if ((bytes = admit(reader, &raw)))
			break;
	}
	return bytes;
}

static void add_share(struct reader *reader, const struct sample *sample,
		      const struct read_value *read)
{
	const struct event *event = header_find_event(reader->header, read->id);
	/* Each thread that inherits an event counts from zero, under the same id. */
	u64 tid = sample->event->attr.inherit ? sample->tid : 0;
	struct running_total *total;

	if (!event) {
		reader->counts.unknown_id++;
		return;
	}
	total = hash_get(&reader->totals, { read->id, tid });
	if (read->value != total->value)
		vec_push(&reader->shares, { event, read->value - total->value });
	total->value = read->value;
}

static void share_out(struct reader *reader, struct sample *sample)
{
	reader->shares.nr = 0;
	if (sample->nr_reads && (sample->event->attr.read_format & PERF_FORMAT_ID)) {
		for (u32 i = 0; i < sample->nr_reads; i++)
			add_share(reader, sample, &sample->reads[i]);
	} else {
		vec_push(&reader->shares, { sample->event, sample->period });
	}
	sample->shares = reader->shares.v;
	sample->nr_shares = reader->shares.nr;
}

static void count(struct reader *reader, const struct record *record)
{
	struct record_counts *counts = &reader->counts;
	u64 time = record->sample.time;

	counts->total++;
	if (record_type_name(record->type))
		counts->by_type[record->type]++;
	else
		counts->unknown_type++;
	if (reader->sorting && time && time != UINT64_MAX) {
		counts->out_of_order += time < reader->last_time;
		reader->last_time = time;
	}
}

/* False if the record is of no use. */
static bool decode(struct reader *reader, const struct perf_event_header *bytes, u64 offset)
{
	struct record *record = &reader->record;
	struct error err;

	if (unlikely(record_decode(record, bytes, reader->header, &reader->reads) < 0)) {
		if (reader->failed)
			return false;
		error_format(&err,
			     "has a damaged %s record at byte %" PRIu64
			     ", and all such were skipped; copy or record it again",
			     record_type_name(record->type), offset);
		fail_later(reader, &err);
		return false;
	}
	record->offset = offset;
	count(reader, record);
	if (record->type != PERF_RECORD_SAMPLE)
		return true;
	if (likely(record->sample.event))
		share_out(reader, &record->sample);
	else
		reader->counts.unknown_id++;
	return record->sample.event;
}

int reader_next(struct reader *reader, const struct record **record, struct error *err)
{
	const struct perf_event_header *bytes;
	u64 offset;

	do {
		if (!reader->hold)
			queue_release(&reader->queue, UINT64_MAX);
		bytes = next_bytes(reader, &offset);
	} while (bytes && !decode(reader, bytes, offset));
	if (likely(bytes)) {
		reader->queue.delivered++;
		*record = &reader->record;
		return 1;
	}
	return reader_check_header(reader, err);
}

int reader_check_header(const struct reader *reader, struct error *err)
{
	if (reader->failed) {
		*err = reader->failure;
		return -1;
	}
	if (!reader->container.loader.features_cut)
		return 0;
	return error_set(
		err, "%s is cut short, and lacks the end of its header; copy or record it again",
		reader_name(reader));
}

const struct header *reader_header(const struct reader *reader)
{
	return reader->header;
}

const char *reader_name(const struct reader *reader)
{
	return reader->container.name;
}

const struct record_counts *reader_counts(const struct reader *reader)
{
	return &reader->counts;
}

u64 reader_mark(const struct reader *reader)
{
	return reader->queue.delivered;
}

void reader_release(struct reader *reader, u64 mark)
{
	queue_release(&reader->queue, mark);
}

bool reader_print_tracepoint(struct reader *reader, const struct sample *sample, struct out *out)
{
	struct error err;
	int ret = tracing_print(&reader->tracing, reader->header, sample, out, &err);

	if (ret < 0)
		fail_later(reader, &err);
	return ret > 0 || (reader->tracing.message && !reader->tracing.server);
}

void reader_tracepoint_fields(struct reader *reader, const struct event *event, string_vec *names)
{
	struct error err;

	if (tracing_fields(&reader->tracing, reader->header, event, names, &err) < 0)
		fail_later(reader, &err);
}

void reader_set_kernel_resolver(struct reader *reader, kernel_symbol_fn *resolve, void *context)
{
	reader->tracing.resolve = resolve;
	reader->tracing.resolve_context = context;
}
