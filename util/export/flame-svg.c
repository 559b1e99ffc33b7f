// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/flame-svg.h"

#include <math.h>

#include "util/base/text.h"

#define WIDTH 1200
#define MARGIN 10
#define HEADING_HEIGHT 36
#define FRAME_HEIGHT 16
#define CHARACTER_WIDTH 6.7
#define NARROWEST 0.1
#define FEWEST_CHARACTERS 3

struct box {
	u32 node, depth;
	double left, width;
};

typedef VEC(struct box) box_vec;

/* Of text that is safe for a terminal, at most @limit characters. */
static void write_xml_text(struct out *out, const char *text, size_t limit)
{
	const char *end = text + strlen(text);

	for (size_t len; text < end; text += len, limit--) {
		u32 c = '?';

		len = utf8_decode(text, end - text, &c) ?: 1;
		if (limit == 1 && text + len < end) {
			out_str(out, "…");
			return;
		}
		if (c == '<' || c == '>' || c == '&')
			out_printf(out, "&#%u;", c);
		else if (c == 0xfffe || c == 0xffff) /* XML has no way to hold these */
			out_char(out, '?');
		else
			out_bytes(out, text, len);
	}
}

static void lay_out(const struct call_node *nodes, box_vec *boxes)
{
	const double scale = (WIDTH - 2 * MARGIN) / fmax((double)nodes->total, 1);

	vec_push(boxes, { CALL_TREE_ROOT, 0, MARGIN, WIDTH - 2 * MARGIN });
	for (size_t i = 0; i < boxes->nr; i++) {
		struct box box = { nodes[boxes->v[i].node].first_child, boxes->v[i].depth + 1,
				   boxes->v[i].left, 0 };

		for (; box.node; box.node = nodes[box.node].next_sibling) {
			box.width = scale * (double)nodes[box.node].total;
			if (box.width < NARROWEST)
				break;
			vec_push(boxes, box);
			box.left += box.width;
		}
	}
}

static void write_fill(enum flame_kind kind, const char *name, struct out *out)
{
	static const struct {
		int hue, saturation, lightness;
	} colours[] = { [FLAME_COMMAND] = { 220, 10, 84 },
			[FLAME_FUNCTION] = { 22, 88, 66 },
			[FLAME_INLINED] = { 34, 88, 80 },
			[FLAME_KERNEL] = { 195, 60, 68 } };
	unsigned int tint = 0;

	for (; *name; name++)
		tint = (tint * 31 + (u8)*name) % 23;
	out_printf(out, " fill=\"hsl(%u,%d%%,%d%%)\"", colours[kind].hue + tint,
		   colours[kind].saturation, colours[kind].lightness);
}

static void write_weight(const struct flame *flame, u64 weight, struct out *out)
{
	if (!strcmp(flame->stacks->unit, UNIT_NANOSECONDS)) {
		out_printf(out, "%.3f ms", (double)weight / 1e6);
		return;
	}
	out_printf(out, "%" PRIu64 " ", weight);
	out_text(out, flame->stacks->unit);
}

static void write_box(const struct flame *flame, const struct box *box, u32 top, struct out *out)
{
	const struct call_node *node = &flame->tree.nodes.v[box->node];
	size_t room = (size_t)(fmax(box->width - 4, 0) / CHARACTER_WIDTH);
	enum flame_kind kind = FLAME_COMMAND;
	struct out text = { 0 };
	size_t name_length;

	if (box->node == CALL_TREE_ROOT) {
		out_str(&text, "all");
	} else {
		flame_print_name(flame, node->key.function, &text);
		kind = flame_kind(flame, node->key.function);
	}
	name_length = text.len;
	out_str(&text, kind == FLAME_INLINED ? " (inlined, " : " (");
	write_weight(flame, node->total, &text);
	out_printf(&text, ", %.2f%%)",
		   percent_of((double)node->total, (double)flame->tree.nodes.v->total));
	out_str(out, "<g><title>");
	write_xml_text(out, out_string(&text), SIZE_MAX);
	text.len = name_length;
	out_printf(out, "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\"",
		   box->left, top, box->width, FRAME_HEIGHT - 1);
	write_fill(kind, out_string(&text), out);
	out_str(out, "/>");
	if (room >= FEWEST_CHARACTERS) {
		out_printf(out, "<text x=\"%.2f\" y=\"%u\">", box->left + 3,
			   top + FRAME_HEIGHT - 5);
		write_xml_text(out, out_string(&text), room);
		out_str(out, "</text>");
	}
	out_str(out, "</g>\n");
	out_free(&text);
}

void flame_write_svg(const struct flame *flame, struct out *out)
{
	struct out heading = { 0 };
	box_vec boxes = { 0 };
	u32 depth, height;

	lay_out(flame->tree.nodes.v, &boxes);
	depth = vec_last(&boxes)->depth;
	height = HEADING_HEIGHT + (depth + 1) * FRAME_HEIGHT + MARGIN;
	write_weight(flame, flame->tree.nodes.v->total, &heading);
	out_str(&heading, ": ");
	out_text(&heading, flame->stacks->origin);
	out_printf(out,
		   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		   "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %u\""
		   " font-family=\"monospace\" font-size=\"11\">\n"
		   "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
		   "<text x=\"%d\" y=\"22\" font-size=\"14\">",
		   WIDTH, height, MARGIN);
	write_xml_text(out, out_string(&heading), SIZE_MAX);
	out_str(out, "</text>\n");
	vec_for_each(box, &boxes)
		write_box(flame, box, HEADING_HEIGHT + (depth - box->depth) * FRAME_HEIGHT, out);
	out_str(out, "</svg>\n");
	out_free(&heading);
	vec_free(&boxes);
}
