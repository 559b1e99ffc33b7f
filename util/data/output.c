// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "util/base/file.h"
#include "util/data/standby.h"

/* Even if it does not compress, this much fits a record. */
#define ZSTD_PIECE_SIZE 61440
/* perf sizes its buffer for one decompressed record by this. */
#define STATED_MMAP_LEN 528384

static int cannot_write(const struct output *output, struct error *err)
{
	if (output->standby >= 0)
		return error_errno(err, "cannot write a temporary file (set TMPDIR)");
	return error_errno(err, "cannot write %s", output->name);
}

static void set_up_zstd(struct output *output, int level)
{
	output->zstd = ZSTD_createCCtx();
	if (!output->zstd)
		out_of_memory();
	ZSTD_CCtx_setParameter(output->zstd, ZSTD_c_compressionLevel, level);
	output->header->compression.type = COMPRESSION_ZSTD;
	output->header->compression.level = level;
	output->header->compression.mmap_len = STATED_MMAP_LEN;
}

static int put(struct output *output, const void *data, size_t size, struct error *err)
{
	if (file_write_all(output->fd, data, size) < 0)
		return cannot_write(output, err);
	output->bytes_out += size;
	return 0;
}

static struct emitter to_scratch(struct output *output)
{
	output->scratch.len = 0;
	return (struct emitter){ &output->scratch, output->swap };
}

static int put_scratch(struct output *output, struct error *err)
{
	return put(output, output->scratch.buf, output->scratch.len, err);
}

static int update_file_header(struct output *output, struct error *err)
{
	struct emitter to = to_scratch(output);

	emit_file_header(&to, &output->file);
	if (pwrite(output->fd, to.out->buf, to.out->len, 0) != (ssize_t)to.out->len)
		return cannot_write(output, err);
	return 0;
}

static int start(struct output *output, struct error *err)
{
	struct emitter to = to_scratch(output);

	if (!output->is_stream)
		emit_file_start(&to, output->header, &output->file);
	else if (emit_stream_start(&to, output->header, &output->stream, err) < 0)
		return -1;
	if (output->standby >= 0)
		emit_stream_unfinished(&to);
	return put_scratch(output, err);
}

static struct output unopened(struct header *header, const char *name)
{
	return (struct output){ .header = header,
				.name = name,
				.fd = -1,
				.device = -1,
				.standby = -1,
				.staged.fd = -1 };
}

static int open_device(struct output *output, const struct writer_config *config, struct error *err)
{
	output->is_stream = true;
	if (!strcmp(config->path, "-")) {
		output->name = "to standard output";
		output->device = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	} else {
		output->device = open(config->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	}
	output->fd = output->device;
	if (output->device < 0)
		return cannot_write(output, err);
	if (!config->rewritable)
		return 0;
	output->fd = output->staged.fd = file_open_temporary(err);
	if (output->fd >= 0)
		output->standby = standby_start(output->fd, output->device, err);
	return output->standby < 0 ? -1 : 0;
}

int output_open(struct output *output, const struct writer_config *config, struct header *header,
		struct error *err)
{
	struct stat st;

	*output = unopened(header, config->path);
	output->swap = config->other_byte_order;
	output->is_stream = config->pipe_format;
	if (!strcmp(config->path, "-") || (!stat(config->path, &st) && !S_ISREG(st.st_mode))) {
		if (open_device(output, config, err) < 0)
			return -1;
	} else {
		if (output_file_open(&output->regular, config->path, err) < 0)
			return -1;
		output->fd = output->regular.staged.fd;
	}
	if (config->zstd_level)
		set_up_zstd(output, config->zstd_level);
	return start(output, err);
}

int output_commit(struct output *output, struct error *err)
{
	return output->regular.path ? output_file_commit(&output->regular, err) : 0;
}

static void dismiss_standby(struct output *output)
{
	if (output->standby >= 0)
		standby_dismiss(output->standby);
	output->standby = -1;
}

void output_discard(struct output *output)
{
	dismiss_standby(output);
	if (output->regular.path)
		output_file_discard(&output->regular);
}

static void swap_records(const struct header *header, u8 *records, size_t size)
{
	for (size_t at = 0; at < size;) {
		struct perf_event_header *record = (struct perf_event_header *)(records + at);

		at += record->size;
		record_swap(record, header, SWAP_FROM_HOST);
	}
}

/* Each piece is flushed, so that a reader needs nothing that follows it. */
static int compress_piece(struct output *output, const u8 *data, size_t size, struct error *err)
{
	struct emitter to = { &output->scratch, output->swap };
	u8 packed[RECORD_MAX_SIZE - sizeof(struct perf_event_header)];
	ZSTD_outBuffer out = { packed, sizeof(packed), 0 };
	ZSTD_inBuffer in = { data, size, 0 };
	size_t left = ZSTD_compressStream2(output->zstd, &out, &in, ZSTD_e_flush);

	if (left)
		return error_set(err, "cannot compress the records: %s", ZSTD_getErrorName(left));
	emit_record_header(&to, PERF_RECORD_COMPRESSED, 0,
			   sizeof(struct perf_event_header) + out.pos);
	out_bytes(to.out, packed, out.pos);
	return 0;
}

static int put_compressed(struct output *output, const u8 *data, size_t size, struct error *err)
{
	output->scratch.len = 0;
	for (size_t at = 0; at < size; at += ZSTD_PIECE_SIZE) {
		if (compress_piece(output, data + at, MIN(size - at, ZSTD_PIECE_SIZE), err) < 0)
			return -1;
	}
	return put_scratch(output, err);
}

int output_write(struct output *output, void *records, size_t size, struct error *err)
{
	if (output->swap)
		swap_records(output->header, records, size);
	if ((output->zstd ? put_compressed(output, records, size, err) :
			    put(output, records, size, err)) < 0)
		return -1;
	output->bytes_in += size;
	if (output->is_stream)
		return 0;
	/* With the size up to date, perf too can read what a killed recorder left. */
	output->file.data_size = output->bytes_out - output->file.data_offset;
	return update_file_header(output, err);
}

static int finish_file(struct output *output, struct error *err)
{
	struct emitter to = to_scratch(output);
	u64 size = output->file.data_size;

	if (output->zstd && size)
		output->header->compression.ratio = (output->bytes_in + size / 2) / size;
	emit_file_end(&to, output->header, &output->file);
	if (put_scratch(output, err) < 0)
		return -1;
	return update_file_header(output, err);
}

int output_finish(struct output *output, struct error *err)
{
	struct emitter to = to_scratch(output);

	if (output->is_stream)
		emit_stream_end(&to, output->header, &output->stream);
	if ((output->is_stream ? put_scratch(output, err) : finish_file(output, err)) < 0)
		return -1;
	if (output->regular.path)
		return output_file_finish(&output->regular, err);
	return file_check_written(output->fd) < 0 ? cannot_write(output, err) : 0;
}

void output_close(struct output *output)
{
	if (output->regular.path)
		output_file_close(&output->regular);
	/* Still there after a failure, so that the stream gets the first version. */
	if (output->standby >= 0)
		close(output->standby);
	if (output->device >= 0)
		close(output->device);
	staged_file_close(&output->staged);
	ZSTD_freeCCtx(output->zstd);
	out_free(&output->scratch);
	*output = unopened(NULL, NULL);
}

int output_open_twin(struct output *twin, struct output *output, struct error *err)
{
	*twin = unopened(output->header, output->name);
	twin->swap = output->swap;
	twin->is_stream = output->is_stream;
	if (output->zstd)
		set_up_zstd(twin, (int)output->header->compression.level);
	if (output->regular.path) {
		if (output_file_stage(&output->regular, &twin->staged, err) < 0)
			return -1;
		twin->fd = twin->staged.fd;
	} else {
		dismiss_standby(output);
		twin->fd = output->device;
	}
	return start(twin, err);
}

int output_replace(struct output *output, struct output *twin, struct error *err)
{
	struct ZSTD_CCtx_s *zstd = output->zstd;

	if (output->regular.path && output_file_replace(&output->regular, &twin->staged, err) < 0)
		return -1;
	output->fd = output->regular.path ? output->regular.staged.fd : output->device;
	output->file = twin->file;
	output->stream = twin->stream;
	output->bytes_in = twin->bytes_in;
	output->bytes_out = twin->bytes_out;
	output->zstd = twin->zstd;
	twin->zstd = zstd;
	return 0;
}
