/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What script's command line chooses. */
#ifndef BRPERF_UI_SCRIPT_OPTIONS_H
#define BRPERF_UI_SCRIPT_OPTIONS_H

#include "ui/script/fields.h"

#define SCRIPT_MAX_STACK 127 /* the default, as the kernel's */

struct script_options {
	struct field_choices fields;
	unsigned int max_blocks; /* 0: all */
	unsigned int max_stack;
	bool verbose, nanoseconds, reltime, deltatime;
	bool hide_call_chains, show_inlined, full_source_path;
	bool disassemble; /* in place of the bytes of instructions */
	bool show_mmap, show_task, show_lost, dump;
	bool tell_origins; /* add a note if the figures shown are not measured */
	const char *symfs; /* for sources */
};

#endif
