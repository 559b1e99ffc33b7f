/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens the file, stream or directory that holds a recording. */
#ifndef BRPERF_DATA_RECORDING_FILES_H
#define BRPERF_DATA_RECORDING_FILES_H

#include "util/data/header-parser.h"
#include "util/data/reader.h"

/* What a path turns out to be: a file, a stream, or a directory of files. Zeroed is empty. */
struct recording_files {
	char *name;
	struct header_parser parser;
	VEC(struct record_iter) iters;
	int fd; /* of a stream, if owns_fd */
	bool owns_fd;
};

/* Close it after a failure too. A stream's header is still to be read from its records. */
int recording_files_open(struct recording_files *files, const struct reader_config *config,
			 struct error *err);
int recording_files_open_memory(struct recording_files *files, const struct reader_config *config,
				const void *data, size_t size, struct error *err);
void recording_files_close(struct recording_files *files);

/* Puts the name before the text of @err, and gives -1. */
int recording_files_name_in_error(const struct recording_files *files, struct error *err);

#endif
