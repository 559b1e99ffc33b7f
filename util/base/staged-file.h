/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A new file that gets its name only when it is ready, so that a failure or a kill leaves none. */
#ifndef BRPERF_BASE_STAGED_FILE_H
#define BRPERF_BASE_STAGED_FILE_H

#include <sys/types.h>

#include "util/base/types.h"

struct staged_file {
	int fd; /* for reading and writing; it stays open when the file gets its name */
	char *temporary_name; /* where the file system has no nameless files, as on NFS */
};

/* These give -1 with errno set. */

/* In the folder of @path. */
int staged_file_open(struct staged_file *file, const char *path, mode_t mode);
/* Fails with EEXIST if @path is taken. */
int staged_file_link(struct staged_file *file, const char *path);
/* Takes the place of a file at @path in one step. */
int staged_file_replace(struct staged_file *file, const char *path);
/* Removes it, unless it has got its name. */
void staged_file_close(struct staged_file *file);

/* @path gets all of @data, or stays as it was. */
int file_write_whole(const char *path, const void *data, size_t size, mode_t mode);

#endif
