/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors and warnings, on their way to the user. */
#ifndef BRPERF_BASE_ERROR_H
#define BRPERF_BASE_ERROR_H

#include "util/base/types.h"

/* Why a call failed: one line, without a full stop, that names the cause and the way out. */
struct error {
	int errnum; /* the errno behind it, or 0 */
	char text[1024];
	size_t remedy_at; /* where in @text error_add_remedy() began, or 0 */
};

void error_format(struct error *err, const char *fmt, ...) PRINTF_LIKE(2, 3);
void error_format_errno(struct error *err, const char *fmt, ...) PRINTF_LIKE(2, 3);
void error_format_prefix(struct error *err, const char *fmt, ...) PRINTF_LIKE(2, 3);
/* Appends the way out, which a caller that knows a better one can tell from the cause. Gives -1. */
int error_add_remedy(struct error *err, const char *fmt, ...) PRINTF_LIKE(2, 3);
/* "" if it has none. */
const char *error_remedy(const struct error *err);
void error_drop_remedy(struct error *err);

/*
 * Each is -1, for `return error_set(err, ...)`; as macros, so that static analysis knows it.
 * @err may be NULL. error_errno() appends strerror(errno); error_prefix() puts "text: " in front.
 */
#define error_set(err, ...)                     \
	({                                      \
		error_format(err, __VA_ARGS__); \
		-1;                             \
	})
#define error_errno(err, ...)                         \
	({                                            \
		error_format_errno(err, __VA_ARGS__); \
		-1;                                   \
	})
#define error_prefix(err, ...)                         \
	({                                             \
		error_format_prefix(err, __VA_ARGS__); \
		-1;                                    \
	})

#define NOTES_MAX 64

/* What the user should hear although the work goes on. Zeroed is empty. */
struct notes {
	char *lines[NOTES_MAX];
	size_t nr;
	size_t dropped;
};

/* A line that is there already is not added again. @notes may be NULL. */
void notes_add(struct notes *notes, const char *fmt, ...) PRINTF_LIKE(2, 3);
void notes_free(struct notes *notes);

#endif
