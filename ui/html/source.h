/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source beside a listing: the lines that its instructions come from, with some context. */
#ifndef BRPERF_UI_HTML_SOURCE_H
#define BRPERF_UI_HTML_SOURCE_H

#include "util/base/intern.h"
#include "util/base/out.h"
#include "util/profile/profile.h"
#include "util/sym/source.h"

struct pane_file {
	const char *key;
};

struct pane_line {
	struct pane_line_key {
		u32 file, number;
	} key;
	double share;
};

/* A chain of inlined calls, down to one line. */
struct pane_place {
	const char *key; /* as it reads */
	u32 first, nr; /* in chains */
};

/* The rest is zeroed at first. */
struct source_pane {
	struct binary *binary;
	struct sources *sources; /* NULL: places without their text */

	HASH(struct pane_file) files;
	HASH(struct pane_line) lines;
	HASH(struct pane_place) places;
	u32_vec chains; /* indexes into @lines, the outermost first */
	struct strings texts;
	struct source_line latest;
	int latest_place;
};

/*
 * Gives the place of an instruction, or -1. Its @share, which is negative if it was not seen to
 * run, counts for each line of the chain.
 */
int source_pane_add(struct source_pane *pane, u64 address, double share);
/* Writes the members "places" and "files", and frees the pane. */
void source_pane_finish(struct source_pane *pane, struct out *out);

#endif
