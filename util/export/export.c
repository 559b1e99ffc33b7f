// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/export.h"

#include <strings.h>

#include "util/base/text.h"
#include "util/export/callgrind.h"
#include "util/export/dot.h"
#include "util/export/flame-svg.h"
#include "util/export/pgo.h"
#include "util/export/pprof.h"
#include "util/export/sheet.h"
#include "util/profile/flow.h"

const char *const export_format_names[] = {
	"csv", "json",	       "sqlite",	  "html", "svg",     "folded", "pprof", "callgrind",
	"dot", "llvm-profgen", "llvm-profgen-cs", "bolt", "autofdo", NULL,
};

int export_format_of_path(const char *path, struct error *err)
{
	static const struct {
		const char *ending;
		enum export_format format;
	} endings[] = {
		{ ".csv", EXPORT_CSV },	       { ".json", EXPORT_JSON },
		{ ".db", EXPORT_SQLITE },      { ".sqlite", EXPORT_SQLITE },
		{ ".sqlite3", EXPORT_SQLITE }, { ".html", EXPORT_HTML },
		{ ".htm", EXPORT_HTML },       { ".svg", EXPORT_SVG },
		{ ".folded", EXPORT_FOLDED },  { ".collapsed", EXPORT_FOLDED },
		{ ".pprof", EXPORT_PPROF },    { ".pb.gz", EXPORT_PPROF },
		{ ".pgo", EXPORT_PPROF },      { ".callgrind", EXPORT_CALLGRIND },
		{ ".dot", EXPORT_DOT },	       { ".gv", EXPORT_DOT },
	};
	const char *name = path_basename(path), *end = name + strlen(name);

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		size_t len = strlen(endings[i].ending);

		if (strlen(name) >= len && !strcasecmp(end - len, endings[i].ending))
			return endings[i].format;
	}
	if (starts_with(name, "callgrind.out"))
		return EXPORT_CALLGRIND;
	if (!strchr(name, '.'))
		return EXPORT_CSV;
	return error_set(
		err,
		"'%s' names no format; end the name in .html, .svg, .folded, .pprof, .callgrind, .csv, .json, .db or .dot, or give --format",
		strrchr(name, '.'));
}

struct profile_config export_profile_config(struct export_request *request)
{
	struct profile_config config = { .ranges = true,
					 .executions = request->format == EXPORT_CSV ||
						       request->format == EXPORT_JSON ||
						       request->format == EXPORT_SQLITE,
					 .details = request->format == EXPORT_BOLT,
					 .merge_events = !export_is_by_time(request->format) };

	if (export_is_by_time(request->format))
		weighed_stacks_configure(&config);
	if (request->format == EXPORT_PPROF)
		config.tally_fields |= TALLY_THREAD;
	if (request->format == EXPORT_LLVM_PROFGEN_CS) {
		config.visit_stack = context_log_add;
		config.visit_context = &request->contexts;
		config.visit_chains = true;
	}
	return config;
}

void export_request_free(struct export_request *request)
{
	context_log_free(&request->contexts);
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
	blocks_add_unsampled(&blocks, profile);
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
	if (request->format == EXPORT_LLVM_PROFGEN_CS)
		return pgo_write_contexts(&request->contexts, binary, out, err);
	if (request->format == EXPORT_LLVM_PROFGEN)
		pgo_write_llvm(event, binary, out);
	else if (request->format == EXPORT_BOLT)
		pgo_write_bolt(event, binary, out);
	else
		pgo_write_autofdo(event, binary, out);
	return 0;
}

static int write_call_stacks(struct profile *profile, const struct export_request *request,
			     struct out *out, struct error *err)
{
	struct weighed_stacks stacks;
	int ret = 0;

	weighed_stacks_build(&stacks, profile);
	if (!stacks.list.nr) {
		ret = error_set(
			err,
			"no time was spent in the chosen code; 'brperf report' shows where it was");
	} else if (request->format == EXPORT_PPROF) {
		pprof_write(&stacks, request->inlined, out);
	} else {
		struct flame flame;

		flame_build(&flame, &stacks, request->inlined);
		(request->format == EXPORT_SVG ? flame_write_svg : flame_write_folded)(&flame, out);
		flame_free(&flame);
	}
	if (!profile->call_stacks.has_callers)
		notes_add(
			&profile->notes,
			"the recording has no call stacks, so no function has a caller; record with -g");
	weighed_stacks_free(&stacks);
	return ret;
}

int export_write(struct profile *profile, const struct export_request *request, struct out *out,
		 struct error *err)
{
	const struct profile_event *event = profile->events.v[0];

	if (export_lists_blocks(request->format))
		return write_blocks(profile, request, out, err);
	if (request->format == EXPORT_CALLGRIND)
		return callgrind_write(profile, out, err);
	if (export_is_by_time(request->format))
		return write_call_stacks(profile, request, out, err);
	if (event_need_ranges(event, err) < 0)
		return -1;
	if (request->format == EXPORT_DOT)
		return dot_write(profile, event, out, err);
	return write_pgo(profile, request, out, err);
}
