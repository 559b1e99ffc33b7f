// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/machine/filter.h"

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/machine/intervals.h"
#include "util/sym/binary.h"

#define MAX_LIST_FILE_SIZE (64 << 20)

/* An empty one selects all. */
struct filter {
	string_vec comms, dsos, symbols; /* sorted */
	interval_vec pids, tids, cpus, times, addresses;
	struct arena arena;
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool lists(const string_vec *names, const char *name)
{
	return names->nr && bsearch(&name, names->v, names->nr, sizeof(name), compare_names);
}

static int add_lines(struct filter *filter, const char *path, string_vec *names, struct error *err)
{
	char *text = file_read(path, MAX_LIST_FILE_SIZE, NULL, err);

	if (!text)
		return -1;
	text_split(&filter->arena, starts_with(text, "\xef\xbb\xbf") ? text + 3 : text, "\r\n",
		   names);
	free(text);
	return 0;
}

static int parse_names(struct filter *filter, const char *option, const char *list,
		       string_vec *names, struct error *err)
{
	string_vec items = { 0 };
	int ret = 0;

	if (!list)
		return 0;
	text_split(&filter->arena, list, ",", &items);
	for (size_t i = 0; i < items.nr && !ret; i++) {
		if (starts_with(items.v[i], "file://"))
			ret = add_lines(filter, items.v[i] + strlen("file://"), names, err);
		else
			vec_push(names, items.v[i]);
	}
	vec_free(&items);
	if (!ret && !names->nr)
		ret = error_set(err, "the list is empty");
	vec_sort(names, compare_names);
	return ret < 0 ? error_prefix(err, "%s", option) : 0;
}

static int parse_numbers(struct filter *filter, const char *option, const char *list,
			 interval_vec *intervals, struct error *err)
{
	string_vec items = { 0 };
	int ret = parse_names(filter, option, list, &items, err);

	for (size_t i = 0; i < items.nr && !ret; i++) {
		if (intervals_add_numbers(intervals, items.v[i], err) < 0)
			ret = error_prefix(err, "%s", option);
	}
	vec_free(&items);
	intervals_merge(intervals);
	return ret;
}

static void collect_addresses(struct filter *filter)
{
	vec_for_each(name, &filter->symbols) {
		char *end;
		u64 address = strtoull(*name, &end, 16);

		if (!*end)
			vec_push(&filter->addresses, { address, address });
	}
	intervals_merge(&filter->addresses);
}

static bool has_field(const struct header *header, u64 field)
{
	vec_for_each(event, &header->events) {
		if ((*event)->attr.sample_type & field)
			return true;
	}
	return false;
}

static int parse(struct filter *filter, const struct filter_options *options,
		 const struct header *header, struct error *err)
{
	if (parse_names(filter, "--comms", options->comms, &filter->comms, err) < 0 ||
	    parse_names(filter, "--dsos", options->dsos, &filter->dsos, err) < 0 ||
	    parse_names(filter, "--symbols", options->symbols, &filter->symbols, err) < 0 ||
	    parse_numbers(filter, "--pid", options->pids, &filter->pids, err) < 0 ||
	    parse_numbers(filter, "--tid", options->tids, &filter->tids, err) < 0 ||
	    parse_numbers(filter, "--cpu", options->cpus, &filter->cpus, err) < 0)
		return -1;
	collect_addresses(filter);
	if (options->time && intervals_add_times(&filter->times, options->time, header, err) < 0)
		return error_prefix(err, "--time");
	intervals_merge(&filter->times);
	if (options->cpus && !has_field(header, PERF_SAMPLE_CPU))
		return error_set(
			err, "--cpu: the samples do not name their CPU; record with --sample-cpu");
	if (options->time && !has_field(header, PERF_SAMPLE_TIME))
		return error_set(err, "--time: the samples have no time");
	return 0;
}

struct filter *filter_new(const struct filter_options *options, const struct header *header,
			  struct error *err)
{
	struct filter *filter = xcalloc(1, sizeof(*filter));

	if (parse(filter, options, header, err) < 0) {
		filter_free(filter);
		return NULL;
	}
	return filter;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	vec_free(&filter->comms);
	vec_free(&filter->dsos);
	vec_free(&filter->symbols);
	vec_free(&filter->pids);
	vec_free(&filter->tids);
	vec_free(&filter->cpus);
	vec_free(&filter->times);
	vec_free(&filter->addresses);
	arena_free(&filter->arena);
	free(filter);
}

static bool admits(const interval_vec *intervals, u64 value)
{
	return !intervals->nr || intervals_contain(intervals, value);
}

bool filter_wants_moment(const struct filter *filter, const struct sample *sample)
{
	return (!sample->time || admits(&filter->times, sample->time)) &&
	       (sample->cpu == NO_CPU || admits(&filter->cpus, sample->cpu));
}

bool filter_wants_sample(const struct filter *filter, const struct sample *sample,
			 const struct thread *thread)
{
	return filter_wants_moment(filter, sample) && admits(&filter->pids, thread->pid) &&
	       admits(&filter->tids, thread->tid) &&
	       (!filter->comms.nr || lists(&filter->comms, thread->comm));
}

bool filter_selects_samples(const struct filter *filter)
{
	return filter->comms.nr || filter->pids.nr || filter->tids.nr || filter->cpus.nr ||
	       filter->times.nr;
}

bool filter_has_locations(const struct filter *filter)
{
	return filter->dsos.nr || filter->symbols.nr;
}

bool filter_wants_map(const struct filter *filter, const struct map *map)
{
	if (!filter->dsos.nr)
		return true;
	return map && (lists(&filter->dsos, map->name) || lists(&filter->dsos, map->path) ||
		       lists(&filter->dsos, map_name(map)));
}

static bool lists_name_or_stem(const string_vec *names, const char *name)
{
	size_t len = symbol_name_stem(name);
	char *stem = name[len] ? xstrndup(name, len) : NULL;
	bool listed = lists(names, name) || (stem && lists(names, stem));

	free(stem);
	return listed;
}

bool filter_wants_location(const struct filter *filter, const struct location *location)
{
	const struct symbol *symbol;

	if (!filter_wants_map(filter, location->map))
		return false;
	if (!filter->symbols.nr || intervals_contain(&filter->addresses, location->address))
		return true;
	symbol = location->symbol;
	if (!symbol && location->binary)
		symbol = binary_symbol_at(location->binary, location->elf_address);
	/* The names of symbol_has_name(), by bisection: a list from a file may be long. */
	return symbol &&
	       (lists(&filter->symbols, symbol->raw_name) ||
		lists_name_or_stem(&filter->symbols, symbol_name(location->binary, symbol)) ||
		lists(&filter->symbols, symbol_signature(location->binary, symbol)));
}
