/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds and reads source files. */
#ifndef BRPERF_SYM_SOURCE_H
#define BRPERF_SYM_SOURCE_H

#include "util/sym/binary.h"

/* The text of source files, each read once. For one thread at a time. */
struct sources;

/*
 * For sources that have moved: a file is first looked for under @prefix, by its whole path and then
 * by ever shorter tails of it, and then under @symfs. Either may be NULL.
 */
struct sources *sources_new(const char *prefix, const char *symfs);
void sources_free(struct sources *sources);

/*
 * Line @number, from 1, without its end; NULL if there is none. Untrusted: see out_text(). If the
 * file differs from the one that @binary was compiled from, binaries_add_notes() will say so.
 */
const char *sources_line(struct sources *sources, struct binary *binary, const char *path,
			 u32 number);

#endif
