// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/call-options.h"

#include "util/base/text.h"

#define DEFAULT_THRESHOLD 0.5

enum word_kind { WORD_STYLE, WORD_ORDER, WORD_KEY, WORD_VALUE, WORD_BRANCH };

/* As in perf, a word may be cut short, and then means the first that it begins. */
static const struct graph_word {
	const char *name;
	enum word_kind kind;
	int value;
} words[] = {
	{ "graph", WORD_STYLE, GRAPH_TREE },	   { "flat", WORD_STYLE, GRAPH_FLAT },
	{ "fractal", WORD_STYLE, GRAPH_FRACTAL },  { "folded", WORD_STYLE, GRAPH_FOLDED },
	{ "none", WORD_STYLE, GRAPH_NONE },	   { "caller", WORD_ORDER, ORDER_CALLER },
	{ "callee", WORD_ORDER, ORDER_CALLEE },	   { "function", WORD_KEY, CALLS_BY_FUNCTION },
	{ "address", WORD_KEY, CALLS_BY_ADDRESS }, { "srcline", WORD_KEY, CALLS_BY_LINE },
	{ "branch", WORD_BRANCH, true },	   { "percent", WORD_VALUE, VALUE_PERCENT },
	{ "period", WORD_VALUE, VALUE_PERIOD },	   { "count", WORD_VALUE, VALUE_COUNT },
};

static void take_word(struct call_options *options, const struct graph_word *word)
{
	switch (word->kind) {
	case WORD_STYLE:
		options->style = word->value;
		break;
	case WORD_ORDER:
		options->order = word->value;
		break;
	case WORD_KEY:
		options->key = word->value;
		options->key_given = true;
		break;
	case WORD_VALUE:
		options->value = word->value;
		break;
	case WORD_BRANCH:
		options->branch_history = true;
		break;
	}
}

static int parse_word(struct call_options *options, const char *text, struct error *err)
{
	const char *names[ARRAY_SIZE(words)];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (starts_with(words[i].name, text)) {
			take_word(options, &words[i]);
			return 0;
		}
		names[i] = words[i].name;
	}
	if (!strcmp(text, "fp") || !strcmp(text, "dwarf") || !strcmp(text, "lbr"))
		return error_set(
			err, "'%s' is for record; report reads whichever kind was recorded", text);
	return error_unknown_name(err, "word", text, names, ARRAY_SIZE(words));
}

/* The first number is the threshold, and the second limits the branches of a node. */
static int parse_number(struct call_options *options, const char *text, int nr_before,
			struct error *err)
{
	char *end;
	u64 limit;

	if (!nr_before) {
		options->threshold = strtod(text, &end);
		options->threshold_given = true;
		if (end == text || end[*end == '%'] ||
		    !(options->threshold >= 0 && options->threshold <= 100))
			return error_set(err, "'%s' is not a threshold from 0 to 100 percent",
					 text);
		return 0;
	}
	if (nr_before > 1 || !parse_u64(text, &limit) || limit > UINT32_MAX)
		return error_set(err, "after the threshold comes one whole number, not '%s'", text);
	options->print_limit = limit;
	return 0;
}

int call_options_parse_graph(const struct option *option, const char *arg, bool negated,
			     struct error *err)
{
	struct call_options *options = option->value;
	struct arena arena = { 0 };
	string_vec items = { 0 };
	int ret = 0, nr_numbers = 0;

	if (negated || options->style == GRAPH_UNSAID || options->style == GRAPH_NONE)
		options->style = negated ? GRAPH_NONE : GRAPH_TREE;
	text_split(&arena, arg ?: "", ", ", &items);
	for (size_t i = 0; i < items.nr && !ret; i++)
		ret = strchr("0123456789.+-", *items.v[i]) ?
			      parse_number(options, items.v[i], nr_numbers++, err) :
			      parse_word(options, items.v[i], err);
	vec_free(&items);
	arena_free(&arena);
	return ret;
}

int call_options_parse_choice(const struct option *option, const char *arg, bool negated,
			      struct error *err)
{
	*(enum call_choice *)option->value = negated ? CALLS_NO : CALLS_YES;
	return 0;
}

int call_options_parse_inverted(const struct option *option, const char *arg, bool negated,
				struct error *err)
{
	((struct call_options *)option->value)->order = negated ? ORDER_UNSAID : ORDER_CALLER;
	return 0;
}

bool call_options_ask(const struct call_options *options)
{
	return options->children == CALLS_YES || options->branch_history ||
	       options->style > GRAPH_NONE || (options->order && options->style != GRAPH_NONE);
}

bool call_options_refuse(const struct call_options *options)
{
	return options->children == CALLS_NO && options->style == GRAPH_NONE &&
	       !options->branch_history;
}

struct call_options call_options_settle(const struct call_options *given)
{
	struct call_options options = *given;

	if (options.branch_history) {
		options.children = options.inlined = CALLS_NO;
		options.order = options.order ?: ORDER_CALLEE;
		options.key = options.key_given ? options.key : CALLS_BY_ADDRESS;
	}
	options.children = options.children ?: CALLS_YES;
	options.inlined = options.inlined ?: CALLS_YES;
	options.style = options.style ?: GRAPH_TREE;
	if (!options.order)
		options.order = options.children == CALLS_YES ? ORDER_CALLER : ORDER_CALLEE;
	if (!options.threshold_given)
		options.threshold = DEFAULT_THRESHOLD;
	return options;
}
