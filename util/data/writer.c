// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/writer.h"

#include <unistd.h>

#include "util/base/file.h"
#include "util/data/output.h"

#define FLUSH_SIZE (256 * 1024)

struct writer {
	struct header *header;
	struct output output; /* unopened in a writer that only fills a spool */
	int spool; /* a plain copy of the records, from which the output is made again; or -1 */
	struct out pending;
	struct writer_totals totals;
	u64 first_time, last_time, time_shift;
	bool round_is_empty;
	bool committed, failed;
	struct error failure;
};

static struct writer *writer_new(struct header *header)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->header = header;
	writer->spool = -1;
	writer->round_is_empty = true;
	return writer;
}

static void give_ids(struct header *header)
{
	u64 id = 1;

	vec_for_each(event, &header->events) {
		if ((*event)->ids.nr)
			continue;
		while (header_find_event(header, id))
			id++;
		header_add_id(header, *event, id);
	}
}

static int open_output(struct writer *writer, const struct writer_config *config, struct error *err)
{
	if (output_open(&writer->output, config, writer->header, err) < 0)
		return -1;
	if (!config->rewritable || output_is_plain(&writer->output))
		return 0;
	writer->spool = file_open_temporary(err);
	return writer->spool < 0 ? -1 : 0;
}

struct writer *writer_open(const struct writer_config *config, struct header *header,
			   struct error *err)
{
	struct writer *writer = writer_new(header);

	give_ids(header);
	header_link(header);
	writer->time_shift = config->time_shift;
	if (open_output(writer, config, err) < 0) {
		writer_discard(writer);
		writer_free(writer);
		return NULL;
	}
	return writer;
}

static int write_pending(struct writer *writer, struct error *err)
{
	struct out *pending = &writer->pending;

	if (writer->spool >= 0 && file_write_all(writer->spool, pending->buf, pending->len) < 0)
		return error_errno(err, "cannot write a temporary file (set TMPDIR)");
	if (!writer->output.header)
		return 0;
	return output_write(&writer->output, pending->buf, pending->len, err);
}

void writer_commit(struct writer *writer)
{
	if (writer->committed)
		return;
	writer->committed = true;
	writer->failed |= output_commit(&writer->output, &writer->failure) < 0;
}

int writer_flush(struct writer *writer, struct error *err)
{
	if (!writer->failed && writer->pending.len)
		writer->failed = write_pending(writer, &writer->failure) < 0;
	writer->pending.len = 0;
	if (writer->failed && err)
		*err = writer->failure;
	return writer->failed ? -1 : 0;
}

/* For the record that starts at @start of what is pending. */
static void account(struct writer *writer, size_t start)
{
	const struct perf_event_header *bytes = (const void *)(writer->pending.buf + start);

	writer->totals.record_bytes += bytes->size;
	writer->round_is_empty = bytes->type == PERF_RECORD_FINISHED_ROUND;
	writer->totals.samples += bytes->type == PERF_RECORD_SAMPLE;
	if (bytes->type == PERF_RECORD_SAMPLE || record_sample_event(bytes, writer->header)) {
		u64 time = record_time(bytes, writer->header);

		if (!writer->first_time || time < writer->first_time)
			writer->first_time = time;
		writer->last_time = MAX(writer->last_time, time);
	}
	if (writer->pending.len >= FLUSH_SIZE)
		writer_flush(writer, NULL);
}

static void refuse(struct writer *writer, u32 type)
{
	if (writer_flush(writer, NULL) < 0)
		return;
	writer->failed = true;
	error_format(&writer->failure, "a record of type %u has a size that the format cannot hold",
		     type);
}

void writer_add(struct writer *writer, const struct record *record)
{
	size_t start = writer->pending.len;
	struct record whole = *record;

	if (!whole.sample.event && writer->header->events.nr)
		whole.sample.event = writer->header->events.v[0];
	if (whole.sample.time)
		whole.sample.time += writer->time_shift;
	if ((whole.type == PERF_RECORD_FORK || whole.type == PERF_RECORD_EXIT) && whole.task.time)
		whole.task.time += writer->time_shift;
	if (record_encode(&whole, &writer->pending) < 0)
		refuse(writer, record->type);
	else
		account(writer, start);
}

void writer_add_raw(struct writer *writer, const struct perf_event_header *bytes)
{
	size_t start = writer->pending.len;

	if (!bytes->size || bytes->size % 8) {
		refuse(writer, bytes->type);
		return;
	}
	out_bytes(&writer->pending, bytes, bytes->size);
	account(writer, start);
}

void writer_sample(struct writer *writer, const struct sample *sample)
{
	writer_add(writer, &(struct record){ .type = PERF_RECORD_SAMPLE, .sample = *sample });
}

void writer_mmap(struct writer *writer, u64 time, const struct record_mmap *mmap)
{
	struct record record = {
		.type = PERF_RECORD_MMAP2,
		.misc = mmap->pid == NO_PID ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.mmap = *mmap,
		.sample = { .pid = mmap->pid, .tid = mmap->tid, .time = time },
	};

	writer_add(writer, &record);
}

void writer_comm(struct writer *writer, u64 time, const struct record_comm *comm)
{
	struct record record = {
		.type = PERF_RECORD_COMM,
		.comm = *comm,
		.sample = { .pid = comm->pid, .tid = comm->tid, .time = time },
	};

	writer_add(writer, &record);
}

static void add_task(struct writer *writer, u32 type, const struct record_task *task)
{
	struct record record = {
		.type = type,
		.task = *task,
		.sample = { .pid = task->pid, .tid = task->tid, .time = task->time },
	};

	writer_add(writer, &record);
}

void writer_fork(struct writer *writer, const struct record_task *task)
{
	add_task(writer, PERF_RECORD_FORK, task);
}

void writer_exit(struct writer *writer, const struct record_task *task)
{
	add_task(writer, PERF_RECORD_EXIT, task);
}

void writer_finish_round(struct writer *writer)
{
	if (!writer->round_is_empty)
		writer_add(writer, &(struct record){ .type = PERF_RECORD_FINISHED_ROUND });
}

static int keep(void *context, const struct perf_event_header *bytes, struct writer *to,
		struct error *err)
{
	writer_add_raw(to, bytes);
	return 0;
}

/* Adds the records that lie in @fd from @offset on to @to, by way of @fn. */
static int replay(struct writer *to, int fd, u64 offset, writer_rewrite_fn *fn, void *context,
		  struct error *err)
{
	size_t capacity = FLUSH_SIZE, filled = 0;
	u8 *buf = xmalloc(capacity);
	ssize_t got;
	int ret = 0;

	while (!ret && (got = pread(fd, buf + filled, capacity - filled, (off_t)offset)) > 0) {
		size_t at = 0;

		offset += got;
		filled += got;
		while (!ret && filled - at >= sizeof(struct perf_event_header)) {
			struct perf_event_header *bytes = (void *)(buf + at);

			if (!bytes->size || bytes->size > filled - at)
				break;
			at += bytes->size;
			ret = fn(context, bytes, to, err);
		}
		filled -= at;
		memmove(buf, buf + at, filled);
	}
	if (got < 0)
		ret = error_errno(err, "cannot read the records back");
	free(buf);
	return ret ?: writer_flush(to, err);
}

/* Makes the output anew from the records in @fd. */
static int write_again(struct writer *writer, struct writer *twin, int fd, u64 offset,
		       writer_rewrite_fn *fn, void *context, struct error *err)
{
	if (output_open_twin(&twin->output, &writer->output, err) < 0 ||
	    replay(twin, fd, offset, fn, context, err) < 0)
		return -1;
	return output_replace(&writer->output, &twin->output, err);
}

static int rewrite_into(struct writer *writer, struct writer *twin, writer_rewrite_fn *fn,
			void *context, struct error *err)
{
	struct output *output = &writer->output;
	int old_spool = writer->spool;

	if (old_spool >= 0) {
		twin->spool = file_open_temporary(err);
		if (twin->spool < 0 || replay(twin, old_spool, 0, fn, context, err) < 0)
			return -1;
		writer->spool = twin->spool;
		twin->spool = old_spool;
		return 0;
	}
	if (!output_is_plain(output))
		return error_set(err, "the output was not opened to be rewritten");
	return write_again(writer, twin, output->fd, output->file.data_offset, fn, context, err);
}

int writer_rewrite(struct writer *writer, writer_rewrite_fn *fn, void *context, struct error *err)
{
	struct writer *twin;
	int ret;

	writer_commit(writer);
	if (writer_flush(writer, err) < 0)
		return -1;
	twin = writer_new(writer->header);
	twin->time_shift = writer->time_shift;
	ret = rewrite_into(writer, twin, fn, context, err);
	if (!ret) {
		writer->totals = twin->totals;
		writer->first_time = twin->first_time;
		writer->last_time = twin->last_time;
	}
	writer_free(twin);
	return ret;
}

u64 writer_time_shift(const struct writer *writer)
{
	return writer->time_shift;
}

struct writer_totals writer_totals(const struct writer *writer)
{
	struct writer_totals totals = writer->totals;

	totals.file_bytes = writer->output.bytes_out;
	return totals;
}

/* Only now, so that a stream can tell all its features before the first sample. */
static int drain_spool(struct writer *writer, struct error *err)
{
	struct writer *twin = writer_new(writer->header);
	int ret = write_again(writer, twin, writer->spool, 0, keep, NULL, err);

	writer_free(twin);
	return ret;
}

int writer_finish(struct writer *writer, struct error *err)
{
	writer_commit(writer);
	/* A data size of 0 would mark the file as unfinished. */
	if (!writer->totals.record_bytes)
		writer_add(writer, &(struct record){ .type = PERF_RECORD_FINISHED_ROUND });
	if (writer_flush(writer, err) < 0)
		return -1;
	writer->header->first_sample_time = writer->first_time;
	writer->header->last_sample_time = writer->last_time;
	header_link(writer->header);
	if (writer->spool >= 0 && drain_spool(writer, err) < 0)
		return -1;
	return output_finish(&writer->output, err);
}

void writer_discard(struct writer *writer)
{
	output_discard(&writer->output);
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	if (writer->spool >= 0)
		close(writer->spool);
	if (writer->output.header)
		output_close(&writer->output);
	out_free(&writer->pending);
	free(writer);
}
