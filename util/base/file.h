/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opening, mapping, reading and writing files. */
#ifndef BRPERF_BASE_FILE_H
#define BRPERF_BASE_FILE_H

#include <sys/stat.h>

#include "util/base/error.h"

/* Opens for reading. Anything but a regular file is refused unopened, so a FIFO cannot block. */
int file_open_regular(const char *path, struct error *err);

/* When it was last written, in nanoseconds since 1970. */
static inline u64 file_time_ns(const struct stat *status)
{
	return (u64)status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec;
}

struct file_map {
	const u8 *data; /* NULL for an empty file */
	size_t size;
};

int file_map_fd(struct file_map *map, int fd, struct error *err);
int file_map(struct file_map *map, const char *path, struct error *err);
/* Leaves less for file_unmap() to do. The data can still be read. */
void file_map_drop_pages(const struct file_map *map);
void file_unmap(struct file_map *map);

/* All that is left, with a NUL after it; the caller frees it. @size may be NULL. */
char *file_read_fd(int fd, size_t max_size, size_t *size, struct error *err);
/* The same for a regular file, those of procfs and sysfs included. */
char *file_read(const char *path, size_t max_size, size_t *size, struct error *err);

/* These give -1 with errno set. */
int file_write_all(int fd, const void *data, size_t size);
/* Appends all of the regular file @from to @to. */
int file_copy(int from, int to);
/* A network file system may report a full disk only now. */
int file_check_written(int fd);

static inline bool same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* False too if either does not exist. */
bool same_file(const char *a, const char *b);

/* A nameless file under $TMPDIR. */
int file_open_temporary(struct error *err);

#endif
