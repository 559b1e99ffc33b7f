/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The regular file of a recording: its name, its lock, and the earlier recording that it ousts. */
#ifndef BRPERF_DATA_OUTPUT_FILE_H
#define BRPERF_DATA_OUTPUT_FILE_H

#include "util/base/error.h"
#include "util/base/staged-file.h"

struct output_file {
	char *path;
	struct staged_file staged;
	enum {
		OUTPUT_CREATED, /* nothing was at the path */
		OUTPUT_REUSED, /* an empty file was */
		OUTPUT_WAITING, /* an earlier recording still is, and ours has no name */
		OUTPUT_COMMITTED,
	} state;
	int earlier_fd; /* holds the lock while waiting, or -1 */
	struct error displaced; /* why @path is not the one that was asked for, or empty */
};

/* Fails if another recorder is writing to @path. Close it after a failure too. */
int output_file_open(struct output_file *file, const char *path, struct error *err);
/* Takes the path, and keeps the earlier recording as PATH.old. */
int output_file_commit(struct output_file *file, struct error *err);
/* Before a commit, leaves all as it was found. */
void output_file_discard(struct output_file *file);
void output_file_close(struct output_file *file);

/* An empty file, to be filled and given to output_file_replace(). */
int output_file_stage(const struct output_file *file, struct staged_file *next, struct error *err);
/* Leaves in @next whichever of the two is no longer needed. */
int output_file_replace(struct output_file *file, struct staged_file *next, struct error *err);
/*
 * After the last write: brings back a file that was removed meanwhile. If the path could not be
 * had, the recording is at PATH.1 or the like, and the error says so.
 */
int output_file_finish(struct output_file *file, struct error *err);

#endif
