// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/annotator.h"

#include "util/base/text.h"
#include "util/sym/source.h"

static int by_place(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return binary_order(a->binary, b->binary) ?: COMPARE(a->start, b->start);
}

static int by_heat(const void *left, const void *right)
{
	const struct function *a = left, *b = right;
	int order = COMPARE(b->percent, a->percent) ?: COMPARE(b->passes, a->passes);

	return order ?: by_place(a, b);
}

/* Adds the instructions from @start to @last as a function, to be merged with its neighbours. */
static struct function *add_piece(function_vec *pieces, struct binary *binary, u64 start, u64 last)
{
	const struct symbol *symbol = binary_symbol_at(binary, last);
	struct function *piece;

	if (symbol && pieces->nr && vec_last(pieces)->symbol == symbol)
		return vec_last(pieces);
	piece = vec_add(pieces);
	piece->binary = binary;
	piece->symbol = symbol;
	piece->start = piece->symbol ? piece->symbol->start : MIN(start, last);
	piece->end = piece->symbol ? piece->symbol->end : last + 1;
	return piece;
}

size_t annotator_time_event(const struct annotator *annotator)
{
	if (annotator->timer)
		return annotator->events.nr;
	for (size_t i = 0; i < annotator->events.nr; i++) {
		const struct event *event = annotator->events.v[i]->event;

		if (event_is_clock(event) || event_counts_cycles(event))
			return i;
	}
	return NO_EVENT;
}

static void collect_ranges(const struct annotator *annotator, const struct range *ranges, size_t nr,
			   function_vec *pieces)
{
	const struct profile_event *stacks = annotator->stacks;

	for (const struct range *range = ranges; nr--; range++) {
		struct function *piece;

		if (!range->key.binary)
			continue;
		piece = add_piece(pieces, range->key.binary, range->key.start, range->key.end);
		if (!annotator->timer)
			piece->percent += percent_of(cycles_spent(stacks, &range->stats),
						     cycles_spent(stacks, &stacks->total));
		piece->passes += range->stats.count;
		piece->wanted |= !range->filtered_out;
	}
}

static void collect_pieces(const struct annotator *annotator, function_vec *pieces)
{
	const struct profile_event *stacks = annotator->stacks, *ranking = annotator->timer;
	size_t time = annotator_time_event(annotator);

	if (!ranking && cycles_spent(stacks, &stacks->total) <= 0)
		ranking = annotator->events.v[time == NO_EVENT ? 0 : time];
	collect_ranges(annotator, stacks->ranges.v, stacks->ranges.nr, pieces);
	collect_ranges(annotator, stacks->unsampled.v, stacks->unsampled.nr, pieces);
	for (size_t i = 0; i < annotator_nr_sampled(annotator); i++) {
		const struct profile_event *event = annotator_sampled(annotator, i);

		vec_for_each(hit, &event->hits) {
			struct function *piece;

			if (!hit->key.binary)
				continue;
			piece = add_piece(pieces, hit->key.binary, NO_START, hit->key.address);
			if (event == ranking)
				piece->percent += percent_of(hit->period, event->period);
			piece->wanted |= !hit->filtered_out;
		}
	}
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return binary_order(a->binary, b->binary) ?: COMPARE(a->address, b->address);
}

typedef VEC(struct place) call_targets;

/* Only those in code without symbols. A recording need not say which branches are calls. */
static void find_call_targets(const struct annotator *annotator, call_targets *targets)
{
	vec_for_each(edge, &annotator->stacks->edges) {
		struct code_reader code;
		enum insn_kind kind;

		if (!edge->key.to.binary || place_symbol(edge->key.to))
			continue;
		code = annotator_code(annotator, edge->key.from.binary);
		kind = code_edge_kind(&code, edge);
		if (kind == INSN_CALL || kind == INSN_INDIRECT_CALL)
			vec_push(targets, edge->key.to);
	}
	vec_sort(targets, compare_places);
}

static bool is_called_between(const call_targets *targets, struct place from, u64 to)
{
	size_t at = vec_bisect(targets, target, compare_places(target, &from) < 0);

	return at < targets->nr && targets->v[at].binary == from.binary &&
	       targets->v[at].address <= to;
}

/* Whether a return lies between the two that no jump nearby leads across. */
static bool returns_between(const struct code_reader *code, const struct function *function,
			    const struct function *piece)
{
	u64 boundary = 0, furthest_target = 0;
	struct insn insn;

	for (u64 at = function->end - function->start < STRETCH_GAP ? function->start :
								      function->end - 1;
	     at < piece->start + STRETCH_GAP && code_decode(code, at, &insn); at += insn.length) {
		if (insn_has_target(&insn) && !insn_is_call(&insn)) {
			furthest_target = MAX(furthest_target, insn.target);
			if (insn.target < boundary && insn.target >= function->start)
				boundary = 0;
		}
		if (at >= piece->start && (!boundary || !insn_falls_through(&insn)))
			break;
		if (insn.kind == INSN_RETURN && at + 1 >= function->end && furthest_target <= at)
			boundary = at + insn.length;
	}
	return boundary;
}

static bool continues(const struct annotator *annotator, const struct function *function,
		      const struct function *piece, const call_targets *targets)
{
	struct code_reader code;

	if (function->binary != piece->binary || function->symbol != piece->symbol)
		return false;
	if (piece->symbol || piece->start < function->end)
		return true;
	if (piece->start - function->end >= STRETCH_GAP)
		return false;
	if (annotator->stacks->edges.nr)
		return !is_called_between(targets, (struct place){ piece->binary, function->end },
					  piece->start);
	code = annotator_code(annotator, piece->binary);
	return !returns_between(&code, function, piece);
}

static void find_functions(struct annotator *annotator)
{
	function_vec pieces = { 0 };
	call_targets targets = { 0 };
	size_t kept = 0;

	collect_pieces(annotator, &pieces);
	vec_sort(&pieces, by_place);
	vec_for_each(piece, &pieces) {
		if (!piece->symbol) {
			find_call_targets(annotator, &targets);
			break;
		}
	}
	vec_for_each(piece, &pieces) {
		struct function *last = kept ? &pieces.v[kept - 1] : NULL;

		if (!last || !continues(annotator, last, piece, &targets)) {
			pieces.v[kept++] = *piece;
			continue;
		}
		last->end = MAX(last->end, piece->end);
		last->percent += piece->percent;
		last->passes += piece->passes;
		last->wanted |= piece->wanted;
	}
	pieces.nr = kept;
	vec_sort(&pieces, by_heat);
	annotator->functions = pieces;
	vec_free(&targets);
}

static const char *group_name(struct annotator *annotator)
{
	const struct event *first = annotator->events.v[0]->event;
	bool one_group = (*vec_last(&annotator->events))->event->leader == first->leader;
	struct out out = { 0 };
	const char *name;

	if (annotator->events.nr == 1)
		return first->name;
	out_printf(&out, "%s {", (one_group ? first->leader->group_name : NULL) ?: "anon group");
	vec_for_each(event, &annotator->events)
		out_printf(&out, "%s %s", (*event)->event == first ? "" : ",",
			   (*event)->event->name);
	out_str(&out, " }");
	name = arena_strdup(&annotator->arena, out_string(&out));
	out_free(&out);
	return name;
}

struct annotator *annotator_new(const struct profile *profile, const struct profile_event *event,
				const struct annotator_config *config)
{
	struct annotator *annotator = xcalloc(1, sizeof(*annotator));

	annotator->profile = profile;
	annotator->stacks = event;
	vec_for_each(other, &profile->events) {
		if (!config->all_events && (*other)->event->leader != event->event->leader)
			continue;
		vec_push(&annotator->events, *other);
		if (!annotator->stacks->ranges.nr && (*other)->ranges.nr)
			annotator->stacks = *other;
	}
	if (profile->timer && profile->timer->samples)
		annotator->timer = profile->timer;
	annotator->name = group_name(annotator);
	annotator->printer = insn_printer_new(config->syntax);
	annotator->sources = sources_new(config->prefix, config->symfs);
	find_functions(annotator);
	return annotator;
}

void annotator_free(struct annotator *annotator)
{
	if (!annotator)
		return;
	insn_printer_free(annotator->printer);
	sources_free(annotator->sources);
	vec_free(&annotator->events);
	vec_free(&annotator->functions);
	arena_free(&annotator->arena);
	free(annotator);
}

bool annotator_find(const struct annotator *annotator, struct place place,
		    struct function *function)
{
	const struct symbol *symbol = place_symbol(place);

	vec_for_each(known, &annotator->functions) {
		if (known->binary == place.binary && known->symbol == symbol &&
		    known->start <= place.address && place.address < known->end) {
			*function = *known;
			return true;
		}
	}
	if (symbol)
		*function = (struct function){
			.binary = place.binary,
			.symbol = symbol,
			.start = symbol->start,
			.end = symbol->end,
		};
	return symbol;
}

bool function_is_named(const struct function *function, const char *name)
{
	u64 address;

	if (starts_with(name, "0x") && parse_u64(name, &address))
		return function->start <= address && address < function->end;
	return function->symbol && symbol_has_name(function->binary, function->symbol, name);
}

void function_print_name(const struct function *function, struct out *out)
{
	if (function->symbol)
		out_text(out, symbol_name(function->binary, function->symbol));
	else
		out_printf(out, "0x%" PRIx64, function->start);
}
