// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/short-name.h"

#include <ctype.h>

#include "util/base/text.h"
#include "util/sym/demangle.h"

#define ELLIPSIS "<...>"
#define LONGEST_KEPT 16 /* characters between the brackets */

static bool is_word_char(char c)
{
	return isalnum((u8)c) || c == '_';
}

/* Of "operator<<" and its kin at @at, whose brackets pair with nothing; else 0. */
static size_t operator_length(const char *name, const char *at)
{
	static const char *const signs[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>",
					     "<=",  ">=",  "->",  "<",	 ">" };
	const size_t word = strlen("operator");

	if (*at != 'o' || !starts_with(at, "operator") || (at > name && is_word_char(at[-1])))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (starts_with(at + word, signs[i]))
			return word + strlen(signs[i]);
	}
	return 0;
}

/* The '>' that pairs with the '<' at @open, or NULL. */
static const char *closing(const char *name, const char *open)
{
	size_t depth = 0;

	for (const char *at = open; *at; at += operator_length(name, at) ?: 1) {
		if (*at == '<')
			depth++;
		else if (*at == '>' && at[-1] != '-' && !--depth)
			return at;
	}
	return NULL;
}

/* Rust's "<T as Trait>::method" and "path::<impl Trait for T>" name the function themselves. */
static bool opens_arguments(const char *name, const char *at)
{
	if (*at != '<' || at == name || starts_with(at, "<impl "))
		return false;
	return !strchr("<&*([,", at[-1]) &&
	       (at[-1] != ' ' || (at - name > 1 && !is_word_char(at[-2])));
}

static void shorten(struct out *out, const char *name)
{
	const char *at = name;

	while (*at) {
		const char *end = opens_arguments(name, at) ? closing(name, at) : NULL;
		size_t length = end ? (size_t)(end + 1 - at) : operator_length(name, at) ?: 1;

		if (!end && opens_arguments(name, at))
			length = strlen(at);
		if (end && length - 2 > LONGEST_KEPT)
			out_str(out, ELLIPSIS);
		else
			out_bytes(out, at, length);
		at += length;
	}
}

void print_short_name(struct out *out, const char *name)
{
	struct out text = { 0 };

	if (!strchr(name, '<')) {
		out_text(out, name);
		return;
	}
	shorten(&text, name);
	out_text(out, out_string(&text));
	out_free(&text);
}

bool is_short_name_of(const char *name, const char *typed)
{
	struct out text = { 0 };
	const char *rest;
	bool same;

	if (!strstr(typed, ELLIPSIS))
		return false;
	shorten(&text, name);
	rest = starts_with(out_string(&text), typed) ? out_string(&text) + strlen(typed) : NULL;
	same = rest && (!*rest || starts_with(rest, CLONE_MARK));
	out_free(&text);
	return same;
}
