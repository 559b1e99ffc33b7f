/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Archives of a recording's binaries, in the layout of the build-id cache, as perf has them. */
#ifndef BRPERF_EXPORT_ARCHIVE_H
#define BRPERF_EXPORT_ARCHIVE_H

#include "util/machine/session.h"

/* An archive that holds the recording too has the binaries in an inner one of this name. */
#define ARCHIVE_OF_BINARIES "perf.symbols.tar.bz2"

/* Both give how many binaries they took, or -1. */

/* For a freshly opened @session, which gets the notes. @recording is its path, or NULL to omit it.
 */
int archive_pack(struct session *session, const char *recording, const char *path,
		 struct error *err);
/* Adds the binaries to the cache, and puts a recording in the current folder. Replaces nothing. */
int archive_unpack(const char *path, struct notes *notes, struct error *err);

#endif
