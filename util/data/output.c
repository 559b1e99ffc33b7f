// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "util/base/file.h"

/* Even if it does not compress, this much fits a record. */
#define ZSTD_PIECE_SIZE 61440
/* perf sizes its buffer for one decompressed record by this. */
#define STATED_MMAP_LEN 528384

static int cannot_write(const struct output *output, struct error *err)
{
	return error_errno(err, "cannot write %s", output->path ?: "to standard output");
}

static int move_old(const struct output *output, bool back)
{
	char *old = xasprintf("%s.old", output->path);
	int ret;

	/* ext4 would write the file out at once, if it took the place of another. */
	if (!back)
		unlink(old);
	ret = back ? rename(old, output->path) : rename(output->path, old);
	free(old);
	return ret;
}

static int create(struct output *output, struct error *err)
{
	struct stat st;
	bool exists = !stat(output->path, &st);

	output->is_regular = !exists || S_ISREG(st.st_mode);
	if (exists && output->is_regular && st.st_size) {
		if (move_old(output, false) < 0)
			return error_errno(err, "cannot keep %s as %s.old", output->path,
					   output->path);
		output->kept_old = true;
	}
	output->fd = open(output->path,
			  O_CLOEXEC | O_NOCTTY |
				  (output->is_regular ? O_RDWR | O_CREAT | O_TRUNC : O_WRONLY),
			  0600);
	if (output->fd < 0)
		return error_errno(err, "cannot create %s", output->path);
	/* Else an empty file that was there keeps its mode. Not every file system has modes. */
	if (output->is_regular)
		fchmod(output->fd, 0600);
	return 0;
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

int output_open(struct output *output, const struct writer_config *config, struct header *header,
		struct error *err)
{
	*output = (struct output){ .header = header, .fd = -1, .swap = config->other_byte_order };
	if (!strcmp(config->path, "-")) {
		output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
		if (output->fd < 0)
			return cannot_write(output, err);
	} else {
		output->path = xstrdup(config->path);
		if (create(output, err) < 0)
			return -1;
	}
	output->is_stream = config->pipe_format || !output->is_regular;
	if (config->zstd_level)
		set_up_zstd(output, config->zstd_level);
	return 0;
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

int output_start(struct output *output, struct error *err)
{
	struct emitter to = to_scratch(output);

	output->started = true;
	if (!output->is_stream)
		emit_file_start(&to, output->header, &output->file);
	else if (emit_stream_start(&to, output->header, &output->stream, err) < 0)
		return -1;
	return put_scratch(output, err);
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
	int fd = output->fd;

	if (output->is_stream)
		emit_stream_end(&to, output->header, &output->stream);
	if ((output->is_stream ? put_scratch(output, err) : finish_file(output, err)) < 0)
		return -1;
	/* A network file system may report a full disk only now. */
	output->fd = -1;
	return close(fd) < 0 && errno != EINTR ? cannot_write(output, err) : 0;
}

void output_discard(struct output *output)
{
	if (output->kept_old)
		move_old(output, true);
	else if (output->is_regular && output->fd >= 0)
		unlink(output->path);
	output->kept_old = output->is_regular = false;
}

void output_close(struct output *output)
{
	if (output->fd >= 0)
		close(output->fd);
	ZSTD_freeCCtx(output->zstd);
	out_free(&output->scratch);
	free(output->path);
	*output = (struct output){ .fd = -1 };
}

int output_open_twin(struct output *twin, const struct output *output, struct error *err)
{
	*twin = (struct output){ .header = output->header, .is_regular = true };
	twin->path = xasprintf("%s.XXXXXX", output->path);
	twin->fd = mkostemp(twin->path, O_CLOEXEC);
	if (twin->fd < 0)
		return error_errno(err, "cannot create a temporary file beside %s", output->path);
	return output_start(twin, err);
}

int output_replace(struct output *output, struct output *twin, struct error *err)
{
	int old_fd = output->fd;

	/* As in move_old(), a plain rename is slow. */
	if (!renameat2(AT_FDCWD, twin->path, AT_FDCWD, output->path, RENAME_EXCHANGE))
		unlink(twin->path);
	else if (rename(twin->path, output->path) < 0)
		return error_errno(err, "cannot replace %s", output->path);
	output->fd = twin->fd;
	output->file = twin->file;
	output->bytes_in = twin->bytes_in;
	output->bytes_out = twin->bytes_out;
	twin->fd = old_fd;
	twin->is_regular = false;
	return 0;
}
