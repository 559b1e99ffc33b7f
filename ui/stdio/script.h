/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints samples as perf script does. */
#ifndef BRPERF_UI_STDIO_SCRIPT_H
#define BRPERF_UI_STDIO_SCRIPT_H

#include "ui/stdio/script-fields.h"
#include "util/machine/session.h"

#define SCRIPT_MAX_STACK 127 /* the default, as the kernel's */

struct script_options {
	struct field_choices fields;
	unsigned int max_blocks; /* 0: all */
	unsigned int max_stack;
	bool verbose, nanoseconds, reltime, deltatime;
	bool hide_call_chains, show_inlined, full_source_path;
	bool disassemble; /* in place of the bytes of instructions */
	bool show_mmap, show_task, show_lost;
	bool tell_origins; /* add a note if the figures shown are not measured */
	const char *symfs; /* for sources */
};

/* Reads @session to its end, or until @out fails. It must yield all_records. */
int print_script(struct out *out, struct session *session, const struct script_options *options,
		 struct error *err);

#endif
