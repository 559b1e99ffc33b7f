/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes and reads tar.bz2 files, through libarchive. */
#ifndef BRPERF_EXPORT_TAR_H
#define BRPERF_EXPORT_TAR_H

#include "util/base/error.h"

struct tar;

/* Both borrow @fd, and give NULL on failure. */
struct tar *tar_create(int fd, struct error *err);
struct tar *tar_open(int fd, struct error *err);
/* Frees it, and gives @status; or -1 if that is 0 but the end cannot be written. */
int tar_close(struct tar *tar, int status, struct error *err);

/* All of the regular file @fd, with its time. */
int tar_add_file(struct tar *tar, const char *name, int fd, struct error *err);
int tar_add_link(struct tar *tar, const char *name, const char *target, struct error *err);

/* Moves to the next regular file, and gives 1; or 0 at the end. @name is untrusted. */
int tar_next_file(struct tar *tar, const char **name, struct error *err);
/* Writes that file to @fd, and gives that its time. */
int tar_extract(struct tar *tar, int fd, struct error *err);

#endif
