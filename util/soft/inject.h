/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_INJECT_H
#define BRPERF_SOFT_INJECT_H

#include "util/soft/cache.h"
#include "util/soft/slots.h"
#include "util/soft/tracer.h"

/*
 * Has a stopped thread make system calls for us. They run from a stub that also puts back the
 * thread's registers and signal mask, so the program goes on unharmed if we die halfway.
 */
struct injection {
	pid_t tid;
	struct space *space;
	bool left; /* the thread is no longer in the stop that it was in, but in @stop */
	struct stop stop;
};

#define INJECT_LONGEST_PATH 40

struct mapping_request {
	const char *path; /* of a file to open for reading; NULL for a new one */
	u64 size, address; /* 0: anywhere */
	bool exactly_there;
	int prot;
};

/* Has the process map a file. If that is new, the caller must close @file. */
bool inject_mapping(struct injection *injection, const struct mapping_request *request,
		    struct mapped_file *file);
/* No thread of the process may be in the cache. */
void inject_removal(struct injection *injection, const struct cache *cache,
		    const struct slots *slots);

#endif
