/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_SOFT_COMMONS_H
#define BRPERF_SOFT_COMMONS_H

#include "util/soft/path.h"

/*
 * A build runs its compiler hundreds of times, each too briefly to be worth translating. So the
 * processes of a program that loads at a fixed address share one cache, from the second on. Their
 * libraries lie elsewhere each time, and are translated for each as code that may change.
 */

struct library_code {
	spot_t key;
};

struct common {
	struct file_identity {
		u64 device, inode, size, changed_s, changed_ns;
	} program;
	struct home home;
	bool is_spoilt; /* a process has changed the program's code, so no more may join */
	int fd; /* of the cache's file, or -1 */
	struct cache *cache; /* once a process has mapped that */
	struct path_reader reader;
	HASH(struct library_code) needed; /* where bursts have gone into libraries */
	u32 users;
	u64 used_at;
};

typedef VEC(struct common *) common_vec;

/* What the process could join. NULL if it must have a cache of its own. */
struct common *commons_find(common_vec *commons, struct space *space);
/* Frees those that have had no user since @time. */
void commons_expire(common_vec *commons, u64 time);

/* The name by which the process can open the cache's file. False if it has none. */
bool common_path(struct common *common, const struct space *space, char *path, size_t size);
/* A process has come to library code at @pc, so the next ones probably will. */
void common_note_need(struct common *common, const struct space *space, u64 pc);
/* Translates all such code for the process that @cache is lent to. */
void common_provide(const struct common *common, struct cache *cache);

#endif
