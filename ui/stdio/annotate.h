/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints annotations as text. */
#ifndef BRPERF_UI_STDIO_ANNOTATE_H
#define BRPERF_UI_STDIO_ANNOTATE_H

#include "ui/annotate.h"

enum annotate_layout {
	LAYOUT_STDIO, /* with addresses, as a disassembler prints it */
	LAYOUT_STDIO2, /* as in the TUI */
};

/* Prints each wanted function, the hottest first. Fails if the code of none is at hand. */
int print_annotations(struct pager *pager, struct annotate *annotate,
		      const struct annotate_options *options, enum annotate_layout layout,
		      struct error *err);

#endif
