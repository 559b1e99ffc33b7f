/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommands, and the table that finds them. */
#ifndef BRPERF_BUILTIN_H
#define BRPERF_BUILTIN_H

#include "util/base/error.h"

/* argv[0] is the subcommand. Gives the exit status, or a negative value with @err filled. */
typedef int builtin_fn(int argc, char **argv, struct error *err);

builtin_fn cmd_annotate, cmd_archive, cmd_bench, cmd_buildid_list, cmd_diff, cmd_evlist,
	cmd_explain, cmd_export, cmd_help, cmd_record, cmd_report, cmd_script, cmd_stat, cmd_top;

/* Exits with a usage error if there is none of that name. */
builtin_fn *builtin_find(const char *name);
int builtin_print_list(struct error *err);

#endif
