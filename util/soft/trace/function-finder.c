// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/function-finder.h"

#include "util/sym/binary.h"

#define MOST_UNDECIDED 0.03
#define RESOLVER_ADVICE \
	"only chooses an implementation for this CPU (IFUNC); name that one, as report shows it"

void function_finder_free(struct function_finder *finder)
{
	vec_for_each(parts, &finder->objects)
		vec_free(&parts->spans);
	vec_free(&finder->objects);
	if (finder->binaries)
		binaries_free(finder->binaries);
}

static void search(struct function_finder *finder, struct binary *binary, code_span_vec *spans)
{
	size_t nr;
	const struct symbol *symbols = binary_symbols(binary, &nr);

	for (size_t i = 0; i < nr; i++) {
		const struct symbol *symbol = &symbols[i];
		u64 offset;

		if (!symbol->is_code || !symbol_has_name(binary, symbol, finder->name))
			continue;
		finder->is_resolver |= symbol->is_resolver;
		if (symbol->is_resolver)
			continue;
		offset = binary_offset(binary, symbol->start);
		vec_push(spans, { offset, offset + (symbol->end - symbol->start) });
		finder->was_found = true;
	}
}

static const code_span_vec *parts_in(struct function_finder *finder, const struct code_map *map,
				     const struct code_region *region)
{
	const struct binary_ref ref = { .kind = BINARY_FILE,
					.path = region->mapping.path,
					.pid = map->pid };
	struct function_parts *parts;

	if (region->object >= finder->objects.nr)
		vec_extend(&finder->objects, region->object + 1 - finder->objects.nr);
	parts = &finder->objects.v[region->object];
	if (!parts->are_known && region->has_file && !region->is_ours) {
		finder->binaries = finder->binaries ?: binaries_new(NULL, NULL);
		search(finder, binaries_get(finder->binaries, &ref), &parts->spans);
	}
	parts->are_known = true;
	return &parts->spans;
}

void function_find_entries(struct function_finder *finder, const struct code_map *map,
			   u64_vec *entries)
{
	vec_for_each(region, &map->regions) {
		const struct proc_map *mapping = &region->mapping;
		const code_span_vec *spans = parts_in(finder, map, region);

		vec_for_each(span, spans) {
			if (span->start - mapping->offset < mapping->end - mapping->start)
				vec_push(entries, mapping->start + span->start - mapping->offset);
		}
	}
}

bool function_holds(struct function_finder *finder, const struct code_map *map, u64 address)
{
	const struct code_region *region = code_map_region(map, address);
	const code_span_vec *spans;
	u64 offset;

	if (!region)
		return false;
	spans = parts_in(finder, map, region);
	offset = address - region->mapping.start + region->mapping.offset;
	vec_for_each(span, spans) {
		if (offset >= span->start && offset < span->end)
			return true;
	}
	return false;
}

int function_check_seen(const struct function_finder *finder, struct notes *notes,
			struct error *err)
{
	if ((double)finder->nr_undecided > MOST_UNDECIDED * (double)finder->nr_samples)
		notes_add(
			notes,
			"warning: --function may miss time: %.0f%% of the samples have a call stack that ends before it could tell; build with unwind tables",
			100.0 * (double)finder->nr_undecided / (double)finder->nr_samples);
	if (finder->was_entered && finder->is_resolver)
		notes_add(
			notes,
			"warning: --function leaves out the '%s' of a library, which " RESOLVER_ADVICE,
			finder->name);
	if (finder->was_entered)
		return 0;
	if (finder->was_found)
		return error_set(
			err,
			"--function: the program was never seen in '%s'; it may be too brief for a sample, or inlined, and then name its caller or mark it noinline",
			finder->name);
	if (finder->is_resolver)
		return error_set(err, "--function: '%s' " RESOLVER_ADVICE, finder->name);
	return error_set(
		err,
		"--function: neither the program nor its libraries have a function '%s'; it may be inlined or stripped, and report shows the names that there are",
		finder->name);
}
