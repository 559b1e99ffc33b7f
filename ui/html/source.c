// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/html/source.h"

#include "ui/format.h"
#include "ui/html/json.h"
#include "util/base/text.h"
#include "util/profile/inlined-chain.h"

#define CONTEXT_LINES 3
#define LONGEST_BRIDGE 30 /* lines between two with code that are shown all the same */
#define LONGEST_LINE 400
#define TAB_WIDTH 4

static void add_chain(struct source_pane *pane, struct pane_place *known, struct place place)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];

	known->first = pane->chains.nr;
	for (size_t i = place_frames(place, frames); i--;) {
		const struct pane_file *file = hash_get(&pane->files, frames[i].source.file);
		const struct pane_line *line =
			hash_get(&pane->lines, { file - pane->files.v, frames[i].source.line });
		u32 index = line - pane->lines.v;
		bool repeats = false;

		for (size_t at = known->first; at < pane->chains.nr; at++)
			repeats |= pane->chains.v[at] == index;
		if (!repeats)
			vec_push(&pane->chains, index);
	}
	known->nr = pane->chains.nr - known->first;
}

static int find_place(struct source_pane *pane, struct place place)
{
	struct out text = { 0 };
	struct pane_place *known;

	if (!print_inlined_chain(&text, place, false))
		format_own_line(&text, place);
	known = hash_get(&pane->places, strings_intern(&pane->texts, out_string(&text)));
	if (!known->nr)
		add_chain(pane, known, place);
	out_free(&text);
	return (int)(known - pane->places.v);
}

int source_pane_add(struct source_pane *pane, u64 address, double share)
{
	const struct place place = { pane->binary, address };
	const struct pane_place *known;
	struct source_line line;

	if (!place_line(place, &line))
		return -1;
	/* Chains are slow to find, and seldom change without the line. Costs must be right, though.
	 */
	if (share > 0 || line.file != pane->latest.file || line.line != pane->latest.line)
		pane->latest_place = find_place(pane, place);
	pane->latest = line;
	known = &pane->places.v[pane->latest_place];
	for (u32 i = 0; i < known->nr && share > 0; i++)
		pane->lines.v[pane->chains.v[known->first + i]].share += share;
	return pane->latest_place;
}

static void write_places(const struct source_pane *pane, struct out *out)
{
	json_open(out, "places", '[');
	vec_for_each(place, &pane->places) {
		json_open(out, NULL, '{');
		json_text(out, "text", place->key);
		json_open(out, "chain", '[');
		for (u32 i = 0; i < place->nr; i++) {
			struct pane_line_key line =
				pane->lines.v[pane->chains.v[place->first + i]].key;

			json_open(out, NULL, '[');
			json_number(out, NULL, line.file);
			json_number(out, NULL, line.number);
			out_char(out, ']');
		}
		out_str(out, "]}");
	}
	out_char(out, ']');
}

static void expand_tabs(struct out *out, const char *text)
{
	for (; *text && out->len < LONGEST_LINE; text++) {
		if (*text == '\t')
			out_repeat(out, ' ', TAB_WIDTH - (long)(out->len % TAB_WIDTH));
		else if (*text != '\r')
			out_char(out, *text);
	}
}

static void write_line(const struct source_pane *pane, const char *path, u32 number, double share,
		       struct out *out)
{
	const char *source = sources_line(pane->sources, pane->binary, path, number);
	struct out text = { 0 };

	if (!source)
		return;
	json_open(out, NULL, '{');
	json_number(out, "number", number);
	expand_tabs(&text, source);
	json_printed(out, "text", &text);
	if (share > 0)
		json_number(out, "cost", share);
	out_char(out, '}');
	out_free(&text);
}

/* @lines are those of one file, in order. */
static void write_lines(const struct source_pane *pane, const char *path,
			const struct pane_line *lines, size_t nr, struct out *out)
{
	u64 next = 1;

	for (size_t i = 0; i < nr; i++) {
		u64 number = lines[i].key.number,
		    following = i + 1 < nr ? lines[i + 1].key.number : UINT64_MAX;
		u64 last = following - number <= LONGEST_BRIDGE ? following - 1 :
								  number + CONTEXT_LINES;

		if (number > next + CONTEXT_LINES)
			next = number - CONTEXT_LINES;
		for (; next <= last; next++)
			write_line(pane, path, next, next == number ? lines[i].share : 0, out);
	}
}

static int compare_lines(const void *left, const void *right)
{
	const struct pane_line_key *a = left, *b = right;

	return COMPARE(a->file, b->file) ?: COMPARE(a->number, b->number);
}

static void write_files(struct source_pane *pane, struct out *out)
{
	const struct pane_line *lines = pane->lines.v;

	vec_sort(&pane->lines, compare_lines);
	json_open(out, "files", '[');
	for (size_t first = 0, limit = 0; first < pane->lines.nr; first = limit) {
		const char *path = pane->files.v[lines[first].key.file].key;

		while (limit < pane->lines.nr && lines[limit].key.file == lines[first].key.file)
			limit++;
		json_open(out, NULL, '{');
		json_text(out, "path", path ?: "");
		json_open(out, "lines", '[');
		if (path && pane->sources)
			write_lines(pane, path, lines + first, limit - first, out);
		out_str(out, "]}");
	}
	out_char(out, ']');
}

void source_pane_finish(struct source_pane *pane, struct out *out)
{
	write_places(pane, out);
	write_files(pane, out);
	hash_free(&pane->files);
	hash_free(&pane->lines);
	hash_free(&pane->places);
	vec_free(&pane->chains);
	strings_free(&pane->texts);
}
