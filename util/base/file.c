// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/alloc.h"
#include "util/base/out.h"

#define READ_SIZE 16384

int file_open_regular(const char *path, struct error *err)
{
	struct stat st;
	int fd;

	/* Merely opening a device can have effects, hence the look before and after. */
	if (stat(path, &st) < 0)
		return error_errno(err, "cannot open %s", path);
	if (S_ISREG(st.st_mode)) {
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (fd < 0)
			return error_errno(err, "cannot open %s", path);
		if (!fstat(fd, &st) && S_ISREG(st.st_mode))
			return fd;
		close(fd);
	}
	return error_set(err, "%s is not a regular file", path);
}

int file_map_fd(struct file_map *map, int fd, struct error *err)
{
	struct stat st;
	void *data;

	*map = (struct file_map){ 0 };
	if (fstat(fd, &st) < 0)
		return error_errno(err, "cannot get its size");
	if (!st.st_size)
		return 0;
	data = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return error_errno(err, "cannot map it into memory");
	*map = (struct file_map){ .data = data, .size = st.st_size };
	return 0;
}

int file_map(struct file_map *map, const char *path, struct error *err)
{
	int fd = file_open_regular(path, err);
	int ret;

	*map = (struct file_map){ 0 };
	if (fd < 0)
		return -1;
	ret = file_map_fd(map, fd, err);
	close(fd);
	return ret < 0 ? error_prefix(err, "%s", path) : 0;
}

void file_map_drop_pages(const struct file_map *map)
{
	if (map->data)
		madvise((void *)map->data, map->size, MADV_DONTNEED);
}

void file_unmap(struct file_map *map)
{
	if (map->data)
		munmap((void *)map->data, map->size);
	*map = (struct file_map){ 0 };
}

char *file_read_fd(int fd, size_t max_size, size_t *size, struct error *err)
{
	struct out content = { 0 };
	ssize_t got;

	do {
		got = TEMP_FAILURE_RETRY(read(fd, out_reserve(&content, READ_SIZE), READ_SIZE));
		content.len += MAX(got, 0);
	} while (got > 0 && content.len <= max_size);

	if (!got) {
		if (size)
			*size = content.len;
		return (char *)out_string(&content);
	}
	if (got < 0)
		error_format_errno(err, "cannot read it");
	else
		error_format(err, "it is larger than the limit of %zu bytes", max_size);
	out_free(&content);
	return NULL;
}

char *file_read(const char *path, size_t max_size, size_t *size, struct error *err)
{
	int fd = file_open_regular(path, err);
	char *content;

	if (fd < 0)
		return NULL;
	content = file_read_fd(fd, max_size, size, err);
	close(fd);
	if (!content)
		error_format_prefix(err, "%s", path);
	return content;
}

int file_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t wrote = write(fd, (const char *)data + done, size - done);

		if (wrote >= 0)
			done += wrote;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

int file_copy(int from, int to)
{
	char buf[READ_SIZE];
	ssize_t got;

	for (off_t at = 0; (got = pread(from, buf, sizeof(buf), at)) > 0; at += got) {
		if (file_write_all(to, buf, got) < 0)
			return -1;
	}
	return (int)got;
}

int file_check_written(int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	/* Each close() writes back. */
	return copy >= 0 && close(copy) < 0 && errno != EINTR ? -1 : 0;
}

bool same_file(const char *a, const char *b)
{
	struct stat one, other;

	return !stat(a, &one) && !stat(b, &other) && same_inode(&one, &other);
}

int file_open_temporary(struct error *err)
{
	const char *dir = getenv("TMPDIR");
	char *path;
	int fd;

	if (!dir || !*dir)
		dir = "/tmp";
	path = xasprintf("%s/brperf.XXXXXX", dir);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		error_format_errno(err, "cannot make a temporary file in %s (set TMPDIR)", dir);
	else
		unlink(path);
	free(path);
	return fd;
}
