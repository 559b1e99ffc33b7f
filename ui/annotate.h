/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From annotate's options to the functions to show, for either renderer. */
#ifndef BRPERF_UI_ANNOTATE_H
#define BRPERF_UI_ANNOTATE_H

#include "ui/listing.h"
#include "ui/view.h"

struct annotate_options {
	struct view_options view;
	struct annotator_config annotator;
	struct listing_options listing;
	const char *symbol; /* NULL: all that ran */
	double percent_limit;
	bool source_summary;
	bool source_view; /* in place of the instructions */
};

/* Zeroed is empty. */
struct annotate {
	struct view view;
	VEC(struct annotator *) groups; /* those with a chosen function; at least one */
};

/* @extra, which may be NULL, is as for report_load(). Close it after a failure too. */
int annotate_load(struct annotate *annotate, const struct annotate_options *options,
		  const struct profile_config *extra, struct error *err);
/* As view_close(). */
int annotate_close(struct annotate *annotate, int status, struct error *err);

/* Marks the functions that @options ask for, and tells whether there are any. */
bool annotate_choose(struct annotator *annotator, const struct annotate_options *options);
/* Adds a note if the annotation lacks a source file. */
void annotate_note_sources(const struct annotation *annotation, struct notes *notes);

#endif
