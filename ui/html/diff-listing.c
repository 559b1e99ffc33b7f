// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/html/diff-listing.h"

#include "ui/diff-answer.h"
#include "ui/format.h"
#include "ui/html/json.h"
#include "ui/html/listing.h"
#include "util/base/align.h"

/* A side without the function has no binary. */
struct function_pair {
	const struct diff_function *function;
	struct function code[NR_SIDES];
};

struct pair_writer {
	const struct diff *diff;
	struct listing_writer sides[NR_SIDES];
	VEC(struct function_pair) pairs;
};

struct place diff_own_place(const struct diff_function *function, enum side side)
{
	struct place place = function->places[side];
	const struct symbol *symbol = place_symbol(place);

	if (function->move == (side == NEW ? MOVE_INLINED : MOVE_OUTLINED) && symbol &&
	    !symbol_has_name(place.binary, symbol, function->name))
		return (struct place){ 0 };
	return place;
}

static void choose_pairs(struct pair_writer *writer, struct listing_links *links)
{
	vec_for_each(function, &writer->diff->functions) {
		struct function_pair pair = { .function = *function };
		bool linked = false;

		for (int side = 0; side < NR_SIDES; side++) {
			struct function *code = &pair.code[side];
			struct place place = diff_own_place(*function, side);

			if (place.binary &&
			    annotator_find(writer->sides[side].annotator, place, code))
				linked |= links_add(links, code, (int)writer->pairs.nr);
		}
		if (linked)
			vec_push(&writer->pairs, pair);
		if (links->is_full)
			break;
	}
	links_sort(links);
}

/* By their mnemonics, as a rebuild changes registers and addresses freely. */
static void write_rows(struct out *out, struct annotation *const annotations[NR_SIDES])
{
	u64_vec texts[NR_SIDES] = { 0 };
	aligned_vec rows = { 0 };

	for (int side = 0; side < NR_SIDES; side++) {
		for (size_t i = 0; annotations[side] && i < annotations[side]->lines.nr; i++) {
			const char *text = annotations[side]->lines.v[i].text ?: "";

			vec_push(&texts[side], hash_bytes(text, strlen(text)));
		}
	}
	align_sequences(texts, &rows);
	json_open(out, "rows", '[');
	for (int side = 0; side < NR_SIDES; side++) {
		json_open(out, NULL, '[');
		vec_for_each(row, &rows) {
			if (row->index[side] != NO_COUNTERPART)
				json_number(out, NULL, (double)(row - rows.v));
		}
		out_char(out, ']');
		vec_free(&texts[side]);
	}
	out_char(out, ']');
	vec_free(&rows);
}

static void write_blocks(struct out *out, const struct diff *diff,
			 const struct diff_function *function, enum side side)
{
	struct out text = { 0 };

	json_open(out, NULL, '[');
	vec_for_each(entry, &function->pairs) {
		const struct block_pair *pair = *entry;

		if (!pair->blocks[side] ||
		    pair->blocks[side]->key.binary != function->places[side].binary)
			continue;
		json_open(out, NULL, '{');
		json_address(out, "address", pair->blocks[side]->key.end);
		format_amount(&text, diff, diff->config.metric, pair->amounts[side]);
		json_printed(out, "amount", &text);
		if (pair->per_pass[side] > 0)
			format_cycles(&text, pair->per_pass[side]);
		json_printed(out, "each", &text);
		json_text(out, "verdict",
			  verdict_is_change(pair->verdict) ? verdict_name(pair->verdict) : "");
		json_number(out, "change", pair->change);
		out_char(out, '}');
	}
	out_char(out, ']');
	out_free(&text);
}

static void write_heading(struct out *out, const struct diff *diff,
			  const struct diff_function *function)
{
	struct out text = { 0 };

	json_text(out, "name", function->name);
	format_amount(&text, diff, diff->config.metric, function->change.amounts[OLD]);
	out_str(&text, " → ");
	format_amount(&text, diff, diff->config.metric, function->change.amounts[NEW]);
	out_str(&text, ", ");
	format_change(&text, function->change.change, 2);
	out_printf(&text, " of the total: %s", verdict_name(function->verdict));
	json_printed(out, "summary", &text);
	json_open(out, "amounts", '[');
	for (int side = 0; side < NR_SIDES; side++)
		json_number(out, NULL, function->change.amounts[side]);
	out_char(out, ']');
	out_free(&text);
}

static void write_pair(struct out *out, const struct pair_writer *writer,
		       const struct function_pair *pair)
{
	struct annotation *annotations[NR_SIDES] = { 0 };

	json_open(out, NULL, '{');
	write_heading(out, writer->diff, pair->function);
	json_open(out, "sides", '[');
	for (int side = 0; side < NR_SIDES; side++) {
		struct error err = { .text = "It did not run." };

		if (!pair->code[side].binary && pair->function->other)
			error_format(&err, "Its code is in %s.", pair->function->other);
		if (pair->code[side].binary)
			annotations[side] = annotation_new(writer->sides[side].annotator,
							   &pair->code[side], false, &err);
		json_open(out, NULL, '{');
		if (annotations[side])
			html_write_code(out, &writer->sides[side], annotations[side]);
		else
			json_text(out, "problem", err.text);
		out_char(out, '}');
	}
	out_char(out, ']');
	write_rows(out, annotations);
	json_open(out, "blocks", '[');
	for (int side = 0; side < NR_SIDES; side++) {
		write_blocks(out, writer->diff, pair->function, side);
		annotation_free(annotations[side]);
	}
	out_str(out, "]}");
}

void html_add_diff_listings(struct html_page *page, const struct comparison *comparison,
			    struct listing_links *links)
{
	const struct annotator_config config = { .symfs = comparison->options->view.search.symfs };
	struct pair_writer writer = { .diff = &comparison->diff };
	struct listing_parts parts = { 0 };
	struct flow flows[NR_SIDES] = { 0 };

	for (int side = 0; side < NR_SIDES; side++) {
		const struct diff_side *own = &writer.diff->sides[side];

		if (event_has_stacks(own->event) && event_need_ranges(own->event, NULL) == 0)
			flow_build(&flows[side], own->profile, own->event);
		writer.sides[side] = (struct listing_writer){
			annotator_new(own->profile, own->event, &config), &flows[side], links, false
		};
	}
	choose_pairs(&writer, links);
	vec_for_each(pair, &writer.pairs)
		write_pair(listing_parts_next(&parts, page), &writer, pair);
	listing_parts_finish(&parts, page);
	for (int side = 0; side < NR_SIDES; side++) {
		annotator_free(writer.sides[side].annotator);
		flow_free(&flows[side]);
	}
	vec_free(&writer.pairs);
}
