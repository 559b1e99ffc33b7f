// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "util/explain/cpu-model.h"
#include "util/explain/footprint.h"
#include "util/explain/rule.h"

#define HOT_PART 90 /* percent of the instruction bytes fetched */
#define LEAST_LINES (2 * (size_t)INSTRUCTION_CACHE_LINES)

/* The blocks outside the lines that the cache can hold, and how often they enter a line. */
struct overflow {
	struct region region;
	double line_entries;
	u32 hottest;
};

static double line_entries(const struct hot_code *code, u32 node)
{
	const struct transfers arrivals = hot_code_arrivals(code, node);
	struct range_key range = hot_code_range(code, node);
	u64 first = range.start / CACHE_LINE, more = range.end / CACHE_LINE - first;
	double entries = code->blocks.v[node].passes * (double)more;

	vec_for_each(arrival, &arrivals) {
		/* A loop's own branch finds its lines still there. */
		if (hot_code_end(code, arrival->from).address / CACHE_LINE != first)
			entries += arrival->from == node ? -arrival->passes * (double)more :
							   arrival->passes;
	}
	return fmax(entries, 0);
}

static void find_overflow(struct overflow *overflow, const struct hot_code *code,
			  const struct footprint *footprint)
{
	HASH(struct { struct place key; }) cached = { 0 };

	for (size_t i = 0; i < INSTRUCTION_CACHE_LINES; i++)
		hash_get(&cached, footprint->lines.v[i].key);
	for (u32 node = 0; node < code->blocks.nr; node++) {
		const struct hot_block *block = &code->blocks.v[node];
		struct place line = hot_code_end(code, node);

		line.address = ALIGN_DOWN(line.address, CACHE_LINE);
		if (hash_find(&cached, line))
			continue;
		if (!overflow->region.nodes.nr || code->functions.v[block->function].time >
							  code->functions.v[overflow->hottest].time)
			overflow->hottest = block->function;
		region_add(&overflow->region, code, node);
		overflow->line_entries += line_entries(code, node);
	}
	hash_free(&cached);
}

static void describe(struct inquiry *inquiry, struct finding *finding,
		     const struct footprint *footprint, const struct region *region)
{
	const struct hot_code *code = &inquiry->code;
	size_t lines = footprint_needs(footprint, &footprint->lines, HOT_PART);
	size_t pages = footprint_needs(footprint, &footprint->pages, HOT_PART);

	finding->summary = "The hot code is spread over more lines and pages than the caches hold";
	add_evidence(
		inquiry, finding, code->count_basis,
		"%d%% of the fetches need %zu cache lines (%zu KiB), or %zu pages, of which %.0f%% is code that ran",
		HOT_PART, lines, lines * CACHE_LINE / 1024, pages,
		footprint_density(&footprint->pages, pages, CODE_PAGE));
	if (code->has_cycles)
		add_evidence(
			inquiry, finding, code->cycles_basis,
			"beyond the hottest %d KiB, the code has %.1f%% of the time and an IPC of %.2f",
			INSTRUCTION_CACHE_LINES * CACHE_LINE / 1024, region->time,
			ratio(region->busy_cycles * ISSUE_WIDTH, region->cycles));
	advise(finding,
	       "Build with PGO, which packs the hot paths: 'brperf export' writes the profile from this recording",
	       "Reorder the linked binary with BOLT: 'brperf export --format bolt'");
}

void find_footprint(struct inquiry *inquiry)
{
	const struct hot_code *code = &inquiry->code;
	struct footprint footprint = { 0 };
	struct overflow overflow = { 0 };
	struct region *region = &overflow.region;
	struct finding *finding = NULL;

	if (inquiry->config->only_hot_functions)
		return;
	for (u32 node = 0; node < code->blocks.nr; node++) {
		const struct code_reader reader = flow_code(&code->loops.flow, node);

		footprint_add(&footprint, &reader, hot_code_range(code, node),
			      code->blocks.v[node].passes);
	}
	footprint_finish(&footprint);
	if (footprint_needs(&footprint, &footprint.lines, HOT_PART) >= LEAST_LINES) {
		find_overflow(&overflow, code, &footprint);
		finding = finding_claim(
			inquiry, region,
			hot_code_start(code, code->functions.v[overflow.hottest].first),
			region_time_of(region, fmin(overflow.line_entries * FETCH_MISS_COST,
						    region->cycles - region->busy_cycles)),
			BASIS_MODELLED);
	}
	if (finding) {
		describe(inquiry, finding, &footprint, region);
		/* It is about no block in particular, and a new layout changes all of them. */
		vec_free(&finding->blocks);
		finding->place = (struct place){ 0 };
		finding->bound = code->time;
	}
	region_free(region);
	footprint_free(&footprint);
}
