// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/tui/pane.h"

#include "ui/finding-text.h"
#include "ui/format.h"
#include "ui/tui/histogram.h"
#include "util/base/text.h"
#include "util/profile/inlined-chain.h"

#define COLUMN_WIDTH 40
#define MAX_COLUMNS 4
#define FULL_HISTOGRAM_HEIGHT 8
#define UNLIMITED 10000

/* In hex, to go with the labels of the listing. The binary is named unless it is @home. */
static void add_place(struct styled *line, struct place place, const struct binary *home)
{
	const struct symbol *symbol = place_symbol(place);
	u64 offset = place.address - (symbol ? symbol->start : 0);

	if (symbol)
		format_name(styled_as(line, STYLE_NAME), symbol_name(place.binary, symbol), false);
	if (offset || !symbol)
		out_printf(styled_as(line, STYLE_ADDRESS), "%s0x%" PRIx64, symbol ? "+" : "",
			   offset);
	if (place.binary != home) {
		styled_add(line, STYLE_NORMAL, " in ");
		styled_add(line, STYLE_NORMAL, binary_label(place.binary));
	}
}

/* The same, but only "+0x17" if it is in the symbol of @near. */
static void add_near_place(struct styled *line, struct place place, struct place near)
{
	const struct symbol *symbol = place_symbol(place);

	if (symbol && symbol == place_symbol(near))
		out_printf(styled_as(line, STYLE_ADDRESS), "+0x%" PRIx64,
			   place.address - symbol->start);
	else
		add_place(line, place, near.binary);
}

static struct place end_of(const struct block_detail *detail)
{
	return (struct place){ detail->block.key.binary, detail->block.key.end };
}

static void add_count(struct out *out, const struct block_detail *detail)
{
	const struct profile_event *event = detail->event;
	const struct pass_stats *stats = &detail->block.stats;
	bool estimated = !event->exact && event->has_executions && stats->executions > 0;
	double count = estimated ? stats->executions : (double)stats->count;

	if (count <= 0) {
		out_str(out, " · seen only by the timer");
		return;
	}
	out_str(out, estimated			      ? " · ran ~" :
		     event->exact && !event->mismatch ? " · ran " :
							" · seen ");
	format_scaled(out, count);
	out_str(out, count == 1 ? " time" : " times");
}

static struct place inlined_place(const struct annotator *annotator,
				  const struct block_detail *detail)
{
	const struct code_reader code = annotator_code(annotator, detail->block.key.binary);

	return inlined_place_of(&code, block_body(&detail->block));
}

static void list_inlined(struct text *text, struct place place)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t nr = place_frames(place, frames);

	if (nr < 2)
		return;
	styled_add(text_add(text), STYLE_STRONG, "Inlined calls");
	for (size_t i = nr; i--;) {
		struct styled *line = text_add(text);

		out_repeat(&line->text, ' ', (long)(nr - i));
		print_source_line(styled_as(line, STYLE_SOURCE), &frames[i].source);
		if (frames[i].function) {
			out_str(styled_as(line, STYLE_NORMAL), " in ");
			print_frame_name(styled_as(line, STYLE_NAME), &frames[i], false);
		}
	}
}

static void add_title(struct styled *line, const struct block_detail *detail)
{
	struct place end = end_of(detail), start = { end.binary, detail->block.key.start };
	struct out source = { 0 };

	if (start.address == NO_START) {
		out_str(styled_as(line, STYLE_NORMAL), "? → ");
		add_place(line, end, end.binary);
	} else {
		add_place(line, start, end.binary);
		out_str(styled_as(line, STYLE_NORMAL), " → ");
		add_near_place(line, end, start);
	}
	if (format_own_line(&source, end)) {
		out_str(styled_as(line, STYLE_NORMAL), " · ");
		styled_add(line, STYLE_SOURCE, out_string(&source));
	}
	out_free(&source);
	if (detail->instructions)
		out_printf(styled_as(line, STYLE_NORMAL), " · %zu instruction%s",
			   detail->instructions, detail->instructions > 1 ? "s" : "");
	add_count(styled_as(line, STYLE_NORMAL), detail);
	out_str(&line->text, " · ");
	out_text(&line->text, binary_label(end.binary));
}

static void describe_estimate(struct text *text, const struct block_detail *detail, int width)
{
	const struct block *block = &detail->block;
	struct styled *line = text_add(text);

	if (!block->stats.count && block->stats.executions <= 0) {
		styled_add(line, STYLE_NORMAL, "No burst saw it: it has no average.");
		return;
	}
	out_printf(&line->text, "From %" PRIu64 " timer sample%s", block->timer_samples,
		   block->timer_samples == 1 ? "" : "s");
	if (block->error >= 0) {
		out_str(&line->text, ", error ");
		format_block_error(&line->text, block);
	}
	if (block->unsure)
		text_add_wrapped(text, STYLE_HOT,
				 detail->event->mismatch ? "Unsure: the two runs differed." :
							   "Too few to be sure: record longer.",
				 width);
	text_add_wrapped(text, STYLE_NORMAL, "An estimate has no distribution.", width);
}

static void describe_cycles(struct text *text, const struct block_detail *detail, int width,
			    int height)
{
	const struct pass_stats *stats = &detail->block.stats;
	bool estimated = detail->event->cycles_source == CYCLES_ESTIMATED;
	struct styled *line;

	if (!stats->timed && !estimated) {
		text_add_wrapped(text, STYLE_NORMAL, "No cycles were recorded for this block.",
				 width);
		return;
	}
	line = text_add(text);
	styled_add(line, STYLE_STRONG, "Cycles ");
	format_block_cycles(&line->text, &detail->block);
	styled_add(line, STYLE_NORMAL, estimated ? " estimated, " : " measured, ");
	format_percent(&line->text, percent_of(cycles_spent(detail->event, stats),
					       cycles_spent(detail->event, &detail->event->total)));
	out_str(&line->text, " of all");
	if (estimated)
		describe_estimate(text, detail, width);
	if (!detail->histogram.nr)
		return;
	histogram_draw(text, detail, width, MAX(height - 3, 1));
	out_printf(&text_add(text)->text,
		   "min %" PRIu64 "  median %" PRIu64 "  p99 %" PRIu64 "  max %" PRIu64,
		   block_detail_quantile(detail, 0), block_detail_quantile(detail, 0.5),
		   block_detail_quantile(detail, 0.99), block_detail_quantile(detail, 1));
}

static void describe_outcome(struct text *text, const struct block_detail *detail)
{
	const struct pass_stats *stats = &detail->block.stats;
	bool always_taken = detail->has_code && !insn_falls_through(&detail->branch);
	struct styled *line = text_add(text);

	if (!stats->count) {
		styled_add(line, STYLE_NORMAL, "It is in no branch stack.");
		return;
	}
	styled_add(line, STYLE_STRONG, "Taken ");
	if (detail->reached)
		out_printf(styled_as(line, STYLE_NORMAL), "%.1f%%",
			   percent_of(detail->taken, detail->reached));
	else
		styled_add(line, STYLE_NORMAL, always_taken ? "100.0%" : "?");
	styled_add(line, STYLE_STRONG, "  Misses/pass ");
	format_misses(styled_as(line, style_of_percent(percent_of(misses_of(detail->event, stats),
								  (double)stats->count))),
		      detail->event, stats);
	if (detail->event->modelled_mispredicts)
		styled_add(line, STYLE_NORMAL, " model");
}

static void describe_last_branch(struct text *text, const struct block_detail *detail)
{
	const struct pass_stats *stats = &detail->block.stats;
	double missed = percent_of(stats->mispredicts, (double)stats->count);

	if (stats->count)
		out_printf(&text_add(text)->text, "The last branch, when taken, missed %.*f%%",
			   missed > 0 && missed < 0.1 ? 3 : 1, missed);
}

static void describe_averages(struct text *text, const struct block_detail *detail)
{
	const struct pass_stats *stats = &detail->block.stats;
	struct out average = { 0 };

	for (u32 i = 0; i < detail->event->nr_counters && stats->count; i++) {
		const struct branch_counter *counter = &detail->event->counters[i];
		struct styled *line = text_add(text);

		average.len = 0;
		format_average(&average, pass_stats_avg_counter(stats, i));
		if (stats->saturated[i])
			out_char(&average, '+');
		styled_cell(line, STYLE_STRONG, counter->event->letter, -2);
		styled_cell(line, STYLE_NORMAL, out_string(&average), 7);
		styled_add(line, STYLE_NORMAL, "  ");
		styled_add(line, STYLE_NORMAL, counter->name);
		if (counter->event->origin == ORIGIN_MODEL)
			styled_add(line, STYLE_NORMAL, " (modelled)");
	}
	out_free(&average);
}

/* Adds the heading of a list that has @height rows with it, and gives how many items to show. */
static size_t start_list(struct text *text, const char *heading, size_t nr, int height)
{
	size_t shown = MIN(nr, (size_t)MAX(height - 1, 0));

	if (!shown)
		return 0;
	styled_add(text_add(text), STYLE_STRONG, heading);
	if (shown < nr)
		out_printf(styled_as(vec_last(&text->lines), STYLE_NORMAL), " (%zu of %zu)", shown,
			   nr);
	return shown;
}

static void list_entries(struct text *text, const struct block_detail *detail, int height)
{
	size_t shown = start_list(text, " Share Cycles  Entered from", detail->entries.nr, height);
	struct out cycles = { 0 };
	u64 total = 0;

	vec_for_each(entry, &detail->entries)
		total += entry->count;
	for (size_t i = 0; i < shown; i++) {
		const struct block_entry *entry = &detail->entries.v[i];
		struct place start = { detail->block.key.binary, entry->start };
		struct styled *line = text_add(text);

		cycles.len = 0;
		if (entry->cycles > 0)
			format_cycles(&cycles, entry->cycles);
		if (entry->cycles <= 0 || detail->block.unsure)
			out_char(&cycles, entry->cycles > 0 ? '?' : '-');
		out_printf(&line->text, "%5.1f%% %6s  ", percent_of(entry->count, total),
			   out_string(&cycles));
		add_near_place(line, entry->from, end_of(detail));
		out_str(styled_as(line, STYLE_NORMAL), " → ");
		add_near_place(line, start, end_of(detail));
	}
	out_free(&cycles);
}

void describe_targets(struct text *text, const struct block_detail *detail, size_t nr)
{
	u64 total = 0;

	vec_for_each(target, &detail->targets)
		total += target->count;
	for (size_t i = 0; i < nr; i++) {
		const struct edge *target = &detail->targets.v[i];
		struct styled *line = text_add(text);

		out_printf(&line->text, "%5.1f%% %5.1f%%  ", percent_of(target->count, total),
			   percent_of(target->mispredicts, (double)target->count));
		add_place(line, target->key.to, detail->block.key.binary);
	}
}

static bool is_indirect(const struct block_detail *detail)
{
	return detail->targets.nr > 1 || (detail->has_code && !insn_has_target(&detail->branch));
}

static void list_targets(struct text *text, const struct block_detail *detail, int height)
{
	if (is_indirect(detail))
		describe_targets(text, detail,
				 start_list(text, " Share Missed  Target", detail->targets.nr,
					    height));
}

/* The end of the block, if it is longer than @height. */
static void list_code(struct text *text, struct annotator *annotator,
		      const struct block_detail *detail, int width, int height)
{
	struct range_key key = detail->block.key;
	const struct function block = { .binary = key.binary,
					.symbol = detail->block.symbol,
					.start = MIN(key.start, key.end),
					.end = key.end + 1 };
	const struct listing_options options = { .offsets = OFFSETS_OF_ALL };
	struct listing listing = { .options = &options };
	struct annotation *annotation;
	struct error err;
	size_t nr;

	if (!key.binary)
		return;
	annotation = annotation_new(annotator, &block, false, &err);
	if (!annotation) {
		text_add_wrapped(text, STYLE_NORMAL, err.text, width);
		return;
	}
	listing.annotation = annotation;
	listing_lay_out(&listing, LISTING_ANY_WIDTH);
	nr = annotation->lines.nr;
	for (size_t i = nr - start_list(text, "Code", nr, height); i < nr; i++) {
		struct styled *line = text_add(text);

		listing_label(&listing, &annotation->lines.v[i], line);
		styled_add(line, STYLE_NORMAL, " ");
		listing_code(&listing, &annotation->lines.v[i], line);
	}
	listing_free(&listing);
	annotation_free(annotation);
}

static void add_gap(struct text *text)
{
	if (vec_last(&text->lines)->text.len)
		text_add(text);
}

void describe_block(struct text *text, struct annotator *annotator,
		    const struct block_detail *detail, int width)
{
	add_title(text_add(text), detail);
	add_gap(text);
	list_inlined(text, inlined_place(annotator, detail));
	add_gap(text);
	describe_cycles(text, detail, width, FULL_HISTOGRAM_HEIGHT);
	add_gap(text);
	if (detail->histogram.nr)
		histogram_tabulate(text, detail);
	add_gap(text);
	describe_outcome(text, detail);
	describe_last_branch(text, detail);
	describe_averages(text, detail);
	add_gap(text);
	list_targets(text, detail, UNLIMITED);
	add_gap(text);
	list_entries(text, detail, UNLIMITED);
	add_gap(text);
	list_code(text, annotator, detail, width, UNLIMITED);
}

int pane_height(const struct tui *tui)
{
	if (tui->hide_pane || tui->screen.rows < 18 || tui->screen.columns < COLUMN_WIDTH)
		return 0;
	return CLAMP(tui->screen.rows * 3 / 10, 9, 15);
}

/* With fewer than three columns, the entries share one with the outcome and the targets. */
static void fill_columns(struct text *columns, int nr, const struct block_detail *detail, int width,
			 int height)
{
	struct text *outcome = &columns[nr > 1], *entries = &columns[MIN(nr - 1, 2)];
	int left;

	describe_cycles(&columns[0], detail, width, nr > 1 ? height : 4);
	describe_outcome(outcome, detail);
	describe_averages(outcome, detail);
	if (entries != outcome)
		add_gap(outcome);
	left = height - (int)outcome->lines.nr;
	list_targets(outcome, detail, entries == outcome && left >= 5 ? left - 2 : left);
	list_entries(entries, detail, height - (int)entries->lines.nr);
}

static void draw_columns(struct tui *tui, struct page *page, const struct block_detail *detail,
			 int top, int height, bool with_code)
{
	int nr = MIN(tui->screen.columns / COLUMN_WIDTH, with_code ? MAX_COLUMNS : MAX_COLUMNS - 1);
	int step = tui->screen.columns / nr;
	struct text columns[MAX_COLUMNS] = { 0 };
	/* Without a column of its own, the code gets what the cycles leave. */
	struct text *code = &columns[nr == MAX_COLUMNS ? nr - 1 : 0];

	fill_columns(columns, nr, detail, step - 2, height);
	if (with_code && (int)code->lines.nr < height)
		list_code(code, page->annotator, detail, step - 2, height - (int)code->lines.nr);
	for (int i = 0; i < nr; i++) {
		for (int row = 0; row < height && row < (int)columns[i].lines.nr; row++)
			screen_draw(&tui->screen,
				    (struct strip){ top + row, i * step + 1, step - 1 },
				    &columns[i].lines.v[row], 0, STYLE_NORMAL);
		text_free(&columns[i]);
	}
}

static bool draw_finding(struct tui *tui, const struct page *page, struct range_key block, int row)
{
	vec_for_each(finding, &view_findings(tui->view)->findings) {
		if (!finding_concerns(finding, block))
			continue;
		styled_add(&tui->line, STYLE_HOT, " ");
		format_finding_brief(&tui->line.text, finding);
		styled_add(&tui->line, STYLE_NORMAL, " (w says more)");
		tui_draw_line(tui, (struct strip){ row, 0, tui->screen.columns },
			      page->scroll.sideways, STYLE_NORMAL);
		return true;
	}
	return false;
}

void pane_draw(struct tui *tui, struct page *page, bool with_code)
{
	int height = pane_height(tui), top = tui->screen.rows - 1 - height;
	struct block_detail detail = { 0 };
	struct styled *line = &tui->line;
	bool found;

	if (!height)
		return;
	found = page->ops->detail(tui, page, &detail);
	out_str(styled_as(line, STYLE_FAINT), "─ ");
	if (found)
		add_title(line, &detail);
	else
		styled_add(line, STYLE_NORMAL, "No recorded block is under the cursor");
	out_char(styled_as(line, STYLE_FAINT), ' ');
	repeat_symbol(&line->text, "─", tui->screen.columns - (int)styled_columns(line));
	tui_draw_row(tui, top, STYLE_NORMAL);
	out_char(&line->text, ' ');
	if (found && print_inlined_chain(styled_as(line, STYLE_SOURCE),
					 inlined_place(page->annotator, &detail), false)) {
		tui_draw_line(tui, (struct strip){ ++top, 0, tui->screen.columns },
			      page->scroll.sideways, STYLE_NORMAL);
		height--;
	}
	styled_clear(line);
	if (found && draw_finding(tui, page, detail.block.key, top + 1)) {
		top++;
		height--;
	}
	if (found)
		draw_columns(tui, page, &detail, top + 1, height - 1, with_code);
	block_detail_free(&detail);
}
