// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/exact/replay-output.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "util/base/file.h"

#define MEMORY_DEVICES 1 /* the major number of /dev/null, /dev/zero and /dev/full */

static bool has_lost_reader(int fd)
{
	struct pollfd state = { .fd = fd };

	return poll(&state, 1, 0) > 0;
}

/* A hole takes the place of what the original holds already. */
static int open_scratch(struct replay_output *output, struct error *err)
{
	const struct stdio_original *original = &output->original;

	output->start = original->flags & O_APPEND ? original->stat.st_size : original->offset;
	output->scratch = file_open_temporary(err);
	if (output->scratch < 0)
		return -1;
	if (ftruncate(output->scratch, original->stat.st_size) < 0)
		return error_errno(err,
				   "cannot make a file for the second run's output; set TMPDIR");
	return 0;
}

int replay_output_open(struct replay_output *output, int fd, struct error *err)
{
	struct stdio_original *original = &output->original;

	*output = (struct replay_output){ .given = -1, .relay = -1, .scratch = -1 };
	stdio_describe(original, fd);
	/* Both runs can share what neither can write to. */
	if ((original->flags & O_ACCMODE) == O_RDONLY && original->kind != STDIO_CLOSED)
		original->kind = STDIO_OTHER;
	return original->kind == STDIO_FILE ? open_scratch(output, err) : 0;
}

static int start_relay(struct replay_output *output, int to, u64 limit, struct error *err)
{
	struct stand_in stand_in;

	if (stand_in_open(&stand_in, &output->original, true, err) < 0)
		return -1;
	output->given = stand_in.theirs;
	if (limit)
		output->relay = relay_start(stand_in.ours, to, limit, err);
	close(stand_in.ours);
	return limit && output->relay < 0 ? -1 : 0;
}

static int begin_second(struct replay_output *output, struct error *err)
{
	const struct stdio_original *original = &output->original;
	const struct relay_report *first = &output->reports[0];

	switch (original->kind) {
	case STDIO_CLOSED:
		return 0;
	case STDIO_FILE:
		output->given = stdio_reopen(output->scratch,
					     original->flags & (O_ACCMODE | O_APPEND | O_NONBLOCK));
		if (output->given >= 0)
			lseek(output->given, original->offset, SEEK_SET);
		break;
	case STDIO_OTHER:
		if ((original->flags & O_ACCMODE) == O_RDONLY ||
		    major(original->stat.st_rdev) == MEMORY_DEVICES)
			return 0;
		output->given = open("/dev/null", O_WRONLY | O_CLOEXEC);
		break;
	default:
		return start_relay(output, -1,
				   first->reader_left ? first->digest.bytes : UINT64_MAX, err);
	}
	return output->given < 0 ? error_errno(err, "cannot hide the second run's output") : 0;
}

int replay_output_begin(struct replay_output *output, bool second, struct error *err)
{
	const struct stdio_original *original = &output->original;

	if (second)
		return begin_second(output, err);
	output->reports[0].reader_left = has_lost_reader(original->fd);
	/* Only a pipe is so plain that the first run cannot tell ours from it. */
	if (original->kind != STDIO_PIPE || output->reports[0].reader_left)
		return 0;
	return start_relay(output, original->fd, UINT64_MAX, err);
}

static off_t end_of_writing(const struct stdio_original *original, int fd)
{
	struct stat now;

	if (!fstat(fd, &now) &&
	    (now.st_size != original->stat.st_size || (original->flags & O_APPEND)))
		return now.st_size;
	return lseek(fd, 0, SEEK_CUR);
}

void replay_output_end(struct replay_output *output, bool second, u64 bytes_written)
{
	const struct stdio_original *original = &output->original;
	struct relay_report *report = &output->reports[second];

	if (original->kind == STDIO_FILE)
		output->ends[second] = end_of_writing(original,
						      second ? output->given : original->fd);
	close_and_forget(&output->given);
	if (output->relay >= 0) {
		relay_finish(output->relay, report);
	} else if (!second && !report->reader_left && has_lost_reader(original->fd)) {
		report->reader_left = true;
		report->digest.bytes = bytes_written;
	}
	output->relay = -1;
}

/* Whether all the lines of @part are in @whole, in order. */
static bool has_lines(struct file_map whole, struct file_map part)
{
	while (part.size) {
		const u8 *newline = memchr(part.data, '\n', part.size);
		size_t length = newline ? (size_t)(newline + 1 - part.data) : part.size;
		const u8 *found = whole.size ? memmem(whole.data, whole.size, part.data, length) :
					       NULL;

		if (!found)
			return false;
		whole = (struct file_map){ found + length,
					   whole.size - (found + length - whole.data) };
		part = (struct file_map){ part.data + length, part.size - length };
	}
	return true;
}

static bool ends_with_lines(struct file_map whole, struct file_map part)
{
	struct output_digest of_whole = { 0 }, of_part = { 0 };

	if (whole.size < part.size)
		return false;
	output_digest_add(&of_whole, whole.data + whole.size - part.size, part.size);
	output_digest_add(&of_part, part.data, part.size);
	return output_digest_equal(&of_whole, &of_part);
}

static struct file_map part_of(struct file_map file, off_t start, off_t end)
{
	end = MIN(end, (off_t)file.size);
	return start < end ? (struct file_map){ file.data + start, end - start } :
			     (struct file_map){ 0 };
}

/* Others may write to the original as well: we do, and so do the jobs that share a log. */
static bool files_differ(const struct replay_output *output, bool wrote_less)
{
	int fd = stdio_reopen(output->original.fd, O_RDONLY);
	struct file_map files[2] = { 0 };
	bool differ = false;

	if (fd >= 0 && S_ISREG(output->original.stat.st_mode) &&
	    !file_map_fd(&files[0], fd, NULL) && !file_map_fd(&files[1], output->scratch, NULL)) {
		struct file_map first = part_of(files[0], output->start, output->ends[0]);
		struct file_map second = part_of(files[1], output->start, output->ends[1]);
		/* A child in the background may have written its part later. */
		struct file_map until_now = part_of(files[0], output->start, (off_t)files[0].size);

		differ = (wrote_less && second.size < first.size) ||
			 !(has_lines(until_now, second) || ends_with_lines(first, second));
	}
	file_unmap(&files[0]);
	file_unmap(&files[1]);
	close_and_forget(&fd);
	return differ;
}

bool replay_output_differs(const struct replay_output *output, bool wrote_less)
{
	const struct relay_report *first = &output->reports[0], *second = &output->reports[1];

	if (output->original.kind == STDIO_FILE)
		return files_differ(output, wrote_less);
	if (output->original.kind != STDIO_PIPE)
		return false;
	/* With a writer still at work, a part may be yet to come. */
	if (first->digest.bytes != second->digest.bytes)
		return (first->digest.bytes < second->digest.bytes ? first : second)->complete;
	return !output_digest_equal(&first->digest, &second->digest);
}

void replay_output_close(struct replay_output *output)
{
	close_and_forget(&output->scratch);
}
