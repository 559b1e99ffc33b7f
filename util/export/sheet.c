// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/sheet.h"

#include <ctype.h>
#include <math.h>

#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/profile/inlined-chain.h"

static struct value *put(struct sheet_row *row, const char *column, enum value_type type,
			 bool known)
{
	vec_push(&row->values, { .column = column, .type = type, .null = !known });
	return vec_last(&row->values);
}

static void put_integer(struct sheet_row *row, const char *column, u64 integer, bool known)
{
	put(row, column, VALUE_INTEGER, known)->integer = integer;
}

static void put_real(struct sheet_row *row, const char *column, double real, bool known)
{
	put(row, column, VALUE_REAL, known && isfinite(real))->real = real;
}

/* Takes what was written to the scratch buffer; nothing is null. */
static void put_scratch(struct sheet_row *row, const char *column, enum value_type type)
{
	struct value *value = put(row, column, type, row->scratch.len);

	value->size = row->scratch.len;
	value->text = arena_memdup(&row->arena, out_string(&row->scratch), value->size + 1);
	row->scratch.len = 0;
}

static void put_text(struct sheet_row *row, const char *column, const char *text)
{
	out_text(&row->scratch, text ?: "");
	put_scratch(row, column, VALUE_TEXT);
}

static void put_address(struct sheet_row *row, const char *column, u64 address)
{
	if (address != NO_START) {
		out_str(&row->scratch, "0x");
		out_hex(&row->scratch, address, 0, ' ');
	}
	put_scratch(row, column, VALUE_TEXT);
}

/* @columns names three: for the binary, its build-id and the symbol. */
static void put_owner(struct sheet_row *row, const char *const *columns, struct place place)
{
	const struct symbol *symbol = place_symbol(place);
	char id[BUILD_ID_TEXT_SIZE];

	put_text(row, columns[0], binary_label(place.binary));
	put_text(row, columns[1],
		 place.binary ? build_id_text(binary_build_id(place.binary), id) : NULL);
	put_text(row, columns[2], symbol ? symbol_name(place.binary, symbol) : NULL);
}

static struct source_line line_at(struct binary *binary, u64 address)
{
	struct source_line line;

	place_own_line((struct place){ binary, address }, &line);
	return line;
}

static void put_line(struct sheet_row *row, const char *column, struct source_line line)
{
	if (line.file)
		print_source_line(&row->scratch, &line);
	put_scratch(row, column, VALUE_TEXT);
}

static void put_cycles(struct sheet_row *row, const struct block *block, enum cycles_source source)
{
	const struct pass_stats *stats = &block->stats;
	bool spread = stats->max_cycles,
	     has_average = stats->timed || pass_stats_avg_cycles(stats) > 0;

	if (!has_average)
		source = CYCLES_NONE;
	else if (block->apportioned)
		source = CYCLES_ESTIMATED;
	put_real(row, "cycles", stats->cycles, true);
	put_real(row, "avg_cycles", pass_stats_avg_cycles(stats), has_average);
	put_text(row, "cycles_source", cycles_source_name(source));
	put_integer(row, "timed_count", stats->timed, true);
	put_integer(row, "min_cycles", stats->min_cycles, spread);
	put_integer(row, "max_cycles", stats->max_cycles, spread);
	put_real(row, "stddev_cycles", pass_stats_stddev(stats), spread && stats->timed > 1);
	put_integer(row, "squared_cycles", stats->squares, spread);
	put_real(row, "uncertainty", block->error, has_average && block->error >= 0);
	put_integer(row, "confident", !block->unsure, has_average);
}

/* "branch_misses": fit for SQL, and unlike that of any earlier counter. */
static const char *counter_stem(struct arena *arena, const struct profile_event *event, u32 index)
{
	const char *stems[PROFILE_MAX_COUNTERS];

	for (u32 i = 0; i <= index; i++) {
		char *stem = arena_strdup(arena, event->counters[i].name);

		for (char *c = stem; *c; c++)
			*c = isalnum((u8)*c) ? (char)tolower((u8)*c) : '_';
		stems[i] = stem;
		for (u32 earlier = 0; earlier < i;) {
			if (strcmp(stems[earlier++], stems[i]) == 0) {
				stems[i] = arena_printf(arena, "%s_%u", stems[i], i + 1);
				earlier = 0;
			}
		}
	}
	return stems[index];
}

static void put_counters(struct sheet_row *row, const struct sheet *sheet,
			 const struct pass_stats *stats)
{
	for (u32 i = 0; i < sheet->event->nr_counters; i++)
		put_real(row, sheet->counter_columns[i], stats->counters[i], true);
	for (u32 i = 0; i < sheet->event->nr_counters; i++)
		put_integer(row, sheet->saturated_columns[i], stats->saturated[i], true);
}

/* @modelled lists the columns that come from a model. */
static void put_origins(struct sheet_row *row, const struct sheet *sheet, u32 nr_counters)
{
	const struct profile_event *event = sheet->event;

	put_text(row, "count_source", count_source_name(event));
	if (event->modelled_mispredicts)
		out_str(&row->scratch, "mispredicts");
	for (u32 i = 0; i < nr_counters; i++) {
		if (event->counters[i].event->origin == ORIGIN_MODEL)
			out_printf(&row->scratch, "%s%s", row->scratch.len ? " " : "",
				   sheet->counter_columns[i]);
	}
	put_scratch(row, "modelled", VALUE_TEXT);
}

static void put_instruction_id(struct sheet_row *row, const char *column,
			       const struct code_store *store, struct place place)
{
	const struct stored_instruction *found = hash_find(&store->instructions, place);

	put_integer(row, column, found ? found - store->instructions.v : 0, found);
}

static void put_code(struct sheet_row *row, const struct code_store *store,
		     const struct stored_block *block, const struct range_key *range)
{
	bool known = block->instructions;

	put_integer(row, "code_id", block->bytes, known);
	put_integer(row, "code_offset",
		    known ? range->start - store->bytes.v[block->bytes].start : 0, known);
	put_integer(row, "code_size", block->size, known);
	put_instruction_id(row, "code_first_line", store,
			   (struct place){ known ? range->binary : NULL, range->start });
}

/* A row may stand for ranges of several lengths. False if the code of one is not at hand. */
static bool count_executed(const struct sheet *sheet, const struct code_reader *code,
			   const struct block *block, u32 instructions, u64 *executed)
{
	const struct range_key *key = &block->key;
	const struct range *ranges;
	size_t nr;

	*executed = block->stats.count * instructions;
	if (!instructions || sheet->blocks->kind != BLOCKS_BRANCH)
		return instructions;
	*executed = 0;
	ranges = profile_ranges_in(sheet->event, key->binary, key->end, key->end + 1, &nr);
	for (const struct range *range = ranges; range < ranges + nr; range++) {
		u32 length = range->key.start == key->start ?
				     instructions :
				     code_nr_instructions(code, range->key.start, key->end);

		if (!length && range->key.start != NO_START)
			return false;
		*executed += range->stats.count * length;
	}
	return true;
}

static void put_whole_run(struct sheet_row *row, const struct profile_event *event,
			  const struct pass_stats *stats)
{
	put_real(row, "executions", round(stats->executions),
		 event->has_executions && (stats->count || stats->executions > 0));
	put_real(row, "run_cycles", round(stats->run_cycles),
		 event_has_run_cycles(event) ||
			 (event->has_executions && event->cycles_source != CYCLES_NONE));
}

static void fill_block(const struct sheet *sheet, const void *item, struct sheet_row *row)
{
	static const char *const owner[] = { "dso", "build_id", "symbol" };
	const struct block *block = item ?: &(const struct block){ 0 };
	const struct range_key *key = &block->key;
	const struct code_reader code = code_reader_of(sheet->profile, sheet->event, key->binary);
	struct source_line first = line_at(key->binary, MIN(key->start, key->end));
	const struct stored_block *stored =
		item && sheet->store ? &sheet->store->blocks.v[block - sheet->blocks->list.v] :
				       NULL;
	u32 instructions = stored ? stored->instructions :
				    code_nr_instructions(&code, key->start, key->end);
	u64 executed;
	bool knows_executed = count_executed(sheet, &code, block, instructions, &executed);

	put_owner(row, owner, range_end(key));
	put_address(row, "start", key->start);
	put_address(row, "end", key->end);
	put_line(row, "source", first);
	put_integer(row, "instructions", instructions, instructions);
	put_integer(row, "count", block->stats.count, true);
	put_cycles(row, block, sheet->event->cycles_source);
	put_real(row, "mispredicts", block->stats.mispredicts, true);
	put_origins(row, sheet, sheet->event->nr_counters);
	put_line(row, "end_source", line_at(key->binary, key->end));
	put_text(row, "source_path", first.file);
	put_text(row, "dso_path", key->binary ? binary_path(key->binary) : NULL);
	put_integer(row, "executed_instructions", executed, knows_executed);
	put_whole_run(row, sheet->event, &block->stats);
	print_inlined_chain(&row->scratch, inlined_place_of(&code, block_body(block)), false);
	put_scratch(row, "inlined", VALUE_TEXT);
	put_counters(row, sheet, &block->stats);
	if (sheet->store)
		put_code(row, sheet->store, stored ?: &(const struct stored_block){ 0 }, key);
}

static void fill_bytes(const struct sheet *sheet, const void *item, struct sheet_row *row)
{
	const struct stored_bytes *bytes = item ?: &(const struct stored_bytes){ 0 };
	struct place at = { bytes->binary, bytes->start };

	put_integer(row, "id", item ? bytes - sheet->store->bytes.v : 0, true);
	for (size_t got = 1; got && at.address < bytes->end; at.address += got) {
		size_t left = bytes->end - at.address;

		got = profile_read_code(sheet->profile, at, (u8 *)out_reserve(&row->scratch, left),
					left);
		row->scratch.len += got;
	}
	put_scratch(row, "bytes", VALUE_BYTES);
}

static void fill_instruction(const struct sheet *sheet, const void *item, struct sheet_row *row)
{
	const struct stored_instruction *insn = item ?: &(const struct stored_instruction){ 0 };
	const struct code_reader code = code_reader_of(sheet->profile, sheet->event,
						       insn->key.binary);

	put_instruction_id(row, "id", sheet->store, insn->key);
	put_instruction_id(row, "next", sheet->store,
			   (struct place){ insn->key.binary, insn->key.address + insn->length });
	code_list(&code, sheet->printer, insn->key.address, insn->key.address, &row->scratch);
	row->scratch.len -= !!row->scratch.len; /* the newline */
	put_scratch(row, "line", VALUE_TEXT);
}

static void fill_edge(const struct sheet *sheet, const void *item, struct sheet_row *row)
{
	static const char *const from[] = { "from_dso", "from_build_id", "from_symbol" };
	static const char *const to[] = { "to_dso", "to_build_id", "to_symbol" };
	static const char *const kinds[INSN_TRAP + 1] = {
		[INSN_JUMP] = "jump",
		[INSN_CONDITIONAL] = "conditional",
		[INSN_CALL] = "call",
		[INSN_INDIRECT_JUMP] = "indirect_jump",
		[INSN_INDIRECT_CALL] = "indirect_call",
		[INSN_RETURN] = "return",
		[INSN_SYSCALL] = "syscall",
	};
	const struct edge *edge = item ?: &(const struct edge){ 0 };
	const struct code_reader code = code_reader_of(sheet->profile, sheet->event,
						       edge->key.from.binary);

	put_owner(row, from, edge->key.from);
	put_address(row, "from_address", edge->key.from.address);
	put_owner(row, to, edge->key.to);
	put_address(row, "to_address", edge->key.to.address);
	put_text(row, "kind", kinds[code_edge_kind(&code, edge)]);
	put_integer(row, "count", edge->count, true);
	put_real(row, "mispredicts", edge->mispredicts, true);
	put_origins(row, sheet, 0);
}

static u64 key_of_block(const void *block, void *blocks)
{
	return descending_key(blocks_weight(blocks, &(*(const struct block **)block)->stats));
}

static int compare_blocks(const void *left, const void *right, void *context)
{
	const struct block *a = *(const struct block **)left, *b = *(const struct block **)right;

	return COMPARE(b->stats.count, a->stats.count) ?: COMPARE(a, b);
}

void sheet_of_blocks(struct sheet *sheet, const struct profile *profile,
		     const struct blocks *blocks, const struct code_store *store)
{
	const struct profile_event *event = blocks->event;
	VEC(struct place) places = { 0 };

	*sheet = (struct sheet){ .name = "block_data",
				 .fill = fill_block,
				 .profile = profile,
				 .event = event,
				 .blocks = blocks,
				 .store = store };
	for (u32 i = 0; i < event->nr_counters; i++) {
		const char *stem = counter_stem(&sheet->arena, event, i);

		sheet->counter_columns[i] = arena_printf(&sheet->arena, "counter_%s", stem);
		sheet->saturated_columns[i] = arena_printf(&sheet->arena, "saturated_%s", stem);
	}
	vec_for_each(block, &blocks->list) {
		vec_push(&sheet->items, block);
		vec_push(&places, range_end(&block->key));
	}
	vec_sort_by_key(&sheet->items, key_of_block, compare_blocks, (void *)blocks);
	places_prefetch_own_lines(places.v, places.nr);
	vec_free(&places);
}

void sheet_of_bytes(struct sheet *sheet, const struct profile *profile,
		    const struct code_store *store)
{
	*sheet = (struct sheet){
		.name = "code_bytes", .fill = fill_bytes, .profile = profile, .store = store
	};
	vec_for_each(bytes, &store->bytes)
		vec_push(&sheet->items, bytes);
}

void sheet_of_instructions(struct sheet *sheet, const struct profile *profile,
			   const struct profile_event *event, const struct code_store *store)
{
	*sheet = (struct sheet){ .name = "code_lines",
				 .fill = fill_instruction,
				 .profile = profile,
				 .event = event,
				 .store = store,
				 .printer = insn_printer_new(INSN_SYNTAX_ATT) };
	vec_for_each(insn, &store->instructions)
		vec_push(&sheet->items, insn);
}

void sheet_of_edges(struct sheet *sheet, const struct profile *profile,
		    const struct profile_event *event)
{
	*sheet = (struct sheet){
		.name = "edges", .fill = fill_edge, .profile = profile, .event = event
	};
	vec_for_each(edge, &event->edges) {
		if (!edge->filtered_out)
			vec_push(&sheet->items, edge);
	}
}

void sheet_free(struct sheet *sheet)
{
	if (sheet->printer)
		insn_printer_free(sheet->printer);
	vec_free(&sheet->items);
	arena_free(&sheet->arena);
}

void sheet_get(const struct sheet *sheet, size_t index, struct sheet_row *row)
{
	row->values.nr = 0;
	arena_free(&row->arena);
	sheet->fill(sheet, index < sheet->items.nr ? sheet->items.v[index] : NULL, row);
}

void sheet_row_free(struct sheet_row *row)
{
	vec_free(&row->values);
	out_free(&row->scratch);
	arena_free(&row->arena);
}
