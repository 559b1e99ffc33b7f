/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies of recorded binaries, kept by build-id. */
#ifndef BRPERF_SYM_CACHE_H
#define BRPERF_SYM_CACHE_H

#include "util/sym/build-id.h"

/*
 * The build-id cache, shared with perf: $PERF_BUILDID_DIR, or else ~/.debug. It keeps the binaries
 * of a recording, so that the recording can still be read after they are rebuilt.
 */

/* Keeps the file at @path under the @name that the recording knows it by. @id may be a content id.
 */
int build_id_cache_add(const char *name, const char *path, const struct build_id *id,
		       struct error *err);
/* These keep the running kernel's vDSO, and its symbols if we may see their addresses. */
int build_id_cache_add_vdso(struct error *err);
int build_id_cache_add_kallsyms(struct error *err);
/* Keeps the file @fd, from an archive, as an @entry that the cache lacks. */
int build_id_cache_import(const char *name, const struct build_id *id, const char *entry, int fd,
			  struct error *err);

/* The part of a binary's @name that names its folder, which lies inside the cache. */
const char *build_id_cache_folder(const char *name);
/* Where the cache would hold @entry ("elf", "debug", "vdso", "kallsyms"), or NULL. Free it. */
char *build_id_cache_path(const struct build_id *id, const char *entry);

#endif
