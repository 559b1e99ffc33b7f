// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bench/alias.h"

#include <ctype.h>

#include "util/base/text.h"
#include "util/bench/assembly.h"

#define ALIAS_PREFIX "brperf.alias."

static bool starts_name(char c)
{
	return isalpha((u8)c) || c == '_' || c == '<' || c == '"';
}

bool is_demangled_name(const char *operand)
{
	if (word_is_in(operand, "qword") || strstr(operand, "(%"))
		return false;
	return starts_with(operand, "(anonymous") ||
	       (starts_name(*operand) && strpbrk(operand, "(<"));
}

const char *alias_of(struct arena *arena, const char *name, size_t length)
{
	struct out plain = { 0 }, alias = { 0 };
	const char *copy;

	while (length && isspace((u8)name[length - 1]))
		length--;
	alias_restore_names(&plain, arena_strndup(arena, name, length));
	out_str(&alias, ALIAS_PREFIX);
	for (size_t i = 0; i < plain.len; i++)
		out_hex(&alias, (u8)plain.buf[i], 2, '0');
	out_free(&plain);
	copy = arena_strdup(arena, out_string(&alias));
	out_free(&alias);
	return copy;
}

void alias_restore_names(struct out *out, const char *text)
{
	for (const char *alias; (alias = strstr(text, ALIAS_PREFIX));) {
		out_bytes(out, text, alias - text);
		text = alias + strlen(ALIAS_PREFIX);
		for (; isxdigit((u8)text[0]) && isxdigit((u8)text[1]); text += 2)
			out_char(out, strtol((char[]){ text[0], text[1], 0 }, NULL, 16));
	}
	out_str(out, text);
}

/* Cuts a line that is only a demangled label down to the name. It may hold # and ; in brackets. */
static bool cut_to_label(char *line)
{
	int depth = 0;

	for (char *at = line; *at; at++) {
		const char *rest = skip_blanks(at + 1);

		depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
		if (!depth && (*at == '#' || *at == ';' || *at == '/'))
			return false;
		if (!depth && *at == ':' && (!*rest || *rest == '#')) {
			*at = '\0';
			return is_demangled_name(line) ||
			       (starts_name(*line) &&
				(strstr(line, "::") || strstr(line, " for ")));
		}
	}
	return false;
}

/* Of the longest of the @labels that starts @text, or else of a name with :: in it; or 0. */
static size_t name_length(const char *text, const string_vec *labels)
{
	size_t longest = 0, word = word_length(text);

	vec_for_each(label, labels)
		if (starts_with(text, *label) && !word_length(text + strlen(*label)))
			longest = MAX(longest, strlen(*label));
	if (longest || !word || !starts_with(text + word, "::"))
		return longest;
	while (starts_with(text + word, "::"))
		word += 2 + word_length(text + word + 2);
	return word;
}

char *alias_demangled_names(const char *text)
{
	struct arena arena = { 0 };
	string_vec labels = { 0 };
	struct out out = { 0 };
	char *rest = arena_strdup(&arena, text), *result;

	for (char *line; (line = strsep(&rest, "\n"));) {
		line += strspn(line, " \t");
		if (cut_to_label(line))
			vec_push(&labels, line);
	}
	for (size_t length; *text; text += length) {
		if ((length = name_length(text, &labels)))
			out_str(&out, alias_of(&arena, text, length));
		else
			out_bytes(&out, text, length = word_length(text) ?: 1);
	}
	result = xstrdup(out_string(&out));
	out_free(&out);
	vec_free(&labels);
	arena_free(&arena);
	return result;
}
