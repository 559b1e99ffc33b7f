// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/flame.h"

#include "util/base/text.h"

static u32 function_of_key(struct flame *flame, struct stack_function_key key)
{
	const struct stack_function *function = hash_get(&flame->functions.all, key);

	return function - flame->functions.all.v;
}

u32 flame_node(struct flame *flame, const char *comm, u32 stack)
{
	struct stack_functions *functions = &flame->functions;
	const struct stack_function_key command = {
		.inlined = strings_intern(&functions->names, comm ?: "[unknown]")
	};
	u32 node = call_tree_child(&flame->tree, CALL_TREE_ROOT, function_of_key(flame, command));

	if (stack_functions_of_stack(functions, stack, &flame->path) == STACK_CUT_ROOT)
		node = call_tree_child(&flame->tree, node, FUNCTION_CUT);
	for (size_t i = flame->path.nr; i--;) {
		u32 function = flame->path.v[i];
		const struct stack_function_key key = functions->all.v[function].key;

		if (!key.symbol)
			function = function_of_key(
				flame, (struct stack_function_key){ .binary = key.binary });
		node = call_tree_child(&flame->tree, node, function);
	}
	return node;
}

void flame_build(struct flame *flame, const struct weighed_stacks *stacks, bool inlined)
{
	*flame = (struct flame){ .stacks = stacks };
	stack_functions_init(&flame->functions, &stacks->profile->call_stacks,
			     &(struct functions_config){ .inlined = inlined });
	vec_for_each(tally, &stacks->list)
		call_tree_count(&flame->tree, flame_node(flame, tally->key.comm, tally->key.stack),
				tally->samples, tally->period);
	call_tree_finish(&flame->tree);
}

void flame_free(struct flame *flame)
{
	vec_free(&flame->path);
	call_tree_free(&flame->tree);
	stack_functions_free(&flame->functions);
}

enum flame_kind flame_kind(const struct flame *flame, u32 function)
{
	const struct stack_function_key *key = &flame->functions.all.v[function].key;

	if (key->inlined)
		return key->symbol ? FLAME_INLINED : FLAME_COMMAND;
	if (key->binary && (binary_kind(key->binary) == BINARY_KERNEL ||
			    binary_kind(key->binary) == BINARY_MODULE))
		return FLAME_KERNEL;
	return FLAME_FUNCTION;
}

void flame_print_name(const struct flame *flame, u32 function, struct out *out)
{
	const char *name = stack_function_name(&flame->functions, function);
	const char *label = binary_label(flame->functions.all.v[function].key.binary);
	bool bracketed = !name && *label != '[';

	out_str(out, bracketed ? "[" : "");
	out_text(out, name ?: label);
	out_str(out, bracketed ? "]" : "");
}

/* The format cannot quote its separator. flamegraph.pl colours by the endings, and drops them. */
static void write_folded_frame(const struct flame *flame, u32 function, struct out *out)
{
	static const char *const endings[] = {
		"", "", [FLAME_INLINED] = "_[i]", [FLAME_KERNEL] = "_[k]"
	};
	size_t start = out->len;

	flame_print_name(flame, function, out);
	for (size_t i = start; i < out->len; i++) {
		if (out->buf[i] == ';')
			out->buf[i] = ':';
	}
	out_str(out, endings[flame_kind(flame, function)]);
}

void flame_write_folded(const struct flame *flame, struct out *out)
{
	const struct call_node *nodes = flame->tree.nodes.v;
	u32_vec path = { 0 };

	vec_for_each(end, &flame->tree.nodes) {
		if (!end->self)
			continue;
		for (u32 node = end - nodes; node != CALL_TREE_ROOT; node = nodes[node].key.parent)
			vec_push(&path, nodes[node].key.function);
		while (path.nr) {
			write_folded_frame(flame, path.v[--path.nr], out);
			out_char(out, path.nr ? ';' : ' ');
		}
		out_dec(out, end->self, 0, ' ');
		out_char(out, '\n');
	}
	vec_free(&path);
}
