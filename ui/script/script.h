/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints samples as perf script does. */
#ifndef BRPERF_UI_SCRIPT_SCRIPT_H
#define BRPERF_UI_SCRIPT_SCRIPT_H

#include "ui/script/options.h"
#include "util/machine/session.h"

/* Reads @session to its end, or until @out fails. It must yield all_records. */
int print_script(struct out *out, struct session *session, const struct script_options *options,
		 struct error *err);

#endif
