// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/tally-table.h"

#include "ui/format.h"
#include "util/base/intern.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/profile/place-sort.h"

#define PERCENT_WIDTH 8
#define NUMBER_WIDTH 12
#define ROUND_TALLIES 32

struct figure {
	u64 samples, period;
};

/* The tallies that agree in every sort key. */
struct group {
	struct tally_key
		hottest; /* stands for them all; a copy, since rows are read out of order */
	u64 hottest_period;
	const struct symbol *symbols[2]; /* where a key needs them: by its at_source */
	struct figure figures[]; /* for each event */
};

struct tally_data {
	struct sort_order order;
	size_t nr_events;
	u64 *totals; /* of the periods, for each event */
};

/* What puts a tally in its row. */
struct group_key {
	struct {
		u64 addresses[2]; /* by at_source, where there is no symbol */
		u64 values[MAX_SORT_KEYS]; /* those past the order's last key are left out */
	} hashed;
	const struct symbol *symbols[2];
};

struct text_of_place {
	struct place key;
	const char *text;
};

struct grouper {
	const struct tally_request *request;
	struct table *table;
	struct hash groups; /* the hashed part of a group_key, and then a pointer to the group */
	HASH(struct text_of_place) labels, lines;
	struct strings strings;
	/* Of the latest tally. The next one is often at the same places. */
	const struct tally_key *latest;
	struct group_key latest_key;
	size_t key_size, entry_size; /* in @groups */
};

/* Binaries and lines that read the same are the same, as in perf. */
static const char *text_of(struct grouper *grouper, const struct sort_key *key,
			   const struct tally_key *tally)
{
	struct place place = sort_key_place(key, tally);
	struct text_of_place *known = key->subject == KEY_LINE ?
					      hash_get(&grouper->lines, place) :
					      hash_get(&grouper->labels, { place.binary, 0 });

	if (!known->text) {
		struct out text = { 0 };

		sort_key_print(key, tally, NULL, grouper->table->verbose, &text);
		known->text = strings_intern(&grouper->strings, out_string(&text));
		out_free(&text);
	}
	return known->text;
}

static u64 value_of(struct grouper *grouper, const struct sort_key *key,
		    const struct tally_key *tally)
{
	struct place place = sort_key_place(key, tally);
	const struct symbol *symbol;

	switch (key->subject) {
	case KEY_COMM:
		return (uintptr_t)tally->comm;
	case KEY_THREAD:
		return tally->thread ? tally->thread->tid : NO_PID;
	case KEY_CPU:
		return tally->cpu;
	case KEY_SYMBOL:
		symbol = grouper->latest_key.symbols[key->at_source] = place_symbol(place);
		grouper->latest_key.hashed.addresses[key->at_source] = symbol ? 0 : place.address;
		return symbol ? (uintptr_t)symbol : (uintptr_t)place.binary;
	case KEY_MISPREDICT:
		return tally->prediction;
	case KEY_CYCLES:
		return tally->cycles;
	default:
		return (uintptr_t)text_of(grouper, key, tally);
	}
}

static int thread_order(const struct thread *a, const struct thread *b)
{
	if (!a || !b || a == b)
		return COMPARE(!a, !b);
	return COMPARE(a->tid, b->tid) ?: strcmp(a->comm, b->comm);
}

/* An order that does not depend on how the counting was shared out. */
static int tally_order(const struct tally_key *a, const struct tally_key *b)
{
	int order = a->comm == b->comm ? 0 : strcmp(a->comm ?: "", b->comm ?: "");

	order = order ?: thread_order(a->thread, b->thread);
	order = order ?: COMPARE(a->cpu, b->cpu);
	order = order ?: place_order(a->from, b->from);
	order = order ?: place_order(a->to, b->to);
	order = order ?: COMPARE(a->cycles, b->cycles);
	order = order ?: COMPARE(a->prediction, b->prediction);
	order = order ?: COMPARE(a->members, b->members);
	return order ?: COMPARE(a->cpumode, b->cpumode);
}

/* True only where that is plain without a lookup. */
static bool has_same_value(const struct sort_key *key, const struct tally_key *latest,
			   const struct tally_key *tally)
{
	struct place place = sort_key_place(key, tally);

	if (!latest || sort_key_place(key, latest).binary != place.binary)
		return false;
	return key->subject == KEY_BINARY ||
	       (key->subject == KEY_SYMBOL && sort_key_place(key, latest).address == place.address);
}

static const struct group_key *key_of(struct grouper *grouper, const struct tally *tally)
{
	const struct sort_order *order = grouper->request->order;

	for (size_t i = 0; i < order->nr; i++) {
		if (!has_same_value(order->keys[i], grouper->latest, &tally->key))
			grouper->latest_key.hashed.values[i] = value_of(grouper, order->keys[i],
									&tally->key);
	}
	grouper->latest = &tally->key;
	return &grouper->latest_key;
}

static struct group *group_of(struct grouper *grouper, const struct tally *tally,
			      const struct group_key *key)
{
	char *entry = hash_get_raw(&grouper->groups, &key->hashed, grouper->key_size,
				   grouper->entry_size);
	struct group **group = (void *)(entry + grouper->key_size);

	if (!*group) {
		*group = arena_alloc(&grouper->table->arena,
				     sizeof(**group) +
					     grouper->request->nr_events * sizeof(struct figure));
		(*group)->hottest = tally->key;
		memcpy((*group)->symbols, key->symbols, sizeof(key->symbols));
		vec_push(&grouper->table->rows, { .item = *group });
	}
	return *group;
}

static void prefer_if_hotter(struct group *group, const struct tally *tally)
{
	if (tally->period > group->hottest_period ||
	    (tally->period == group->hottest_period &&
	     tally_order(&tally->key, &group->hottest) < 0)) {
		group->hottest = tally->key;
		group->hottest_period = tally->period;
	}
}

/* Tallies, and the neighbouring events of the request that they may count for. */
struct batch {
	const struct tally *tallies;
	size_t nr;
	size_t first_event, end_event;
};

static struct batch batch_from(const struct tally_request *request, size_t first_event)
{
	const struct profile_event *first = request->events[first_event];
	struct batch batch = { first->sample_tallies.v, first->sample_tallies.nr, first_event,
			       first_event + 1 };

	if (!request->branches)
		return batch;
	while (batch.end_event < request->nr_events &&
	       request->events[batch.end_event]->event->leader == first->event->leader)
		batch.end_event++;
	vec_for_each(event, &request->profile->events) {
		if ((*event)->event == first->event->leader) {
			batch.tallies = (*event)->branch_tallies.v;
			batch.nr = (*event)->branch_tallies.nr;
		}
	}
	return batch;
}

static void prefetch_lines(const struct batch *batch, const struct sort_key *key)
{
	struct place *places = xcalloc(batch->nr + 1, sizeof(*places));

	for (size_t i = 0; i < batch->nr; i++)
		places[i] = sort_key_place(key, &batch->tallies[i].key);
	places_prefetch_lines(places, batch->nr);
	free(places);
}

static bool is_unresolved(const struct tally *tally, bool branches)
{
	return !place_symbol(tally->key.to) || (branches && !place_symbol(tally->key.from));
}

static void add_tally(struct grouper *grouper, const struct batch *batch, const struct tally *tally,
		      const struct group_key *key)
{
	const struct tally_request *request = grouper->request;
	struct tally_data *data = grouper->table->data;
	struct group *group = NULL;

	if (request->options->hide_unresolved && is_unresolved(tally, request->branches))
		return;
	for (size_t i = batch->first_event; i < batch->end_event; i++) {
		if (request->branches &&
		    !(tally->key.members & member_bit(request->events[i]->event)))
			continue;
		if (!tally->filtered_out || !request->options->relative)
			data->totals[i] += tally->period;
		if (tally->filtered_out)
			continue;
		group = group ?: group_of(grouper, tally, key);
		group->figures[i].samples += tally->samples;
		group->figures[i].period += tally->period;
	}
	if (group)
		prefer_if_hotter(group, tally);
}

/* A stage at a time, so that the lookups' waits for memory overlap. */
static void add_round(struct grouper *grouper, const struct batch *batch, size_t first)
{
	const struct tally *tallies = batch->tallies + first;
	size_t nr = MIN(batch->nr - first, ROUND_TALLIES);
	struct group_key keys[ROUND_TALLIES];

	for (size_t i = 0; i < nr; i++) {
		/* One that is filtered out needs no key, and so no symbols. */
		keys[i] = tallies[i].filtered_out ? grouper->latest_key :
						    *key_of(grouper, &tallies[i]);
		hash_prefetch_raw(&grouper->groups, &keys[i].hashed, grouper->key_size,
				  grouper->entry_size, false);
	}
	for (size_t i = 0; i < nr; i++)
		add_tally(grouper, batch, &tallies[i], &keys[i]);
}

static void add_batch(struct grouper *grouper, const struct batch *batch)
{
	const struct sort_order *order = grouper->request->order;

	for (size_t i = 0; i < order->nr; i++) {
		if (order->keys[i]->subject == KEY_LINE)
			prefetch_lines(batch, order->keys[i]);
	}
	hash_reserve_raw(&grouper->groups, batch->nr, grouper->key_size, grouper->entry_size);
	for (size_t first = 0; first < batch->nr; first += ROUND_TALLIES)
		add_round(grouper, batch, first);
}

static void group_tallies(struct table *table, const struct tally_request *request)
{
	size_t key_size = offsetof(struct group_key, hashed.values) +
			  request->order->nr * sizeof(u64);
	struct grouper grouper = { .request = request,
				   .table = table,
				   .key_size = key_size,
				   .entry_size = key_size + sizeof(struct group *) };
	struct tally_data *data = table->data;

	for (size_t i = 0; i < request->nr_events && !request->options->relative; i++) {
		const struct profile_event *event = request->events[i];

		data->totals[i] = request->branches ? event->others.entries : event->others.period;
	}
	for (size_t first = 0; first < request->nr_events;) {
		struct batch batch = batch_from(request, first);

		add_batch(&grouper, &batch);
		first = batch.end_event;
	}
	hash_free_raw(&grouper.groups);
	hash_free(&grouper.labels);
	hash_free(&grouper.lines);
	strings_free(&grouper.strings);
}

/* The second event's period settles most ties, where there is room for it. */
static u64 key_of_row(const void *row, void *context)
{
	const struct group *group = ((const struct row *)row)->item;
	const struct tally_data *data = context;
	u64 first = group->figures[0].period;

	if (data->nr_events == 1)
		return ~first;
	return first >= UINT32_MAX ? 0 : ~(first << 32 | MIN(group->figures[1].period, UINT32_MAX));
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct row *first = left, *second = right;
	const struct group *a = first->item, *b = second->item;
	const struct tally_data *data = context;

	for (size_t i = 0; i < data->nr_events; i++) {
		if (a->figures[i].period != b->figures[i].period)
			return COMPARE(b->figures[i].period, a->figures[i].period);
	}
	return COMPARE(first->rank, second->rank);
}

/* A row leads to the code that its first key of symbols or lines names, or else to a binary. */
static void locate_row(struct row *row, const struct sort_order *order)
{
	const struct group *group = row->item;
	const struct tally_key *tally = &group->hottest;

	row->thread = tally->thread;
	row->start = NO_START;
	for (size_t i = 0; i < order->nr; i++) {
		const struct sort_key *key = order->keys[i];
		struct place place = sort_key_place(key, tally);

		if (key->subject == KEY_BINARY && !row->binary)
			row->binary = place.binary;
		if (key->subject == KEY_SYMBOL || key->subject == KEY_LINE) {
			row->binary = place.binary;
			row->symbol = group->symbols[key->at_source] ?: place_symbol(place);
			row->address = place.address;
			return;
		}
	}
}

static double overhead_of(const struct tally_data *data, const struct row *row, size_t event)
{
	const struct group *group = row->item;

	return percent_of((double)group->figures[event].period, (double)data->totals[event]);
}

static struct place source_of_row(const void *row)
{
	return ((const struct group *)((const struct row *)row)->item)->hottest.from;
}

static int compare_tallies_of_rows(const void *left, const void *right)
{
	const struct group *a = ((const struct row *)left)->item;
	const struct group *b = ((const struct row *)right)->item;

	return tally_order(&a->hottest, &b->hottest);
}

static void rank_rows(struct table *table)
{
	vec_for_each(row, &table->rows)
		row->rank = row - table->rows.v;
}

/* By place is the tallies' order too, unless they differ in command, thread or CPU. */
static void sort_rows_by_tally(struct table *table)
{
	vec_sort_by_place(&table->rows, source_of_row, compare_tallies_of_rows);
	for (size_t i = 1; i < table->rows.nr; i++) {
		if (compare_tallies_of_rows(&table->rows.v[i - 1], &table->rows.v[i]) > 0) {
			vec_sort(&table->rows, compare_tallies_of_rows);
			return;
		}
	}
}

static void order_rows(struct table *table)
{
	struct tally_data *data = table->data;

	vec_for_each(row, &table->rows) {
		row->percent = overhead_of(data, row, 0);
		locate_row(row, &data->order);
	}
	/* Ties are settled first, while the rows still lie near their data. */
	sort_rows_by_tally(table);
	rank_rows(table);
	vec_sort_by_key(&table->rows, key_of_row, compare_rows, data);
	rank_rows(table);
}

enum figure_kind { FIGURE_OVERHEAD, FIGURE_SAMPLES, FIGURE_PERIOD };

static double figure_value(const struct cell *cell)
{
	const struct figure *first = ((const struct group *)cell->row->item)->figures;

	return (double)(cell->column->arg == FIGURE_SAMPLES ? first->samples : first->period);
}

/* The figures of a group's events stand side by side in one cell. */
static void print_figures(const struct cell *cell, struct out *out)
{
	const struct tally_data *data = cell->table->data;
	const struct group *group = cell->row->item;

	for (size_t i = 0; i < data->nr_events; i++) {
		const struct figure *figure = &group->figures[i];
		double overhead = overhead_of(data, cell->row, i);

		if (i)
			out_char(out, ' ');
		if (cell->column->arg == FIGURE_OVERHEAD) {
			out_repeat(out, ' ', i ? (overhead < 9.995) + (overhead < 99.995) : 0);
			format_percent(out, overhead);
		} else {
			out_dec(out,
				cell->column->arg == FIGURE_SAMPLES ? figure->samples :
								      figure->period,
				i ? NUMBER_WIDTH - 1 : 0, ' ');
		}
	}
}

static void print_key(const struct cell *cell, struct out *out)
{
	const struct tally_data *data = cell->table->data;
	const struct group *group = cell->row->item;
	const struct sort_key *key = data->order.keys[cell->column->arg];

	sort_key_print(key, &group->hottest, group->symbols[key->at_source], cell->table->verbose,
		       out);
}

static double cycles_value(const struct cell *cell)
{
	return ((const struct group *)cell->row->item)->hottest.cycles;
}

static void add_figure_column(struct table *table, const char *title, enum figure_kind kind)
{
	const struct tally_data *data = table->data;
	bool overhead = kind == FIGURE_OVERHEAD;
	size_t width = data->nr_events * (overhead ? PERCENT_WIDTH : NUMBER_WIDTH);

	vec_push(&table->columns, { .title = title,
				    .short_title = title,
				    .priority = overhead ? PRIORITY_ESSENTIAL : PRIORITY_MEDIUM,
				    .coloured = overhead,
				    .stdio_width = MIN(width, UINT16_MAX),
				    .arg = kind,
				    .print = print_figures,
				    .value = figure_value });
}

/* As in perf, a column that a filter leaves one value in moves to the heading. */
static bool elide(struct table *table, const struct tally_request *request,
		  const struct sort_key *key)
{
	const struct filter_options *filter = &request->options->view.filter;
	const char *list = NULL;

	if (key->subject == KEY_COMM)
		list = filter->comms;
	else if (key->subject == KEY_BINARY && !request->branches)
		list = filter->dsos;
	if (!list || strchr(list, ',') || starts_with(list, "file://"))
		return false;
	table_add_line(table, &table->remarks, "%s: %s", key->name, list);
	return true;
}

static void add_columns(struct table *table, const struct tally_request *request)
{
	const struct sort_order *order = request->order;
	size_t nr_figures;

	add_figure_column(table, "Overhead", FIGURE_OVERHEAD);
	if (order->show_samples || request->options->show_samples)
		add_figure_column(table, "Samples", FIGURE_SAMPLES);
	if (order->show_period || request->options->show_period)
		add_figure_column(table, "Period", FIGURE_PERIOD);
	nr_figures = table->columns.nr;
	for (size_t i = 0; i < order->nr; i++) {
		const struct sort_key *key = order->keys[i];
		bool last_chance = i == order->nr - 1 && table->columns.nr == nr_figures;

		if (!last_chance && elide(table, request, key))
			continue;
		vec_push(&table->columns,
			 { .title = key->title,
			   .short_title = key->short_title,
			   .priority = order->nr == 1 ? PRIORITY_ESSENTIAL : key->priority,
			   .left_aligned = true,
			   .elastic = key->subject != KEY_CPU && key->subject < KEY_MISPREDICT,
			   .arg = i,
			   .print = print_key,
			   .value = key->subject == KEY_CYCLES ? cycles_value : NULL });
	}
}

static void name_table(struct table *table, const struct tally_request *request)
{
	const struct event *leader = request->events[0]->event->leader;
	struct out name = { 0 };

	if (request->options->grouping == GROUP_NONE)
		return;
	if (request->events[request->nr_events - 1]->event->leader == leader) {
		if (leader->nr_members > 1)
			table_name_group(table, leader);
		return;
	}
	for (size_t i = 0; i < request->nr_events; i++)
		out_printf(&name, "%s%s", i ? ", " : "", request->events[i]->event->name);
	table->name = arena_strdup(&table->arena, out_string(&name));
	out_free(&name);
}

static void add_heading(struct table *table, const struct tally_request *request)
{
	const struct tally_data *data = table->data;
	u64 samples = 0, count = 0;

	for (size_t i = 0; i < request->nr_events; i++) {
		const struct profile_event *event = request->events[i];
		bool others = !request->options->relative;

		if (!request->branches) {
			samples += event->samples + (others ? event->others.samples : 0);
			count += data->totals[i];
		} else if (event_has_stacks(event) || i == 0) {
			/* The members of a :S group share their leader's stacks. */
			samples += event->exact_tallies ? event->entries : data->totals[i];
			count += data->totals[i];
		}
	}
	table_add_heading(table, samples, count);
}

static void add_remarks(struct table *table, const struct tally_request *request)
{
	struct profile_event shown = *request->events[0];

	if (!request->branches) {
		if (shown.event->origin != ORIGIN_HARDWARE)
			vec_push(
				&table->remarks,
				"Overhead is the share of branches, not of time; --total-cycles shows time");
		return;
	}
	shown.exact = shown.exact_tallies;
	shown.nr_counters = 0;
	shown.modelled_mispredicts &= !!(request->order->tally_fields & TALLY_MISPREDICT);
	if (shown.event->origin != ORIGIN_HARDWARE) {
		shown.cycles_source = CYCLES_ESTIMATED;
		describe_origins(&table->remarks, &table->arena, &shown);
	}
}

struct table *tally_table_new(const struct tally_request *request)
{
	struct table *table = table_new(request->profile, request->events[0]);
	struct tally_data *data = arena_alloc(&table->arena, sizeof(*data));

	data->order = *request->order;
	data->nr_events = request->nr_events;
	data->totals = arena_array(&table->arena, request->nr_events, sizeof(*data->totals));
	table->data = data;
	table->verbose = request->options->view.verbose;

	group_tallies(table, request);
	order_rows(table);
	table_limit(table, request->options->percent_limit);
	name_table(table, request);
	add_heading(table, request);
	add_remarks(table, request);
	add_columns(table, request);
	return table;
}
