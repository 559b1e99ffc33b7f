// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/explain/rule.h"

#include <math.h>

#include "util/base/text.h"
#include "util/explain/cpu-model.h"

#define LEAST_SAMPLES 10

void region_add(struct region *region, const struct hot_code *code, u32 node)
{
	const struct hot_block *block = &code->blocks.v[node];

	if (hash_find(&region->nodes, node))
		return;
	hash_get(&region->nodes, node);
	region->time += block->time;
	region->unclaimed += block->unclaimed;
	region->cycles += block->cycles;
	region->samples += block->samples;
	region->busy_cycles += block->passes * block->nr_insns / ISSUE_WIDTH;
}

void region_add_all(struct region *region, const struct hot_code *code, const u32_vec *nodes)
{
	vec_for_each(node, nodes)
		region_add(region, code, *node);
}

void region_add_function(struct region *region, const struct hot_code *code, u32 function)
{
	for (u32 node = code->functions.v[function].first; node < code->functions.v[function].end;
	     node++)
		region_add(region, code, node);
}

void region_free(struct region *region)
{
	hash_free(&region->nodes);
}

bool inquiry_wants(const struct inquiry *inquiry, struct place place)
{
	const struct symbol *symbol;

	if (!inquiry->config->symbols.nr)
		return true;
	symbol = place_symbol(place);
	vec_for_each(name, &inquiry->config->symbols) {
		if (symbol && symbol_has_name(place.binary, symbol, *name))
			return true;
	}
	return false;
}

struct finding *finding_add(struct inquiry *inquiry, struct place place, double stake,
			    enum basis basis)
{
	struct explanation *explanation = inquiry->explanation;

	if (stake < inquiry->least || !inquiry_wants(inquiry, place))
		return NULL;
	vec_push(&explanation->findings, { .kind = inquiry->kind,
					   .place = place,
					   .share = stake,
					   .basis = basis,
					   .bound = stake });
	return vec_last(&explanation->findings);
}

/* A cure often speeds up the rest of a loop as well, so the bound takes in whole groups. */
static double time_around(const struct hot_code *code, const struct region *region)
{
	HASH(struct { u32 key; }) groups = { 0 };
	double time = 0;

	vec_for_each(node, &region->nodes)
		hash_get(&groups, code->blocks.v[node->key].group);
	vec_for_each(group, &groups)
		time += code->groups.v[group->key].time;
	hash_free(&groups);
	return time;
}

struct finding *finding_claim(struct inquiry *inquiry, const struct region *region,
			      struct place place, double stake, enum basis basis)
{
	struct hot_code *code = &inquiry->code;
	struct finding *finding;

	stake = fmin(stake, region->unclaimed);
	if (stake < inquiry->least || region->samples < LEAST_SAMPLES)
		return NULL;
	vec_for_each(node, &region->nodes)
		code->blocks.v[node->key].unclaimed *= 1 - stake / region->unclaimed;
	finding = finding_add(inquiry, place, stake, basis);
	if (!finding)
		return NULL;
	finding->bound = time_around(code, region);
	vec_for_each(node, &region->nodes)
		vec_push(&finding->blocks, hot_code_range(code, node->key));
	return finding;
}

struct finding_evidence *add_evidence(struct inquiry *inquiry, struct finding *finding,
				      enum basis basis, const char *fmt, ...)
{
	struct out text = { 0 };
	va_list args;

	va_start(args, fmt);
	out_vprintf(&text, fmt, args);
	va_end(args);
	vec_push(&finding->evidence,
		 { basis, .text = arena_strdup(&inquiry->explanation->arena, out_string(&text)) });
	out_free(&text);
	return vec_last(&finding->evidence);
}

void add_instruction_evidence(struct inquiry *inquiry, struct finding *finding, double time,
			      size_t nr_instructions)
{
	const char *others = "";

	if (!inquiry->code.clock)
		return;
	if (nr_instructions > 1)
		others = inquiry_printf(inquiry, " and %zu more like it", nr_instructions - 1);
	add_evidence(inquiry, finding, BASIS_MEASURED, "%.1f%% of the time is at `%s`%s", time,
		     instruction_text(inquiry, finding->place), others);
}

void advise(struct finding *finding, const char *first, const char *second)
{
	finding->advice[0] = first;
	finding->advice[1] = second;
}

const char *instruction_text(struct inquiry *inquiry, struct place place)
{
	const struct hot_code *code = &inquiry->code;
	const struct code_reader reader = code_reader_of(code->profile, code->stacks, place.binary);
	struct out line = { 0 };
	const char *text;

	code_list(&reader, inquiry->printer, place.address, place.address, &line);
	text = strchr(out_string(&line), ' ');
	text = text ? inquiry_printf(inquiry, "%.*s", (int)strcspn(text + 1, "\n"), text + 1) :
		      inquiry_printf(inquiry, "%#" PRIx64, place.address);
	out_free(&line);
	return text;
}

const char *function_text(struct inquiry *inquiry, struct place place)
{
	const struct symbol *symbol = place_symbol(place);

	return symbol ? symbol_name(place.binary, symbol) :
			inquiry_printf(inquiry, "%#" PRIx64, place.address);
}

const char *line_text(struct inquiry *inquiry, struct place place)
{
	const struct symbol *symbol = place_symbol(place);
	struct source_line line;

	if (place_line(place, &line))
		return inquiry_printf(inquiry, "%s:%u", path_basename(line.file), line.line);
	if (!symbol)
		return function_text(inquiry, place);
	return inquiry_printf(inquiry, "%s+%" PRIu64, function_text(inquiry, place),
			      place.address - symbol->start);
}

const char *figure_text(struct inquiry *inquiry, double value)
{
	return inquiry_printf(inquiry, "%.*f", value < 99.95, value);
}
