// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/html/flame.h"

#include <math.h>

#include "ui/format.h"
#include "ui/html/json.h"
#include "ui/html/timeline.h"

struct page_frame {
	struct page_frame_key {
		const char *name;
		const struct stack_function *function; /* NULL in a comparison */
	} key;
	const char *binary;
	enum flame_kind kind;
	int listing;
};

/* A tree whose nodes' functions are indexes into @frames. */
struct page_tree {
	struct call_tree tree;
	HASH(struct page_frame) frames;
	struct strings names;
	bool by_name;
};

static u32 frame_of(struct page_tree *shown, const struct flame *flame, u32 index,
		    const struct listing_links *links)
{
	const struct stack_function *function = &flame->functions.all.v[index];
	struct page_frame_key key = { .function = shown->by_name ? NULL : function };
	struct out whole = { 0 }, name = { 0 };
	size_t nr_before = shown->frames.nr;
	struct page_frame *frame;

	flame_print_name(flame, index, &whole);
	format_name(&name, out_string(&whole), !function->key.symbol);
	key.name = strings_intern(&shown->names, out_string(&name));
	frame = hash_get(&shown->frames, key);
	if (shown->frames.nr > nr_before)
		*frame = (struct page_frame){
			key, function->key.binary ? binary_label(function->key.binary) : "",
			flame_kind(flame, index), links_find(links, function->frame.place)
		};
	out_free(&whole);
	out_free(&name);
	return frame - shown->frames.v;
}

/* Gives the node of @shown for each of @flame's. Free it. */
static u32 *merge_flame(struct page_tree *shown, const struct flame *flame,
			const struct listing_links *links)
{
	u32 *nodes = xcalloc(flame->tree.nodes.nr, sizeof(*nodes));
	u32 *frames = xcalloc(flame->functions.all.nr, sizeof(*frames));

	*hash_get(&shown->frames, { "all", NULL }) =
		(struct page_frame){ { "all", NULL }, "", FLAME_COMMAND, NO_LISTING };
	call_tree_count(&shown->tree, CALL_TREE_ROOT, 0, 0);
	for (size_t i = 1; i < flame->tree.nodes.nr; i++) {
		const struct call_node_key *key = &flame->tree.nodes.v[i].key;

		/* Two builds often have two names. */
		if (shown->by_name && key->parent == CALL_TREE_ROOT)
			continue;
		if (!frames[key->function])
			frames[key->function] = frame_of(shown, flame, key->function, links);
		nodes[i] = call_tree_child(&shown->tree, nodes[key->parent], frames[key->function]);
	}
	free(frames);
	return nodes;
}

static void write_shape(struct out *out, const struct page_tree *shown)
{
	static const char *const kinds[] = { "command", "function", "inlined", "kernel" };

	json_open(out, "names", '[');
	vec_for_each(frame, &shown->frames)
		json_text(out, NULL, frame->key.name);
	out_char(out, ']');
	json_open(out, "binaries", '[');
	vec_for_each(frame, &shown->frames)
		json_text(out, NULL, frame->binary);
	out_char(out, ']');
	json_open(out, "kinds", '[');
	vec_for_each(frame, &shown->frames)
		json_text(out, NULL, kinds[frame->kind]);
	out_char(out, ']');
	json_open(out, "listings", '[');
	vec_for_each(frame, &shown->frames)
		json_number(out, NULL, frame->listing);
	out_char(out, ']');
	json_open(out, "parents", '[');
	vec_for_each(node, &shown->tree.nodes)
		json_number(out, NULL, node->key.parent);
	out_char(out, ']');
	json_open(out, "frames", '[');
	vec_for_each(node, &shown->tree.nodes)
		json_number(out, NULL, node == shown->tree.nodes.v ? 0 : node->key.function);
	out_char(out, ']');
}

static void write_selves(struct out *out, const char *key, const struct page_tree *shown,
			 const struct flame *flame, const u32 *nodes, double scale)
{
	u64 *selves = xcalloc(shown->tree.nodes.nr, sizeof(*selves));

	for (size_t i = 0; i < flame->tree.nodes.nr; i++)
		selves[nodes[i]] += flame->tree.nodes.v[i].self;
	json_open(out, key, '[');
	for (size_t i = 0; i < shown->tree.nodes.nr; i++)
		json_number(out, NULL, round(scale * (double)selves[i]));
	out_char(out, ']');
	free(selves);
}

/* Leaves the part open, for the weights. */
static struct out *add_tree(struct html_page *page, const struct page_tree *shown, const char *unit,
			    const char *origin)
{
	struct out *out = html_page_add_part(page, "tree");

	json_open(out, NULL, '{');
	json_text(out, "unit", unit);
	json_text(out, "origin", origin);
	write_shape(out, shown);
	return out;
}

static void page_tree_free(struct page_tree *shown)
{
	call_tree_free(&shown->tree);
	hash_free(&shown->frames);
	strings_free(&shown->names);
}

void html_add_flame(struct html_page *page, struct flame *flame, const struct listing_links *links)
{
	struct page_tree shown = { 0 };
	u32 *nodes = merge_flame(&shown, flame, links);
	struct out *out = add_tree(page, &shown, flame->stacks->unit, flame->stacks->origin);

	write_selves(out, "selves", &shown, flame, nodes, 1);
	out_char(out, '}');
	html_add_timeline(page, flame, nodes);
	free(nodes);
	page_tree_free(&shown);
}

void html_add_flame_diff(struct html_page *page, const struct flame flames[2],
			 const double scales[2], const char *legend,
			 const struct listing_links *links)
{
	struct page_tree shown = { .by_name = true };
	u32 *new_nodes = merge_flame(&shown, &flames[1], links);
	u32 *old_nodes = merge_flame(&shown, &flames[0], links);
	struct out *out = add_tree(page, &shown, flames[1].stacks->unit, legend);

	write_selves(out, "baseline", &shown, &flames[0], old_nodes, scales[0]);
	write_selves(out, "selves", &shown, &flames[1], new_nodes, scales[1]);
	out_char(out, '}');
	free(old_nodes);
	free(new_nodes);
	page_tree_free(&shown);
}
