// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#define LONGEST_COMPARED 64
#define MOST_SUGGESTED 4
#define MOST_LISTED 32

bool ends_with(const char *text, const char *suffix)
{
	size_t len = strlen(text), suffix_len = strlen(suffix);

	return len >= suffix_len && !strcmp(text + len - suffix_len, suffix);
}

const char *path_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

size_t utf8_decode(const char *text, size_t len, u32 *code_point)
{
	static const u32 smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const u8 *bytes = (const u8 *)text;
	size_t size;
	u32 value;

	if (!len)
		return 0;
	*code_point = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	size = __builtin_clz(~((u32)bytes[0] << 24));
	if (size < 2 || size > 4 || size > len)
		return 0;
	value = bytes[0] & (0x7f >> size);
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*code_point = value;
	return size;
}

static bool is_control(u32 c)
{
	bool reorders_text = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);

	return c < 0x20 || (c >= 0x7f && c < 0xa0) || reorders_text;
}

size_t text_plain_span(const char *text, size_t len)
{
	const u64 ones = UINT64_MAX / 255;
	size_t at = 0;

	/* A byte outside [0x20, 0x7e] sets its top bit in one of the three. */
	for (u64 word; at + sizeof(word) <= len; at += sizeof(word)) {
		memcpy(&word, text + at, sizeof(word));
		if ((word | (word + ones) | (word - ones * ' ')) & ones * 0x80)
			break;
	}
	while (at < len && text[at] >= ' ' && text[at] <= '~')
		at++;
	return at;
}

void out_text_n(struct out *out, const char *text, size_t len)
{
	size_t written = 0;

	for (size_t at = text_plain_span(text, len); at < len;) {
		size_t size;
		u32 c;

		if (likely(text[at] >= ' ' && text[at] <= '~')) {
			at++;
			continue;
		}
		size = utf8_decode(text + at, len - at, &c);
		if (!size || is_control(c)) {
			out_bytes(out, text + written, at - written);
			out_char(out, '?');
			written = at + (size ?: 1);
		}
		at += size ?: 1;
	}
	out_bytes(out, text + written, len - written);
}

void out_text(struct out *out, const char *text)
{
	out_text_n(out, text, strlen(text));
}

void text_split(struct arena *arena, const char *list, const char *separators, string_vec *pieces)
{
	while (*list) {
		const char *end = list + strcspn(list, separators);
		const char *next = *end ? end + 1 : end;

		while (list < end && isspace((u8)*list))
			list++;
		while (end > list && isspace((u8)end[-1]))
			end--;
		if (end > list)
			vec_push(pieces, arena_strndup(arena, list, end - list));
		list = next;
	}
}

bool parse_u64(const char *text, u64 *value)
{
	char *end;

	if (!isdigit((u8)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return !errno && !*end;
}

bool parse_u64_range(const char *text, u64 *first, u64 *last)
{
	char *copy = xstrdup(text), *end = copy;
	const char *start = strsep(&end, "-");
	bool valid = parse_u64(start, first) && parse_u64(end ?: start, last);

	free(copy);
	return valid && *first <= *last;
}

bool parse_double(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end != text && !*end && isfinite(*value);
}

static char fold(char c)
{
	return (char)(c == '_' ? '-' : tolower((u8)c));
}

/* Insertions, deletions, replacements and swaps of neighbours count one each. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t a_len = strnlen(a, LONGEST_COMPARED), b_len = strnlen(b, LONGEST_COMPARED);
	u8 cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = { 0 };

	for (size_t i = 0; i <= a_len; i++) {
		for (size_t j = 0; j <= b_len; j++) {
			int best;

			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			best = cost[i - 1][j - 1] + (fold(a[i - 1]) != fold(b[j - 1]));
			best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_len][b_len];
}

static size_t name_distance(const char *word, const char *name)
{
	size_t distance = edit_distance(word, name);

	return strlen(word) >= 3 && strstr(name, word) ? MIN(distance, 2) : distance;
}

int error_unknown_name(struct error *err, const char *what, const char *word,
		       const char *const *names, size_t nr_names)
{
	size_t nearest = SIZE_MAX, shown = 0;
	struct out hint = { 0 };
	bool near;

	for (size_t i = 0; i < nr_names; i++)
		nearest = MIN(nearest, name_distance(word, names[i]));
	near = nearest <= strlen(word) / 3 + 1;
	for (size_t i = 0; i < nr_names && (near || nr_names <= MOST_LISTED); i++) {
		const char *opening = near ? "; did you mean " : "; choose from ";

		if (near && (shown == MOST_SUGGESTED || name_distance(word, names[i]) > nearest))
			continue;
		out_printf(&hint, "%s%s", shown++ ? ", " : opening, names[i]);
	}
	error_format(err, "unknown %s '%.200s'%s%s", what, word, out_string(&hint),
		     near && shown ? "?" : "");
	out_free(&hint);
	return -1;
}
