/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cards on a page's first screen. */
#ifndef BRPERF_UI_HTML_CARDS_H
#define BRPERF_UI_HTML_CARDS_H

#include "ui/html/links.h"
#include "ui/view.h"

/* Opens a card's JSON object, which the caller closes. */
void card_open(struct out *out, const char *title);
/* An element of a card's "facts"; nothing if @value is NULL or empty. */
void card_fact(struct out *out, const char *name, const char *value);
/* Appends the command that was recorded, or else the name of the recording. */
void print_recorded_command(const struct view *view, struct out *out);

/* These write whole cards. */

void card_of_run(struct out *out, const struct view *view);
/* The profile needs config.costs. */
void card_of_time(struct out *out, const struct profile *profile);
/* The profile needs explain_prepare(). Nothing if there is no finding. */
void card_of_findings(struct out *out, const struct profile *profile,
		      const struct listing_links *links);
/* Call it last, as it shows the view's notes. */
void card_of_trust(struct out *out, struct view *view, const string_vec *more);

#endif
