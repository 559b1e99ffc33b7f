/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens recordings and reads their profile, for every command that shows one. */
#ifndef BRPERF_UI_VIEW_H
#define BRPERF_UI_VIEW_H

#include <sys/types.h>

#include <pthread.h>

#include "ui/pager.h"
#include "util/base/options.h"
#include "util/explain/explain.h"

/* What all commands that read recordings have in common. Zeroed is the default. */
struct view_options {
	string_vec inputs; /* none: perf.data, or a pipe on standard input */
	bool force;
	bool quiet;
	bool is_live; /* the inputs are top's last recordings, and always add up */
	int verbose;
	struct filter_options filter;
	const char *caller;
	struct binary_search search;
	enum colour_mode colour;
};

/* clang-format off */
#define VIEW_INPUT_OPTIONS(o)									\
	OPT_APPEND('i', "input", &(o)->inputs, "file", "the recording (perf.data; - is stdin)"),\
	OPT_BOOL('f', "force", &(o)->force, "read a file that another user owns"),		\
	OPT_COUNT('v', "verbose", &(o)->verbose, "show more detail")

#define VIEW_FILTER_OPTIONS(o)									\
	OPT_STRING('c', "comms", &(o)->filter.comms, "comm,...", "only these commands"),	\
	OPT_STRING(0, "pid", &(o)->filter.pids, "pid,...", "only these processes"),		\
	OPT_STRING(0, "tid", &(o)->filter.tids, "tid,...", "only these threads"),		\
	OPT_STRING('d', "dsos", &(o)->filter.dsos, "dso,...", "only these binaries"),		\
	OPT_STRING('S', "symbols", &(o)->filter.symbols, "symbol,...", "only these symbols"),	\
	OPT_STRING('C', "cpu", &(o)->filter.cpus, "cpus", "only these CPUs, such as 0,2-3"),	\
	OPT_STRING(0, "time", &(o)->filter.time, "span",					\
		   "only this time: start,stop in seconds, 10%/2 or 0%-10%")

#define VIEW_CALLER_OPTION(o)									\
	OPT_STRING(0, "caller", &(o)->caller, "function", "only what ran inside calls of this")

#define VIEW_SYMBOL_OPTIONS(o)									\
	OPT_STRING(0, "symfs", &(o)->search.symfs, "directory", "look for binaries under here"),\
	OPT_APPEND(0, "binary", &(o)->search.supplied, "file",					\
		   "a binary that was recorded elsewhere; may be repeated"),			\
	OPT_STRING(0, "kallsyms", &(o)->search.kallsyms, "file", "the kernel's symbol list"),	\
	OPT_STRING('k', "vmlinux", &(o)->search.vmlinux, "file", "the kernel's image"),		\
	OPT_BOOL(0, "no-demangle", &(o)->search.no_demangle, "leave symbol names mangled")

#define VIEW_SEPARATOR_OPTION(separator)							\
	OPT_CALLBACK('t', "field-separator", TYPED(const char *, separator), "separator",	\
		     "put this between unpadded columns", view_parse_separator)

#define VIEW_COLOUR_OPTION(o)									\
	OPT_CHOICE(0, "stdio-color", &(o)->colour, colour_mode_names, "when to use colour")
/* clang-format on */

option_parser view_parse_separator;

void view_options_free(struct view_options *options);

/* For the last -i, which wins as in perf. It borrows from @options. */
struct session_config view_session_config(const struct view_options *options);

/* Recordings and their profile. Zeroed is empty. */
struct view {
	VEC(struct session *) sessions;
	struct profile *profile;
	const char *caller;
	bool quiet, is_live;
	struct explanation *findings; /* through view_findings() */
	pthread_t explainer;
	bool is_explaining;
	bool damaged; /* a file is cut: show what there is, and view_close() fails with @damage */
	struct error damage;
};

/* Opens the last -i, or with @all_inputs each of them. Close the view after a failure too. */
int view_open(struct view *view, const struct view_options *options, bool all_inputs,
	      struct error *err);
/* Fails only if it is cancelled, or if a fault leaves no sample to show. */
int view_read(struct view *view, const struct profile_config *config, struct error *err);
/* Fails, saying why and how to get some, if the profile has no samples; or no stacks. */
int view_need_samples(const struct view *view, struct error *err);
int view_need_stacks(const struct view *view, struct error *err);
int view_need_call_stacks(const struct view *view, struct error *err);
/* Those to show beside code. The profile needs explain_prepare(). */
const struct explanation *view_findings(struct view *view);
/* Makes them on another core meanwhile. The view must then stay where it is. */
void view_start_findings(struct view *view);
/* For a table that came out empty: adds a note if these options may be why. */
void view_note_no_rows(struct view *view, const struct view_options *options, double percent_limit);
/* For a new file that shows code or source: private, unless anybody may read all the recordings. */
mode_t view_file_mode(const struct view *view);
/* Moves what the user should hear so far into @notes. */
void view_take_notes(struct view *view, struct notes *notes);
/* Prints the remaining notes and frees all. Gives @status, or -1 if that is 0 but a file is cut. */
int view_close(struct view *view, int status, struct error *err);

#endif
