/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The formats of `export`, and the choice between them. */
#ifndef BRPERF_EXPORT_EXPORT_H
#define BRPERF_EXPORT_EXPORT_H

#include "util/profile/blocks.h"

enum export_format {
	EXPORT_CSV,
	EXPORT_JSON,
	EXPORT_SQLITE,
	EXPORT_LLVM_PROFGEN,
	EXPORT_BOLT,
	EXPORT_AUTOFDO,
	EXPORT_DOT,
};

/* For OPT_CHOICE. */
extern const char *const export_format_names[];

/* By the ending of a file's name; CSV if it tells nothing. */
enum export_format export_format_of_path(const char *path);

static inline bool export_lists_blocks(enum export_format format)
{
	return format <= EXPORT_SQLITE;
}

static inline bool export_holds_code(enum export_format format)
{
	return format == EXPORT_SQLITE || format == EXPORT_DOT;
}

struct export_request {
	enum export_format format;
	enum block_kind blocks;
	const string_vec *supplied; /* --binary */
};

/* What the profile must hold. */
struct profile_config export_profile_config(enum export_format format);
/* Appends the whole file to @out. The profile must have stacks; it gets the notes. */
int export_write(struct profile *profile, const struct export_request *request, struct out *out,
		 struct error *err);

#endif
