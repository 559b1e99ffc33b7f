// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/function-table.h"

#include <math.h>

#include "ui/cells.h"
#include "ui/format.h"
#include "util/profile/inlined-chain.h"

/* A loop, as if it were a block whose passes are its iterations; or a block. */
struct part {
	struct block block;
	const struct loop *loop; /* NULL for a block */
	u32 parent, depth;
	double weight, local_percent;
};

typedef VEC(struct part) part_vec;

struct function_data {
	const struct loops *loops;
	part_vec parts;
};

static const struct part *part_in(const struct cell *cell)
{
	return cell->row->item;
}

static const struct pass_stats *stats_in(const struct cell *cell)
{
	return &part_in(cell)->block.stats;
}

static double local_share(const struct cell *cell)
{
	return part_in(cell)->local_percent;
}

static double cycles(const struct cell *cell)
{
	return pass_stats_avg_cycles(stats_in(cell));
}

static double passes(const struct cell *cell)
{
	return cell->table->event->has_executions ? stats_in(cell)->executions :
						    (double)stats_in(cell)->count;
}

static double misses(const struct cell *cell)
{
	return misses_of(cell->table->event, stats_in(cell)) /
	       fmax((double)stats_in(cell)->count, 1);
}

static double error(const struct cell *cell)
{
	return part_in(cell)->block.error;
}

static double trips(const struct cell *cell)
{
	const struct function_data *data = cell->table->data;
	struct trips trips;

	if (!part_in(cell)->loop)
		return 0;
	trips = loop_trips(data->loops, part_in(cell)->loop);
	return trips.lower_bound ? trips.estimate : trips.count;
}

static void print_cycles(const struct cell *cell, struct out *out)
{
	format_block_cycles(out, &part_in(cell)->block);
}

static void print_error(const struct cell *cell, struct out *out)
{
	format_block_error(out, &part_in(cell)->block);
}

static void print_misses(const struct cell *cell, struct out *out)
{
	format_misses(out, cell->table->event, stats_in(cell));
}

static void print_counters(const struct cell *cell, struct out *out)
{
	cell_print_counters(cell, stats_in(cell), out);
}

static void print_trips(const struct cell *cell, struct out *out)
{
	if (trips(cell) <= 0) {
		out_str(out, part_in(cell)->loop ? "?" : "");
		return;
	}
	out_str(out, cell->table->event->exact ? "" : "~");
	(trips(cell) < 1000 ? format_cycles : format_scaled)(out, trips(cell));
}

static void print_part(const struct cell *cell, struct out *out)
{
	const struct part *part = part_in(cell);
	struct place test = range_end(&part->block.key);

	out_repeat(out, ' ', 2L * part->depth);
	if (!part->loop) {
		format_short_range(out, block_body(&part->block));
		return;
	}
	out_str(out, "loop ");
	if (!format_own_line(out, test))
		format_symbol_offset(out, (struct place){ test.binary, part->block.key.start });
	if (part->loop->calls)
		out_str(out, " +calls");
}

/* Of the ending branch, as the listing has it. One line may have many blocks. */
static void print_offset(const struct cell *cell, struct out *out)
{
	const struct row *row = cell->row;

	out_hex(out, row->address - (row->symbol ? row->symbol->start : 0), 0, ' ');
}

static double offset(const struct cell *cell)
{
	return -(double)cell->row->address;
}

static void print_inlined(const struct cell *cell, struct out *out)
{
	const struct code_reader code = code_reader_of(cell->table->profile, cell->table->event,
						       cell->row->binary);
	struct range_key key = block_body(&part_in(cell)->block);
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t nr = place_frames(
		part_in(cell)->loop ? range_end(&key) : inlined_place_of(&code, key), frames);

	if (nr > 1)
		print_frame_name(out, &frames[nr - 2], cell->table->verbose);
}

enum need {
	WITH_CYCLES = 1 << 0,
	WITHOUT_CYCLES = 1 << 1,
	WITH_COUNTERS = 1 << 2,
	WITH_EXECUTIONS = 1 << 3,
	WITHOUT_EXECUTIONS = 1 << 4,
	WHEN_ESTIMATED = 1 << 5,
	WITH_INLINING = 1 << 6,
	WITH_LOOPS = 1 << 7,
};

/* A column is shown when all that its @arg names holds. */
static const struct column columns[] = {
	{ "Global Cycles%", "Global%", PRIORITY_ESSENTIAL, .coloured = true, .arg = WITH_CYCLES,
	  .print = cell_print_percent, .value = cell_percent },
	{ "Global Count%", "Count%", PRIORITY_ESSENTIAL, .coloured = true, .arg = WITHOUT_CYCLES,
	  .print = cell_print_percent, .value = cell_percent },
	{ "Local%", "Local%", PRIORITY_MEDIUM, .print = cell_print_percent, .value = local_share },
	{ "Cycles/Pass", "Avg", PRIORITY_ESSENTIAL, .arg = WITH_CYCLES, .print = print_cycles,
	  .value = cycles },
	{ "Uncertainty", "+-", PRIORITY_LOW, .arg = WHEN_ESTIMATED, .print = print_error,
	  .value = error },
	{ "Executions", "Runs", PRIORITY_HIGH, .arg = WITH_EXECUTIONS, .print = cell_print_count,
	  .value = passes },
	{ "Count", "Count", PRIORITY_HIGH, .arg = WITHOUT_EXECUTIONS, .print = cell_print_count,
	  .value = passes },
	{ "Trips", "Trips", PRIORITY_MEDIUM, .arg = WITH_LOOPS, .print = print_trips,
	  .value = trips },
	{ "Misses/Pass", "Misses", PRIORITY_HIGH, .print = print_misses, .value = misses },
	{ "Branch Counter", "Counters", PRIORITY_LOW, .left_aligned = true, .arg = WITH_COUNTERS,
	  .print = print_counters, .value = misses },
	{ "Ends At", "End", PRIORITY_HIGH, .print = print_offset, .value = offset },
	{ "Loop or Block", "Loop or Block", PRIORITY_ESSENTIAL, .left_aligned = true,
	  .elastic = true, .print = print_part },
	{ "Inlined Call", "Inlined", PRIORITY_HIGH, .left_aligned = true, .elastic = true,
	  .arg = WITH_INLINING, .print = print_inlined },
};

static void add_columns(struct table *table)
{
	const struct profile_event *event = table->event;
	u32 holds = event->cycles_source == CYCLES_NONE ? WITHOUT_CYCLES : WITH_CYCLES;

	holds |= event->has_executions ? WITH_EXECUTIONS : WITHOUT_EXECUTIONS;
	holds |= event->nr_counters ? WITH_COUNTERS : 0;
	holds |= event->cycles_source == CYCLES_ESTIMATED ? WHEN_ESTIMATED : 0;
	vec_for_each(row, &table->rows) {
		if (place_is_inlined((struct place){ row->binary, row->address }) ||
		    place_is_inlined((struct place){ row->binary, row->start }))
			holds |= WITH_INLINING;
		if (((const struct part *)row->item)->loop)
			holds |= WITH_LOOPS;
	}
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		if (!(columns[i].arg & ~holds))
			vec_push(&table->columns, columns[i]);
	}
}

static bool is_in(const struct function *function, const struct range_key *key)
{
	return key->binary == function->binary && key->end >= function->start &&
	       key->end < function->end;
}

static u32 loop_at(const struct loops *loops, struct place place)
{
	u32 node = flow_node_at(&loops->flow, place);

	return node == NO_NODE ? NO_LOOP : loops->innermost[node];
}

/* A loop that the function has only a part of, as a cold clone may, is left out. */
static u32 own_loop(const struct loops *loops, const struct function *function, u32 loop)
{
	while (loop != NO_LOOP &&
	       !is_in(function, &flow_block(&loops->flow, loops->list.v[loop].header)->key))
		loop = loops->list.v[loop].parent;
	return loop;
}

static void add_blocks(struct function_data *data, const struct function *function,
		       const struct range *ranges, size_t nr)
{
	const struct flow *flow = &data->loops->flow;

	for (size_t first = 0, end; first < nr; first = end) {
		struct part *part = vec_add(&data->parts);

		for (end = first + 1; end < nr && ranges[end].key.end == ranges[first].key.end;)
			end++;
		part->block = block_of_ranges(flow->profile, flow->blocks.event, ranges + first,
					      end - first);
		part->parent = own_loop(data->loops, function,
					loop_at(data->loops, range_end(&ranges[first].key)));
		part->weight = blocks_weight(&flow->blocks, &part->block.stats);
		if (!part->block.stats.count && part->weight <= 0)
			data->parts.nr--;
	}
}

static void add_loops(struct function_data *data, const struct function *function)
{
	const struct flow *flow = &data->loops->flow;

	vec_for_each(loop, &data->loops->list) {
		const struct block *header = flow_block(flow, loop->header);
		double iterations = fmax(round(fmax(loop->iterations, loop->entries)), 1);
		struct part part = { .loop = loop, .block.stats = loop->stats };

		if (!is_in(function, &header->key))
			continue;
		part.parent = own_loop(data->loops, function, loop->parent);
		part.weight = blocks_weight(&flow->blocks, &loop->stats);
		part.block.key = (struct range_key){ header->key.binary, header->key.start,
						     flow_block(flow, loop->test)->key.end };
		part.block.unsure = loop->unsure;
		part.block.error = -1;
		part.block.stats.count = (u64)iterations;
		part.block.stats.timed = loop->stats.timed ? (u64)iterations : 0;
		part.block.stats.cycles = loop->cycles;
		part.block.stats.executions = header->stats.executions * iterations /
					      fmax((double)header->stats.count, 1);
		vec_push(&data->parts, part);
	}
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	int order = COMPARE(a->parent, b->parent) ?: COMPARE(b->weight, a->weight);

	order = order ?: COMPARE(!a->loop, !b->loop);
	return order ?: range_order(&a->block.key, &b->block.key);
}

static void add_rows(struct table *table, const struct function *function, u32 parent, u32 depth,
		     double whole)
{
	struct function_data *data = table->data;

	for (size_t i = vec_bisect(&data->parts, item, item->parent < parent);
	     i < data->parts.nr && data->parts.v[i].parent == parent; i++) {
		struct part *part = &data->parts.v[i];

		part->depth = depth;
		part->local_percent = fmin(percent_of(part->weight, whole), 100);
		table_add_row(table,
			      (struct row){
				      .item = part,
				      .percent = percent_of(part->weight,
							    data->loops->flow.blocks.total_weight),
				      .binary = function->binary,
				      .symbol = function->symbol,
				      .start = part->block.key.start,
				      .address = part->block.key.end,
			      });
		if (part->loop)
			add_rows(table, function, part->loop - data->loops->list.v, depth + 1,
				 whole);
	}
}

static void add_heading(struct table *table, const struct function *function)
{
	struct out title = { 0 };

	if (function->symbol)
		format_name(&title, symbol_name(function->binary, function->symbol),
			    table->verbose);
	else
		function_print_name(function, &title);
	table_add_line(table, &table->heading, "%s  %.2f%% of all  %s", out_string(&title),
		       function->percent, binary_label(function->binary));
	out_free(&title);
	table_add_stack_heading(table);
	describe_origins(&table->remarks, &table->arena, table->event);
	vec_push(
		&table->remarks,
		"A loop's pass is an iteration. It includes the rows under it, but not the functions that it calls ('+calls')");
	vec_push(&table->remarks, REMARK_UNSURE);
}

static void free_data(void *data)
{
	vec_free(&((struct function_data *)data)->parts);
}

struct table *function_table_new(const struct loops *loops, const struct function *function,
				 int verbose)
{
	const struct profile_event *event = loops->flow.blocks.event;
	struct table *table = table_new(loops->flow.profile, event);
	struct function_data *data = arena_alloc(&table->arena, sizeof(*data));
	const struct range *ranges;
	double whole = 0;
	size_t nr;

	data->loops = loops;
	table->data = data;
	table->free_data = free_data;
	table->verbose = verbose;
	table->graded = true;
	ranges = profile_ranges_in(event, function->binary, function->start, function->end, &nr);
	add_blocks(data, function, ranges, nr);
	ranges = profile_unsampled_in(event, function->binary, function->start, function->end, &nr);
	add_blocks(data, function, ranges, nr);
	vec_for_each(part, &data->parts)
		whole += part->weight;
	add_loops(data, function);
	vec_sort(&data->parts, compare_parts);
	add_rows(table, function, NO_LOOP, 0, whole);
	add_heading(table, function);
	add_columns(table);
	return table;
}
