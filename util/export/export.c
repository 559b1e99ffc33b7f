// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/export.h"

#include "util/base/text.h"
#include "util/export/dot.h"
#include "util/export/pgo.h"
#include "util/export/sheet.h"
#include "util/profile/flow.h"

const char *const export_format_names[] = { "csv",  "json",    "sqlite", "llvm-profgen",
					    "bolt", "autofdo", "dot",	 NULL };

enum export_format export_format_of_path(const char *path)
{
	static const struct {
		const char *ending;
		enum export_format format;
	} endings[] = {
		{ ".json", EXPORT_JSON },     { ".db", EXPORT_SQLITE },
		{ ".sqlite", EXPORT_SQLITE }, { ".sqlite3", EXPORT_SQLITE },
		{ ".dot", EXPORT_DOT },	      { ".gv", EXPORT_DOT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (ends_with(path, endings[i].ending))
			return endings[i].format;
	}
	return EXPORT_CSV;
}

struct profile_config export_profile_config(enum export_format format)
{
	return (struct profile_config){ .ranges = true,
					.details = format == EXPORT_BOLT,
					.merge_events = true };
}

static int write_database(const struct profile *profile, const struct blocks *blocks,
			  struct out *out, struct error *err)
{
	struct code_store store;
	struct sheet sheets[4];
	int ret;

	code_store_build(&store, profile, blocks);
	sheet_of_blocks(&sheets[0], profile, blocks, &store);
	sheet_of_edges(&sheets[1], profile, blocks->event);
	sheet_of_bytes(&sheets[2], profile, &store);
	sheet_of_instructions(&sheets[3], profile, blocks->event, &store);
	ret = sheets_write_sqlite(sheets, ARRAY_SIZE(sheets), out, err);
	for (size_t i = 0; i < ARRAY_SIZE(sheets); i++)
		sheet_free(&sheets[i]);
	code_store_free(&store);
	return ret;
}

static int write_blocks(struct profile *profile, const struct export_request *request,
			struct out *out, struct error *err)
{
	struct blocks blocks;
	struct sheet sheet;
	int ret = 0;

	blocks_build(&blocks, profile, profile->events.v[0], request->blocks);
	if (!blocks.list.nr)
		notes_add(&profile->notes, "there is no block to export%s",
			  blocks.total_count ? "; --dsos and --symbols leave none" : "");
	if (request->format == EXPORT_SQLITE) {
		ret = write_database(profile, &blocks, out, err);
	} else {
		sheet_of_blocks(&sheet, profile, &blocks, NULL);
		(request->format == EXPORT_CSV ? sheet_write_csv : sheet_write_json)(&sheet, out);
		sheet_free(&sheet);
	}
	blocks_free(&blocks);
	return ret;
}

static int write_pgo(struct profile *profile, const struct export_request *request, struct out *out,
		     struct error *err)
{
	const struct profile_event *event = profile->events.v[0];
	struct binary *binary = pgo_choose_binary(event, request->supplied, &profile->notes, err);

	if (!binary)
		return -1;
	if (request->format == EXPORT_LLVM_PROFGEN)
		pgo_write_llvm(event, binary, out);
	else if (request->format == EXPORT_BOLT)
		pgo_write_bolt(event, binary, out);
	else
		pgo_write_autofdo(event, binary, out);
	return 0;
}

int export_write(struct profile *profile, const struct export_request *request, struct out *out,
		 struct error *err)
{
	const struct profile_event *event = profile->events.v[0];

	if (export_lists_blocks(request->format))
		return write_blocks(profile, request, out, err);
	if (event_need_ranges(event, err) < 0)
		return -1;
	if (request->format == EXPORT_DOT)
		return dot_write(profile, event, out, err);
	return write_pgo(profile, request, out, err);
}
