// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/dot.h"

#include <math.h>

#include "util/base/text.h"
#include "util/profile/code-reader.h"
#include "util/profile/flow.h"

/* Graphviz 2.42 fails on a string of 16 KiB, and no one reads so long a box. */
#define MAX_LISTED 40
#define MAX_LINE 200
#define MAX_PEN_WIDTH 6

struct drawing {
	struct flow flow;
	struct insn_printer *printer;
	struct out label;
	struct out *out;
	double costliest, busiest;
};

static void write_label_line(const char *line, size_t len, struct out *out)
{
	size_t shown = MIN(len, MAX_LINE);

	while (shown < len && shown && ((u8)line[shown] & 0xc0) == 0x80)
		shown--;
	for (size_t i = 0; i < shown; i++) {
		if (line[i] == '"' || line[i] == '\\')
			out_char(out, '\\');
		out_char(out, line[i]);
		if (line[i] == '&')
			out_str(out, "amp;");
	}
	out_str(out, shown < len ? "...\\l" : "\\l");
}

/* Writes the lines in drawing->label, left-aligned; of too many, the first and the last. */
static void write_label(struct drawing *drawing)
{
	const char *line = out_string(&drawing->label);

	out_str(drawing->out, "label=\"");
	for (size_t nr = 0; *line; nr++) {
		size_t len = strcspn(line, "\n");
		const char *next = line + len + (line[len] == '\n');

		if (nr < MAX_LISTED || !*next)
			write_label_line(line, len, drawing->out);
		else if (nr == MAX_LISTED)
			out_str(drawing->out, "...\\l");
		line = next;
	}
	out_char(drawing->out, '"');
	drawing->label.len = 0;
}

static double cost_of(const struct drawing *drawing, const struct block *block)
{
	return blocks_weight(&drawing->flow.blocks, &block->stats);
}

static void describe_node(struct drawing *drawing, u32 node)
{
	const struct block *block = flow_block(&drawing->flow, node);
	const struct code_reader code = flow_code(&drawing->flow, node);
	struct out *label = &drawing->label;
	struct source_line line;

	out_printf(label, "0x%" PRIx64 "-0x%" PRIx64, block->key.start, block->key.end);
	if (place_line((struct place){ block->key.binary, block->key.start }, &line)) {
		out_str(label, "  ");
		out_text(label, path_basename(line.file));
		out_printf(label, ":%u", line.line);
	}
	out_printf(label, "\n%.2f%%  count %" PRIu64,
		   blocks_share(&drawing->flow.blocks, &block->stats), block->stats.count);
	if (block->stats.timed)
		out_printf(label, block->unsure ? "  %s%.0f? cycles" : "  %s%.1f cycles",
			   block->apportioned ? "~" : "", pass_stats_avg_cycles(&block->stats));
	out_char(label, '\n');
	code_list(&code, drawing->printer, block->key.start, block->key.end, label);
}

/* From white to red. The root keeps lukewarm blocks apart from cold ones. */
static void write_node(struct drawing *drawing, u32 node)
{
	const struct block *block = flow_block(&drawing->flow, node);
	double heat = sqrt(percent_of(cost_of(drawing, block), drawing->costliest) / 100);

	describe_node(drawing, node);
	out_printf(drawing->out, "\t\tb%u [fillcolor=\"#ff%02x%02x\", ", node,
		   255 - (int)(heat * 160), 255 - (int)(heat * 190));
	write_label(drawing);
	out_str(drawing->out, "];\n");
}

static void write_function(struct drawing *drawing, u32 first, u32 limit)
{
	const struct block *block = flow_block(&drawing->flow, first);

	out_printf(drawing->out, "\tsubgraph cluster_%u {\n\t\t", first);
	out_text(&drawing->label,
		 block->symbol ? symbol_name(block->key.binary, block->symbol) : "[unknown]");
	out_str(&drawing->label, " in ");
	out_text(&drawing->label, binary_label(block->key.binary));
	write_label(drawing);
	out_str(drawing->out, ";\n");
	for (u32 node = first; node < limit; node++)
		write_node(drawing, node);
	out_str(drawing->out, "\t}\n");
}

static void write_arc(struct drawing *drawing, const struct flow_arc *arc)
{
	static const char *const styles[] = {
		[ARC_FALL] = "dashed", [ARC_JUMP] = "solid", [ARC_RESUME] = "dotted"
	};
	double share = arc->count / drawing->busiest;

	out_printf(drawing->out, "\tb%u -> b%u [label=\" %.0f", arc->from, arc->to, arc->count);
	if (arc->mispredicts >= 0.5)
		out_printf(drawing->out, "\\n %.0f mispredicted", arc->mispredicts);
	out_printf(drawing->out, "\", style=%s, penwidth=%.1f, weight=%.0f];\n", styles[arc->kind],
		   1 + (MAX_PEN_WIDTH - 1) * share, 1 + 99 * share);
}

static void write_legend(struct drawing *drawing)
{
	const struct profile_event *event = drawing->flow.blocks.event;

	out_printf(&drawing->label, "Cycles: %s. Counts: %s. Mispredicts: %s.\n",
		   cycles_source_name(event->cycles_source), count_source_name(event),
		   event->modelled_mispredicts ? "modelled" : "measured");
	out_str(&drawing->label, "Solid: taken. Dashed: not taken. Dotted: over a call.\n"
				 "~ a share of a longer range. ? too few samples.\n");
	out_str(drawing->out, "\tgraph [");
	write_label(drawing);
	out_str(drawing->out, "];\n");
}

static void write_graph(struct drawing *drawing)
{
	const struct flow *flow = &drawing->flow;

	out_str(drawing->out, "digraph flow {\n"
			      "\tgraph [fontname=monospace, fontsize=10, labeljust=l];\n"
			      "\tnode [fontname=monospace, fontsize=10, shape=box, style=filled];\n"
			      "\tedge [fontname=monospace, fontsize=10];\n");
	for (u32 first = 0, limit = 1; first < flow->nodes.nr; limit++) {
		const struct block *block = flow_block(flow, first),
				   *next = block + (limit - first);

		if (limit < flow->nodes.nr && next->symbol == block->symbol &&
		    next->key.binary == block->key.binary)
			continue;
		write_function(drawing, first, limit);
		first = limit;
	}
	vec_for_each(arc, &flow->arcs)
		write_arc(drawing, arc);
	write_legend(drawing);
	out_str(drawing->out, "}\n");
}

int dot_write(const struct profile *profile, const struct profile_event *event, struct out *out,
	      struct error *err)
{
	struct drawing drawing = { .out = out };
	const struct blocks *blocks = &drawing.flow.blocks;

	flow_build(&drawing.flow, profile, event);
	if (!blocks->list.nr) {
		flow_free(&drawing.flow);
		return error_set(
			err,
			"no recorded block is in that code; 'brperf report --sort dso_from,symbol_from' lists what ran");
	}
	vec_for_each(block, &blocks->list)
		drawing.costliest = fmax(drawing.costliest, cost_of(&drawing, block));
	vec_for_each(arc, &drawing.flow.arcs)
		drawing.busiest = fmax(drawing.busiest, arc->count);
	drawing.printer = insn_printer_new(INSN_SYNTAX_ATT);
	write_graph(&drawing);
	insn_printer_free(drawing.printer);
	out_free(&drawing.label);
	flow_free(&drawing.flow);
	return 0;
}
