/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of a profile's binaries is its program. */
#ifndef BRPERF_EXPORT_PROGRAM_CHOICE_H
#define BRPERF_EXPORT_PROGRAM_CHOICE_H

#include "util/profile/profile.h"

enum preference { PREFER_ANY_CODE, PREFER_LIBRARY, PREFER_PROGRAM, PREFER_SUPPLIED };

struct program_candidate {
	struct binary *key;
	u64 weight;
};

/* Zeroed is empty. */
struct program_choice {
	HASH(struct program_candidate) candidates;
	/* Of the chosen one. */
	enum preference preference;
	bool has_rivals;
};

/* @binary may be NULL. */
void program_choice_add(struct program_choice *choice, struct binary *binary, u64 weight);
/* The heaviest of the most preferred, or NULL. Frees the candidates. @supplied may be NULL. */
struct binary *program_choice_finish(struct program_choice *choice, const string_vec *supplied);

#endif
