// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/base/alloc.h"

#define BEFORE_REMEDY "; "

static void format_with_cause(struct error *err, const char *cause, const char *fmt, va_list args)
{
	struct error joined = { .errnum = err->errnum };
	size_t len;

	vsnprintf(joined.text, sizeof(joined.text), fmt, args);
	len = strlen(joined.text);
	if (cause && len + 3 < sizeof(joined.text))
		snprintf(joined.text + len, sizeof(joined.text) - len, ": %.*s",
			 (int)(sizeof(joined.text) - len - 3), cause);
	*err = joined;
}

void error_format(struct error *err, const char *fmt, ...)
{
	va_list args;

	if (!err)
		return;
	err->errnum = 0;
	va_start(args, fmt);
	format_with_cause(err, NULL, fmt, args);
	va_end(args);
}

void error_format_errno(struct error *err, const char *fmt, ...)
{
	va_list args;

	if (!err)
		return;
	err->errnum = errno;
	va_start(args, fmt);
	format_with_cause(err, strerror(err->errnum), fmt, args);
	va_end(args);
}

void error_format_prefix(struct error *err, const char *fmt, ...)
{
	struct error cause;
	va_list args;

	if (!err)
		return;
	cause = *err;
	error_drop_remedy(err);
	va_start(args, fmt);
	format_with_cause(err, err->text, fmt, args);
	va_end(args);
	if (cause.remedy_at)
		error_add_remedy(err, "%s", error_remedy(&cause));
}

int error_add_remedy(struct error *err, const char *fmt, ...)
{
	va_list args;
	size_t len;

	if (!err)
		return -1;
	len = strlen(err->text);
	if (len + sizeof(BEFORE_REMEDY) >= sizeof(err->text))
		return -1;
	err->remedy_at = stpcpy(err->text + len, BEFORE_REMEDY) - err->text;
	va_start(args, fmt);
	vsnprintf(err->text + err->remedy_at, sizeof(err->text) - err->remedy_at, fmt, args);
	va_end(args);
	return -1;
}

const char *error_remedy(const struct error *err)
{
	return err->remedy_at ? err->text + err->remedy_at : "";
}

void error_drop_remedy(struct error *err)
{
	if (err->remedy_at)
		err->text[err->remedy_at - strlen(BEFORE_REMEDY)] = '\0';
	err->remedy_at = 0;
}

void notes_add(struct notes *notes, const char *fmt, ...)
{
	char line[1024];
	va_list args;

	if (!notes)
		return;
	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);

	for (size_t i = 0; i < notes->nr; i++) {
		if (!strcmp(notes->lines[i], line))
			return;
	}
	if (notes->nr < NOTES_MAX)
		notes->lines[notes->nr++] = xstrdup(line);
	else
		notes->dropped++;
}

void notes_free(struct notes *notes)
{
	for (size_t i = 0; i < notes->nr; i++)
		free(notes->lines[i]);
	*notes = (struct notes){ 0 };
}
