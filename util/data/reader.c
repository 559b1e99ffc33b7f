// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/reader.h"

#include "util/data/deferred.h"
#include "util/data/queue.h"
#include "util/data/recording-files.h"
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
	struct recording_files files;
	struct header *header;
	bool sorting, hold;

	struct record_iter *iter; /* NULL once all have ended */
	unsigned int turn_left;
	/* A stream's header records, which were read ahead, and the one that came after them. */
	VEC(struct opening_record) opening;
	size_t next_opening;
	struct raw_record ahead;

	struct queue queue;
	struct deferred deferred;
	struct record record;
	read_value_vec reads;
	VEC(struct event_period) periods;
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
	recording_files_name_in_error(&reader->files, &reader->failure);
}

/* The file that lags behind goes next, so that little has to wait in the queue. */
static void pick_iter(struct reader *reader)
{
	reader->iter = NULL;
	reader->turn_left = RECORDS_PER_TURN;
	vec_for_each(iter, &reader->files.iters) {
		if (!iter->ended && (!reader->iter || iter->last_time < reader->iter->last_time))
			reader->iter = iter;
	}
}

static bool fetch(struct reader *reader, struct raw_record *raw)
{
	struct header_parser *parser = &reader->files.parser;
	struct error err;

	if (unlikely(reader->ahead.bytes)) {
		*raw = reader->ahead;
		reader->ahead.bytes = NULL;
		return true;
	}
	if (!reader->turn_left--)
		pick_iter(reader);
	while (reader->iter) {
		int ret = record_iter_next(reader->iter, raw, &err);

		if (ret > 0 && is_header_record(raw->header.type))
			ret = header_parser_read_record(parser, raw, &err) < 0 ? -1 : 1;
		if (likely(ret > 0))
			return true;
		if (ret < 0)
			fail_later(reader, &err);
		reader->iter->ended = true;
		pick_iter(reader);
	}
	return false;
}

static bool is_hidden_sample(const struct reader *reader, const struct raw_record *raw)
{
	struct cursor in = cursor_of(raw->bytes, raw->header.size, reader->header->swapped);

	return cursor_record_header(&in).type == PERF_RECORD_HEADER_EVENT_TYPE &&
	       cursor_u64(&in) == HIDDEN_MAGIC;
}

/* A stream describes itself in the tool's records that precede the kernel's. */
static int read_opening(struct reader *reader, struct error *err)
{
	struct raw_record raw;

	while (reader->opening.nr < MAX_OPENING_RECORDS && fetch(reader, &raw)) {
		u32 type = raw.header.type;
		struct perf_event_header *copy;

		if (type < PERF_RECORD_USER_TYPE_START || type == PERF_RECORD_FINISHED_ROUND ||
		    raw.was_compressed || is_hidden_sample(reader, &raw)) {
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
	struct header *header = &reader->files.parser.header;

	reader->header = header;
	reader->queue.header = header;
	reader->hold = config->hold;
	pick_iter(reader);
	if (opened < 0 || (header->is_pipe && read_opening(reader, err) < 0)) {
		reader_close(reader);
		return NULL;
	}
	if (header->is_pipe && header->features_lost)
		reader->files.iters.v->sure_until = 0;
	header_parser_link(&reader->files.parser);
	/* Samples must not overtake maps that have no time. */
	reader->sorting = header->is_pipe || header->events.v[0]->attr.sample_id_all;
	return reader;
}

struct reader *reader_open(const struct reader_config *config, struct error *err)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));

	return start(reader, config, recording_files_open(&reader->files, config, err), err);
}

struct reader *reader_open_memory(const struct reader_config *config, const void *data, size_t size,
				  struct error *err)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));

	return start(reader, config,
		     recording_files_open_memory(&reader->files, config, data, size, err), err);
}

void reader_close(struct reader *reader)
{
	if (!reader)
		return;
	tracing_free(&reader->tracing);
	queue_free(&reader->queue);
	deferred_free(&reader->deferred);
	recording_files_close(&reader->files);
	vec_free(&reader->opening);
	vec_free(&reader->reads);
	vec_free(&reader->periods);
	hash_free(&reader->totals);
	free(reader);
}

/* Queues the record, or gives it back if it is due at once. */
static const struct perf_event_header *admit(struct reader *reader, const struct raw_record *raw)
{
	const struct perf_event_header *bytes;
	u64 time;

	if (unlikely(reader->files.parser.needs_link) &&
	    (!is_header_record(raw->header.type) || is_hidden_sample(reader, raw)))
		header_parser_link(&reader->files.parser);
	bytes = queue_store(&reader->queue, raw);
	if (bytes->type == PERF_RECORD_FINISHED_ROUND && reader->files.iters.nr == 1)
		queue_finish_round(&reader->queue);
	time = reader->sorting ? record_time(bytes, reader->header) : 0;
	if (!time || time == UINT64_MAX)
		return bytes;
	reader->iter->last_time = time;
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
			if (reader->files.parser.needs_link)
				header_parser_link(&reader->files.parser);
			queue_finish(&reader->queue);
			return queue_pop(&reader->queue, offset);
		}
		*offset = raw.offset;
		if ((bytes = admit(reader, &raw)))
			break;
	}
	return bytes;
}

static void add_period(struct reader *reader, const struct sample *sample,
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
		vec_push(&reader->periods, { event, read->value - total->value });
	total->value = read->value;
}

static void split_periods(struct reader *reader, struct sample *sample)
{
	reader->periods.nr = 0;
	if (sample->nr_reads && (sample->event->attr.read_format & PERF_FORMAT_ID)) {
		for (u32 i = 0; i < sample->nr_reads; i++)
			add_period(reader, sample, &sample->reads[i]);
	} else {
		vec_push(&reader->periods, { sample->event, sample->period });
	}
	sample->periods = reader->periods.v;
	sample->nr_periods = reader->periods.nr;
}

static void count(struct reader *reader, const struct record *record)
{
	struct record_counts *counts = &reader->counts;
	u64 time = record->sample.time;

	counts->total++;
	if (record_type_name(record->type))
		counts->by_type[record->bytes->type]++;
	else
		counts->unknown_type++;
	if (reader->sorting && time && time != UINT64_MAX) {
		counts->out_of_order += time < reader->last_time;
		reader->last_time = time;
	}
}

/* False if the record is of no use, or not yet. */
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
	if (record->type == PERF_RECORD_CALLCHAIN_DEFERRED || record->type == PERF_RECORD_EXIT)
		deferred_follow(&reader->deferred, record);
	if (record->type != PERF_RECORD_SAMPLE)
		return true;
	if (unlikely(!record->sample.event)) {
		reader->counts.unknown_id++;
		return false;
	}
	split_periods(reader, &record->sample);
	return likely(!sample_is_deferred(&record->sample)) ||
	       !deferred_hold(&reader->deferred, record);
}

static bool decode_held_sample(struct reader *reader)
{
	const struct held_sample *held = deferred_next(&reader->deferred);
	struct sample *sample = &reader->record.sample;
	u32 nr_kernel;
	u64 *chain;

	if (!held)
		return false;
	record_decode(&reader->record,
		      memcpy(queue_make_room(&reader->queue, held->bytes->size), held->bytes,
			     held->bytes->size),
		      reader->header, &reader->reads);
	reader->record.offset = held->offset;
	sample->periods = held->periods.v;
	sample->nr_periods = held->periods.nr;
	/* A stream may have described its events anew. */
	if (!sample->event || !sample_is_deferred(sample))
		return sample->event;
	if (!held->nr_user_frames)
		return true;
	nr_kernel = sample->nr_callchain - 2;
	sample->nr_callchain = nr_kernel + 1 + held->nr_user_frames;
	chain = queue_make_room(&reader->queue, sample->nr_callchain * sizeof(*chain));
	memcpy(chain, sample->callchain, nr_kernel * sizeof(*chain));
	chain[nr_kernel] = PERF_CONTEXT_USER;
	memcpy(chain + nr_kernel + 1, held->user_frames, held->nr_user_frames * sizeof(*chain));
	sample->callchain = chain;
	return true;
}

static bool decode_next(struct reader *reader)
{
	const struct perf_event_header *bytes;
	u64 offset;

	for (;;) {
		if (!reader->hold)
			queue_release(&reader->queue, UINT64_MAX);
		if (unlikely(reader->deferred.ready.nr)) {
			if (decode_held_sample(reader))
				return true;
		} else if ((bytes = next_bytes(reader, &offset))) {
			if (decode(reader, bytes, offset))
				return true;
		} else if (reader->deferred.threads.nr) {
			deferred_finish(&reader->deferred);
		} else {
			return false;
		}
	}
}

int reader_next(struct reader *reader, const struct record **record, struct error *err)
{
	if (likely(decode_next(reader))) {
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
	if (!reader->files.parser.features_cut)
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
	return reader->files.name;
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

void reader_drop_pages(const struct reader *reader)
{
	vec_for_each(iter, &reader->files.iters)
		file_map_drop_pages(&iter->map);
}

bool reader_ask_tracepoint(struct reader *reader, const struct sample *sample)
{
	struct error err;
	int ret = tracing_ask(&reader->tracing, reader->header, sample, &err);

	if (ret < 0)
		fail_later(reader, &err);
	return ret;
}

size_t reader_tracepoints_ready(const struct reader *reader)
{
	return reader->tracing.server ? reader->tracing.nr_answered : reader->tracing.nr_open;
}

bool reader_take_tracepoint(struct reader *reader, struct out *out)
{
	struct error err;
	int ret = tracing_take(&reader->tracing, out, &err);

	if (ret < 0)
		fail_later(reader, &err);
	return ret;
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
