/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The formats of `export`, and the choice between them. */
#ifndef BRPERF_EXPORT_EXPORT_H
#define BRPERF_EXPORT_EXPORT_H

#include "util/export/pgo-contexts.h"
#include "util/profile/blocks.h"

enum export_format {
	EXPORT_CSV,
	EXPORT_JSON,
	EXPORT_SQLITE,
	EXPORT_HTML, /* ui/html writes it */
	EXPORT_SVG,
	EXPORT_FOLDED,
	EXPORT_PPROF,
	EXPORT_CALLGRIND,
	EXPORT_DOT,
	EXPORT_LLVM_PROFGEN,
	EXPORT_LLVM_PROFGEN_CS,
	EXPORT_BOLT,
	EXPORT_AUTOFDO,
};

/* For OPT_CHOICE. */
extern const char *const export_format_names[];

/* By a file's name, and CSV if that has no extension. -1 for an unknown one. */
int export_format_of_path(const char *path, struct error *err);

static inline bool export_lists_blocks(enum export_format format)
{
	return format <= EXPORT_SQLITE;
}

/* Such a format needs only samples, and the others need branch stacks. */
static inline bool export_is_by_time(enum export_format format)
{
	return format >= EXPORT_HTML && format <= EXPORT_CALLGRIND;
}

static inline bool export_holds_code(enum export_format format)
{
	return format == EXPORT_SQLITE || format == EXPORT_DOT || format == EXPORT_HTML;
}

static inline bool export_suits_terminal(enum export_format format)
{
	return format != EXPORT_SQLITE && format != EXPORT_PPROF && format != EXPORT_HTML;
}

/* Free it with export_request_free(). */
struct export_request {
	enum export_format format;
	enum block_kind blocks;
	const string_vec *supplied; /* --binary */
	bool inlined; /* inlined calls are frames of call stacks */
	struct context_log contexts; /* filled as the profile is read */
};

/* What the profile must hold. */
struct profile_config export_profile_config(struct export_request *request);
/* Appends the whole file to @out. The profile gets the notes. */
int export_write(struct profile *profile, const struct export_request *request, struct out *out,
		 struct error *err);
void export_request_free(struct export_request *request);

#endif
