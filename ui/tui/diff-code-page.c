// SPDX-License-Identifier: GPL-2.0-or-later
/* A function's old and new listing, lined up side by side. */
#include <math.h>

#include "ui/diff-answer.h"
#include "ui/diff-rows.h"
#include "ui/format.h"
#include "ui/tui/diff-page.h"
#include "util/base/align.h"
#include "util/base/text.h"

#define HEADER_ROWS 2
#define FOOTER_ROWS 2
#define AMOUNT_WIDTH 7

struct ending_block {
	u64 key; /* its last address */
	const struct block_pair *pair;
};

struct half {
	struct annotation *annotation; /* NULL if the function did not run on this side */
	struct listing listing;
	u32_vec lines; /* those on show */
	HASH(struct ending_block) blocks;
};

struct diff_code_page {
	struct page page; /* it scrolls through @rows */
	const struct diff *diff;
	const struct diff_function *function;
	struct half halves[NR_SIDES];
	aligned_vec rows; /* of the halves' lines */
	size_t next_pair; /* of the function's, for Tab */
};

static struct diff_code_page *diff_code_page_of(struct page *page)
{
	return container_of(page, struct diff_code_page, page);
}

static const struct annotation_line *line_at(const struct diff_code_page *self, size_t row,
					     enum side side)
{
	const struct half *half = &self->halves[side];
	u32 index = self->rows.v[row].index[side];

	return index == NO_COUNTERPART ? NULL : &half->annotation->lines.v[half->lines.v[index]];
}

static const struct block_pair *pair_ending_at(const struct diff_code_page *self, size_t row,
					       enum side side)
{
	const struct annotation_line *line = line_at(self, row, side);
	const struct ending_block *block = line && line->kind == LINE_INSTRUCTION ?
						   hash_find(&self->halves[side].blocks,
							     line->address) :
						   NULL;

	return block ? block->pair : NULL;
}

/* By their mnemonics, as a rebuild changes registers and addresses freely. */
static void line_up(struct tui *tui, struct diff_code_page *self)
{
	u64_vec texts[NR_SIDES] = { 0 };

	for (int side = 0; side < NR_SIDES; side++) {
		struct half *half = &self->halves[side];

		half->lines.nr = 0;
		for (size_t i = 0; half->annotation && i < half->annotation->lines.nr; i++) {
			const struct annotation_line *line = &half->annotation->lines.v[i];
			const char *text = line->text ?: "";

			if (line->kind == LINE_SOURCE && tui->listing.hide_source)
				continue;
			vec_push(&half->lines, i);
			vec_push(&texts[side], hash_bytes(text, strlen(text)) + line->kind);
		}
	}
	self->rows.nr = 0;
	align_sequences(texts, &self->rows);
	for (int side = 0; side < NR_SIDES; side++)
		vec_free(&texts[side]);
}

static void go_to_pair(struct diff_code_page *self, const struct block_pair *pair)
{
	for (size_t row = 0; row < self->rows.nr; row++) {
		if (pair_ending_at(self, row, pair->blocks[NEW] ? NEW : OLD) == pair)
			scroll_to(&self->page.scroll, row);
	}
}

static struct strip strip_of(const struct tui *tui, int row, enum side side)
{
	int middle = tui->screen.columns / 2;

	return side == OLD ? (struct strip){ row, 0, middle } :
			     (struct strip){ row, middle, tui->screen.columns - middle };
}

static void draw_half(struct tui *tui, struct diff_code_page *self, int screen_row, size_t row,
		      enum side side)
{
	const struct annotation_line *line = line_at(self, row, side);
	const struct block_pair *pair = pair_ending_at(self, row, side);
	enum style style = row == self->page.scroll.cursor ? STYLE_SELECTED : STYLE_NORMAL;
	bool is_alone = line && !line_at(self, row, !side);
	struct strip strip = strip_of(tui, screen_row, side);
	struct out amount = { 0 };
	int margin;

	styled_add(&tui->line, STYLE_FAINT,
		   side == NEW		   ? "│" :
		   style == STYLE_SELECTED ? "▸" :
					     " ");
	if (pair && pair->amounts[side] > 0)
		format_amount(&amount, self->diff, self->diff->config.metric, pair->amounts[side]);
	styled_cell(&tui->line, pair ? style_of_verdict(pair->verdict, pair->change) : STYLE_NORMAL,
		    out_string(&amount), AMOUNT_WIDTH);
	out_free(&amount);
	styled_add(&tui->line, STYLE_STRONG, !is_alone ? "  " : side == OLD ? " -" : " +");
	if (line && line->kind != LINE_SOURCE)
		listing_label(&self->halves[side].listing, line, &tui->line);
	styled_add(&tui->line, STYLE_NORMAL, " ");
	margin = MIN((int)styled_columns(&tui->line), strip.width);
	tui_draw_line(tui, (struct strip){ strip.row, strip.column, margin }, 0, style);
	if (line)
		listing_code(&self->halves[side].listing, line, &tui->line);
	tui_draw_line(tui, (struct strip){ strip.row, strip.column + margin, strip.width - margin },
		      self->page.scroll.sideways, style);
}

static void draw_header(struct tui *tui, const struct diff_code_page *self)
{
	const struct diff_function *function = self->function;
	struct out *out = &tui->line.text;

	out_char(out, ' ');
	format_name(out, function->name, tui->listing.verbose);
	out_str(out, "  ");
	format_change(out, function->change.change, 2);
	out_printf(out, " of the total, %s", verdict_name(function->verdict));
	tui_draw_title(tui, NULL);
	for (int side = 0; side < NR_SIDES; side++) {
		const struct annotation *annotation = self->halves[side].annotation;

		styled_add(&tui->line, STYLE_FAINT, side == NEW ? "│" : " ");
		styled_add(&tui->line, STYLE_STRONG, side == NEW ? "New: " : "Old: ");
		out = styled_as(&tui->line, STYLE_NORMAL);
		if (annotation) {
			format_amount(out, self->diff, self->diff->config.metric,
				      function->change.amounts[side]);
			out_str(out, " in ");
			function_print_name(&annotation->function, out);
		} else {
			out_str(out, function->places[side].binary ? "the code is not at hand" :
								     "it was not seen to run");
		}
		tui_draw_line(tui, strip_of(tui, 1, side), 0, STYLE_NORMAL);
	}
}

static void describe_pass(struct out *out, const struct diff *diff, const struct block_pair *pair,
			  enum side side)
{
	if (pair->executions[side] > 0) {
		format_scaled(out, pair->executions[side]);
		out_str(out, " passes, ");
	}
	if (pair->per_pass[side] > 0) {
		format_cycles(out, pair->per_pass[side]);
		out_printf(out, " %s each",
			   diff->config.metric == METRIC_TIME ? "cycles" :
								metric_names[diff->config.metric]);
	}
}

/* Of the first block that ends at the cursor or below it. */
static void draw_footer(struct tui *tui, const struct diff_code_page *self)
{
	int screen_row = tui->screen.rows - 1 - FOOTER_ROWS;
	const struct block_pair *pair = NULL;
	struct out *out;

	for (size_t row = self->page.scroll.cursor; row < self->rows.nr && !pair; row++)
		pair = pair_ending_at(self, row, NEW) ?: pair_ending_at(self, row, OLD);
	styled_add(&tui->line, STYLE_FAINT, "─");
	if (pair) {
		out = styled_as(&tui->line, style_of_verdict(pair->verdict, pair->change));
		out_char(out, ' ');
		format_short_range(out, latest_block(pair)->key);
		out_str(out, ": ");
		format_change(out, pair->change, 2);
		out_printf(out, " of the total, %s ", verdict_name(pair->verdict));
	}
	repeat_symbol(styled_as(&tui->line, STYLE_FAINT), "─",
		      tui->screen.columns - (int)styled_columns(&tui->line));
	tui_draw_row(tui, screen_row, STYLE_NORMAL);
	for (int side = 0; pair && side < NR_SIDES; side++) {
		out_char(&tui->line.text, ' ');
		describe_pass(&tui->line.text, self->diff, pair, side);
		tui_draw_line(tui, strip_of(tui, screen_row + 1, side), 0, STYLE_NORMAL);
	}
}

static int height_of(const struct tui *tui)
{
	return tui->screen.rows - HEADER_ROWS - FOOTER_ROWS - 1;
}

static void diff_code_draw(struct tui *tui, struct page *page)
{
	struct diff_code_page *self = diff_code_page_of(page);
	struct scroll *scroll = &page->scroll;

	scroll_settle(scroll, self->rows.nr, height_of(tui));
	draw_header(tui, self);
	for (int i = 0; i < scroll->height && scroll->top + i < self->rows.nr; i++) {
		for (int side = 0; side < NR_SIDES; side++)
			draw_half(tui, self, HEADER_ROWS + i, scroll->top + i, side);
	}
	draw_footer(tui, self);
}

static bool diff_code_act(struct tui *tui, struct page *page, enum action action)
{
	struct diff_code_page *self = diff_code_page_of(page);
	size_t nr = self->function->pairs.nr;

	if (action == ACTION_SOURCE) {
		tui->listing.hide_source = !tui->listing.hide_source;
		line_up(tui, self);
	} else if (action == ACTION_NEXT_HOT || action == ACTION_PREVIOUS_HOT) {
		self->next_pair += action == ACTION_NEXT_HOT ? 1 : nr - 1;
	} else {
		return false;
	}
	if (nr)
		go_to_pair(self, self->function->pairs.v[self->next_pair %= nr]);
	return true;
}

static void diff_code_free(struct page *page)
{
	struct diff_code_page *self = diff_code_page_of(page);

	for (struct half *half = self->halves; half < self->halves + NR_SIDES; half++) {
		if (half->annotation) {
			listing_free(&half->listing);
			annotation_free(half->annotation);
		}
		vec_free(&half->lines);
		hash_free(&half->blocks);
	}
	vec_free(&self->rows);
	free(self);
}

static const struct page_ops diff_code_ops = {
	.keymap = KEYMAP_DIFF_CODE,
	.hints = "h help  q back  Tab next change  s source  [ ] scroll",
	.draw = diff_code_draw,
	.act = diff_code_act,
	.free = diff_code_free,
};

static void open_half(struct tui *tui, struct diff_code_page *self, struct annotator *annotator,
		      const struct block_pair *chosen, enum side side)
{
	struct place place = chosen && chosen->blocks[side] ?
				     range_end(&chosen->blocks[side]->key) :
				     self->function->places[side];
	struct half *half = &self->halves[side];
	struct function function;
	struct error err;

	if (!place.binary || !annotator_find(annotator, place, &function))
		return;
	half->annotation = annotation_new(annotator, &function, true, &err);
	if (!half->annotation) {
		tui_say(tui, "%s", err.text);
		return;
	}
	half->listing = (struct listing){ .annotation = half->annotation,
					  .options = &tui->listing };
	listing_lay_out(&half->listing, LISTING_ANY_WIDTH);
	vec_for_each(pair, &self->function->pairs) {
		const struct block *block = (*pair)->blocks[side];

		if (block && block->key.binary == place.binary)
			hash_get(&half->blocks, block->key.end)->pair = *pair;
	}
}

void open_diff_code(struct tui *tui, const struct diff *diff, struct annotator **annotators,
		    const struct diff_function *function, const struct block_pair *pair)
{
	struct diff_code_page *self = xcalloc(1, sizeof(*self));

	self->page.ops = &diff_code_ops;
	self->diff = diff;
	self->function = function;
	for (size_t i = 0; i < function->pairs.nr; i++) {
		if (function->pairs.v[i] == pair)
			self->next_pair = i;
	}
	if (function->pairs.nr)
		pair = function->pairs.v[self->next_pair];
	for (int side = 0; side < NR_SIDES; side++)
		open_half(tui, self, annotators[side], pair, side);
	line_up(tui, self);
	if (!self->rows.nr) {
		if (!tui->message.len)
			tui_say(tui, "This row has no code to show");
		diff_code_free(&self->page);
		return;
	}
	scroll_settle(&self->page.scroll, self->rows.nr, height_of(tui));
	if (pair)
		go_to_pair(self, pair);
	tui_push(tui, &self->page);
}
