// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/html/listing.h"

#include <math.h>

#include "ui/format.h"
#include "ui/html/json.h"
#include "ui/html/source.h"
#include "ui/listing.h"
#include "util/base/text.h"

#define PART_SIZE (1 << 20)

/* In percent of the function; negative if it was not seen to run. */
static double share_of(const struct listing *listing, size_t index)
{
	const struct annotation_line *line = &listing->annotation->lines.v[index];

	if (!line->hits && !line->covered &&
	    annotation_block_at(listing->annotation, index) == NO_LINE)
		return -1;
	return listing_time_percent(listing, line);
}

static void write_destination(struct out *out, const struct listing_writer *writer,
			      const struct annotation *annotation,
			      const struct annotation_line *line)
{
	int callee;

	if (line->target_line != NO_LINE) {
		json_number(out, "target", (double)line->target_line);
	} else if (insn_has_target(&line->insn)) {
		callee = links_find(writer->links, (struct place){ annotation->function.binary,
								   line->insn.target });
		if (callee != NO_LISTING)
			json_number(out, "callee", callee);
	}
}

static void write_lines(struct out *out, const struct listing_writer *writer,
			struct listing *listing, struct source_pane *source)
{
	const struct annotation *annotation = listing->annotation;
	struct styled text = { 0 };

	listing_lay_out(listing, LISTING_ANY_WIDTH);
	listing_titles(listing, &text);
	json_text(out, "titles", out_string(&text.text));
	styled_clear(&text);
	json_open(out, "lines", '[');
	vec_for_each(line, &annotation->lines) {
		double share = share_of(listing, line - annotation->lines.v);
		int place = source_pane_add(source, line->address, share);

		json_open(out, NULL, '{');
		json_number(out, "length",
			    line == vec_last(&annotation->lines) ?
				    1 :
				    (double)(line[1].address - line->address));
		listing_code(listing, line, &text);
		json_styled(out, "code", &text);
		if (line->hits || line->branch) {
			listing_figures(listing, line, &text);
			json_styled(out, "figures", &text);
		}
		if (share >= 0)
			json_number(out, "cost", share);
		if (place >= 0)
			json_number(out, "place", place);
		write_destination(out, writer, annotation, line);
		out_char(out, '}');
	}
	out_char(out, ']');
	styled_free(&text);
}

static void write_node(struct out *out, const struct listing *listing, const struct block *block)
{
	const struct annotation *annotation = listing->annotation;
	size_t first = annotation_line_at(annotation, block->key.start);
	size_t last = annotation_line_at(annotation, block->key.end);
	struct out text = { 0 };
	double share = 0;

	if (first == NO_LINE || last == NO_LINE)
		first = last = last == NO_LINE ? 0 : last;
	for (size_t line = first; line <= last; line++)
		share += listing_time_percent(listing, &annotation->lines.v[line]);
	format_percent(&text, share);
	if (block->stats.timed) {
		out_str(&text, "  ");
		format_block_cycles(&text, block);
		out_str(&text, " cycles");
	}
	json_open(out, NULL, '{');
	json_number(out, "first", (double)first);
	json_number(out, "last", (double)last);
	json_number(out, "cost", share);
	json_printed(out, "text", &text);
	out_char(out, '}');
	out_free(&text);
}

static void write_arc(struct out *out, const struct flow_arc *arc, u32 first)
{
	static const char *const kinds[] = {
		[ARC_FALL] = "fall", [ARC_JUMP] = "jump", [ARC_RESUME] = "resume"
	};

	json_open(out, NULL, '{');
	json_number(out, "from", arc->from - first);
	json_number(out, "to", arc->to - first);
	json_text(out, "kind", kinds[arc->kind]);
	json_number(out, "count", round(arc->count));
	out_char(out, '}');
}

static void write_flow(struct out *out, const struct flow *flow, const struct listing *listing)
{
	const struct function *function = &listing->annotation->function;
	const struct block *block =
		flow ? blocks_ending_from(&flow->blocks,
					  (struct place){ function->binary, function->start }) :
		       NULL;
	u32 first = block ? block - flow->blocks.list.v : 0, limit = first;

	json_open(out, "nodes", '[');
	for (; block && limit < flow->nodes.nr && block->key.binary == function->binary &&
	       block->key.end < function->end;
	     block++, limit++)
		write_node(out, listing, block);
	out_char(out, ']');
	json_open(out, "arcs", '[');
	for (u32 node = first; node < limit; node++) {
		const struct arcs arcs = flow_arcs_from(flow, node);

		for (size_t i = 0; i < arcs.nr; i++) {
			if (arcs.v[i].to >= first && arcs.v[i].to < limit)
				write_arc(out, &arcs.v[i], first);
		}
	}
	out_char(out, ']');
}

void html_write_code(struct out *out, const struct listing_writer *writer,
		     const struct annotation *annotation)
{
	const struct symbol *symbol = annotation->function.symbol;
	struct source_pane source = { annotation->function.binary,
				      .sources = writer->with_source ? writer->annotator->sources :
								       NULL };
	const struct listing_options options = { 0 };
	struct listing listing = { .annotation = annotation, .options = &options };
	struct arena arena = { 0 };
	string_vec remarks = { 0 };

	json_address(out, "start", annotation->lines.v->address);
	json_address(out, "base", symbol ? symbol->start : 0);
	write_lines(out, writer, &listing, &source);
	source_pane_finish(&source, out);
	write_flow(out, writer->flow, &listing);
	listing_describe(&remarks, &arena, writer->annotator);
	describe_counters(&remarks, &arena, writer->annotator->stacks);
	json_lines(out, "remarks", &remarks);
	vec_free(&remarks);
	arena_free(&arena);
	listing_free(&listing);
}

void html_write_listing(struct out *out, const struct listing_writer *writer,
			const struct function *function)
{
	struct error err;
	struct annotation *annotation = annotation_new(writer->annotator, function, false, &err);
	struct out text = { 0 };

	json_open(out, NULL, '{');
	function_print_name(function, &text);
	json_printed(out, "name", &text);
	format_percent(&text, function->percent);
	out_str(&text, " of all, in ");
	out_text(&text, binary_label(function->binary));
	out_char(&text, ' ');
	if (annotation)
		listing_print_ipc(annotation, &text);
	json_printed(out, "summary", &text);
	if (annotation)
		html_write_code(out, writer, annotation);
	else
		json_text(out, "problem", err.text);
	out_char(out, '}');
	annotation_free(annotation);
	out_free(&text);
}

struct out *listing_parts_next(struct listing_parts *parts, struct html_page *page)
{
	if (!parts->current || parts->current->len > PART_SIZE) {
		if (parts->current)
			out_char(parts->current, ']');
		parts->current = html_page_add_part(page, "listings-%zu", parts->firsts.nr);
		out_char(parts->current, '[');
		vec_push(&parts->firsts, parts->count);
	}
	parts->count++;
	return parts->current;
}

void listing_parts_finish(struct listing_parts *parts, struct html_page *page)
{
	struct out *out;

	if (!parts->current)
		return;
	out_char(parts->current, ']');
	out = html_page_add_part(page, "listings");
	json_open(out, NULL, '{');
	json_number(out, "count", parts->count);
	json_open(out, "firsts", '[');
	vec_for_each(first, &parts->firsts)
		json_number(out, NULL, *first);
	out_str(out, "]}");
	vec_free(&parts->firsts);
}
