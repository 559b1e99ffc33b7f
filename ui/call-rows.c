// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/call-rows.h"

#include "ui/format.h"
#include "util/base/text.h"

#define NO_CODE UINT32_MAX

void call_rows_print_key(const struct call_rows *rows, const struct sort_key *key,
			 const struct stack_tally *tally, u32 index, struct out *out)
{
	const struct stack_functions *functions = &rows->paths->functions;
	const struct stack_step *step = &functions->steps.v[index];
	const struct stack_function_key *function = &functions->all.v[step->function].key;
	const struct stack_frame_key *frame = &frame_of_step(rows->paths, index)->key;
	struct tally_key shown = { .to = frame->place, .cpumode = frame->cpumode };

	if (tally) {
		shown.comm = tally->key.comm;
		shown.thread = tally->key.thread;
		shown.cpu = tally->key.cpu;
	}
	if (!function->symbol)
		shown.to.address = function->address;
	if (key->subject == KEY_SYMBOL && function->inlined) {
		sort_key_print_level(shown.to, shown.cpumode, out);
		format_name(out, function->inlined, rows->verbose);
		out_str(out, " (inlined)");
	} else if (key->subject == KEY_LINE && step->source.line) {
		out_text(out, path_basename(step->source.file));
		out_printf(out, ":%u", step->source.line);
	} else {
		sort_key_print(key, &shown, function->symbol, rows->verbose, out);
	}
}

struct code_identity {
	struct {
		const char *text;
		u64 function;
	} key;
};

/* Binaries and lines that read the same are the same, as in perf. */
static void number_codes(struct call_rows *rows)
{
	const struct stack_functions *functions = &rows->paths->functions;
	HASH(struct code_identity) codes = { 0 };
	struct strings texts = { 0 };
	struct out text = { 0 };

	vec_push(&rows->codes, NO_CODE);
	for (u32 step = 1; step < functions->steps.nr; step++) {
		struct code_identity code = { 0 }, *known;

		text.len = 0;
		for (size_t i = 0; i < rows->order->nr; i++) {
			const struct sort_key *key = rows->order->keys[i];

			if (key->subject == KEY_SYMBOL)
				code.key.function = functions->steps.v[step].function;
			else if (key->subject == KEY_BINARY || key->subject == KEY_LINE)
				call_rows_print_key(rows, key, NULL, step, &text);
		}
		code.key.text = strings_intern(&texts, out_string(&text));
		known = hash_get(&codes, code.key);
		vec_push(&rows->codes, frame_of_step(rows->paths, step)->filtered_out ?
					       NO_CODE :
					       known - codes.v);
	}
	hash_free(&codes);
	strings_free(&texts);
	out_free(&text);
}

struct owner_identity {
	struct {
		const char *comm;
		u32 tid, cpu;
	} key;
};

/* The profile may tell more apart than the keys do. */
static void number_owners(struct call_rows *rows)
{
	unsigned int fields = rows->order->tally_fields;
	HASH(struct owner_identity) owners = { 0 };

	vec_for_each(path, &rows->paths->list) {
		const struct stack_tally_key *tally = &path->tally->key;
		const struct owner_identity *known =
			hash_get(&owners, { fields & TALLY_COMM ? tally->comm : NULL,
					    fields & TALLY_THREAD ? tally->thread->tid : 0,
					    fields & TALLY_CPU ? tally->cpu : 0 });

		vec_push(&rows->owners, known - owners.v);
	}
	hash_free(&owners);
}

/* The function that holds the sample, around what is inlined there. */
static s32 own_step(const struct call_paths *paths, const struct call_path *path)
{
	return (s32)paths->functions.by_frame.v[paths->functions.steps.v[path->steps[0]].frame].nr -
	       1;
}

/* NULL if the step has no row, or if the path has counted for that already. */
static struct call_row *enter_row(struct call_rows *rows, u32 index, s32 at)
{
	const struct call_path *path = &rows->paths->list.v[index];
	u32 code = rows->codes.v[path->steps[at]];
	struct call_row *row;

	if (code == NO_CODE)
		return NULL;
	row = hash_get(&rows->list, { rows->owners.v[index], code });
	if (row->last_path == index + 1)
		return NULL;
	row->last_path = index + 1;
	if (!row->tally) {
		row->tally = path->tally;
		row->step = path->steps[at];
	}
	return row;
}

typedef void row_visitor(struct call_rows *rows, struct call_row *row, struct path_cursor cursor,
			 bool is_own, void *context);

static ALWAYS_INLINE void visit_rows(struct call_rows *rows, row_visitor *visit, void *context)
{
	vec_for_each(row, &rows->list)
		row->last_path = 0;
	for (u32 i = 0; i < rows->paths->list.nr; i++) {
		const struct call_path *path = &rows->paths->list.v[i];
		s32 at = own_step(rows->paths, path);
		struct call_row *row = enter_row(rows, i, at);

		if (row)
			visit(rows, row, (struct path_cursor){ i, at }, true, context);
		for (at = rows->direction == TO_CALLERS ? 0 : (s32)path->nr - 1;
		     rows->children && (u32)at < path->nr; at += rows->direction) {
			if ((row = enter_row(rows, i, at)))
				visit(rows, row, (struct path_cursor){ i, at }, false, context);
		}
	}
}

static void count_row(struct call_rows *rows, struct call_row *row, struct path_cursor cursor,
		      bool is_own, void *context)
{
	const struct call_path *path = &rows->paths->list.v[cursor.path];

	row->children += path->tally->period;
	row->depth += (double)path->tally->period * (path->nr - cursor.at);
	if (!is_own)
		return;
	if (!row->self_samples)
		row->step = path->steps[cursor.at];
	row->self += path->tally->period;
	row->self_samples += path->tally->samples;
}

void call_rows_count(struct call_rows *rows)
{
	number_codes(rows);
	number_owners(rows);
	visit_rows(rows, count_row, NULL);
}

struct gathering {
	u64 least;
	bool without_own_frame;
};

/* As in perf, a row's own samples bring their whole path, and the others what lies beyond it. */
static void gather_row(struct call_rows *rows, struct call_row *row, struct path_cursor cursor,
		       bool is_own, void *context)
{
	const struct gathering *gathering = context;

	if (row->children < gathering->least)
		return;
	if (!is_own)
		cursor.at -= rows->direction;
	else if (rows->direction == TO_CALLEES)
		cursor.at = (s32)rows->paths->list.v[cursor.path].nr;
	else if (!gathering->without_own_frame)
		cursor.at = -1;
	call_bundle_add(&row->graph, rows->paths, cursor);
}

void call_rows_gather(struct call_rows *rows, u64 least, bool without_own_frame)
{
	visit_rows(rows, gather_row, &(struct gathering){ least, without_own_frame });
}

void call_rows_free(struct call_rows *rows)
{
	vec_for_each(row, &rows->list)
		vec_free(&row->graph.cursors);
	hash_free(&rows->list);
	vec_free(&rows->owners);
	vec_free(&rows->codes);
}
