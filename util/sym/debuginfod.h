/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Debug files, binaries and sources by build-id, from debuginfod's cache and its servers. */
#ifndef BRPERF_SYM_DEBUGINFOD_H
#define BRPERF_SYM_DEBUGINFOD_H

#include <pthread.h>

#include "util/sym/binary.h"

enum debuginfod_kind {
	DEBUGINFOD_DEBUGINFO,
	DEBUGINFOD_EXECUTABLE,
	DEBUGINFOD_SOURCE,
};

struct debuginfod_query {
	enum debuginfod_kind kind;
	struct build_id id;
	const char *name; /* of a source its whole path; else what the user knows the binary as */
};

/* Zeroed, but for the lock, is ready. */
struct debuginfod {
	pthread_mutex_t lock;
	struct debuginfod_library *library;
	bool given_up;
};

/* These give a path for the caller to free, or NULL. */
char *debuginfod_cached(const struct debuginfod_query *query);
/* Also asks the servers, if DEBUGINFOD_URLS names some and the binaries have an on_download. */
char *debuginfod_fetch(struct binaries *binaries, const struct debuginfod_query *query);

void debuginfod_close(struct debuginfod *debuginfod);

#endif
