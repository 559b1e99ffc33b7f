// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bench/regions.h"

#include <ctype.h>

#include "util/base/text.h"
#include "util/bench/assembly.h"

/* What follows "LLVM-MCA-" or "OSACA-" at the start of a comment in this line; or NULL. */
static const char *find_marker(const char *line, const char *end)
{
	for (; line < end; line++) {
		const char *word;

		if (!strchr("#;/*", *line))
			continue;
		word = skip_blanks(line + 1);
		if (starts_with(word, "LLVM-MCA-") || starts_with(word, "OSACA-"))
			return strstr(word, "CA-") + strlen("CA-");
	}
	return NULL;
}

static struct marked_region named(const char *name, const char *end)
{
	name = skip_blanks(name);
	while (end > name && (isspace((u8)end[-1]) || end[-1] == '*' || end[-1] == '/'))
		end--;
	return (struct marked_region){ name, end - name, .end = UINT32_MAX };
}

/* Regions may overlap. An end without a known name closes the latest that is open. */
static void close_region(marked_region_vec *regions, struct marked_region marker, u32 line)
{
	struct marked_region *open = NULL;

	vec_for_each(region, regions) {
		if (region->end != UINT32_MAX)
			continue;
		open = region;
		if (region->name_length == marker.name_length &&
		    !memcmp(region->name, marker.name, marker.name_length))
			break;
	}
	if (!regions->nr) {
		vec_push(regions, marker);
		open = regions->v;
	}
	if (open)
		open->end = line;
}

void regions_find(const char *text, marked_region_vec *regions)
{
	for (u32 line = 1; *text; line++) {
		const char *end = strchrnul(text, '\n'), *marker = find_marker(text, end);

		if (marker && starts_with(marker, "BEGIN")) {
			vec_push(regions, named(marker + strlen("BEGIN"), end));
			vec_last(regions)->begin = line;
		} else if (marker && starts_with(marker, "END")) {
			close_region(regions, named(marker + strlen("END"), end), line);
		}
		text = end + !!*end;
	}
}
