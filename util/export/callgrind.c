// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/callgrind.h"

#include <math.h>
#include <stddef.h>

#include "util/base/intern.h"
#include "util/base/text.h"
#include "util/export/call-graph.h"
#include "util/export/weighed-stacks.h"

#define UNKNOWN_FILE "???"

static const struct metric {
	const char *name, *meaning;
	size_t offset; /* in struct cost */
} metrics[] = {
	{ "Time", "Nanoseconds", offsetof(struct cost, ns) },
	{ "Cycles", "Cycles", offsetof(struct cost, cycles) },
	{ "Ir", "Instructions executed", offsetof(struct cost, instructions) },
	{ "Bm", "Mispredicted branches", offsetof(struct cost, misses) },
};

#define NR_METRICS ARRAY_SIZE(metrics)

/* The format names a file, function or object once, and from then on by its number. */
struct numbered {
	const char *key;
};

typedef HASH(struct numbered) numbering;

struct callgrind {
	struct out *out;
	struct cost total, so_far;
	numbering objects, files, functions;
	struct strings names;
	struct place function;
	const char *file; /* NULL before the first function */
};

static double amount(const struct cost *cost, size_t metric)
{
	return *(const double *)((const char *)cost + metrics[metric].offset);
}

static void write_name(struct callgrind *writer, const char *field, numbering *known,
		       const char *name)
{
	size_t nr_before = known->nr;
	const struct numbered *entry = hash_get(known, strings_intern(&writer->names, name));

	out_printf(writer->out, "%s=(%td)", field, entry - known->v + 1);
	if (known->nr > nr_before) {
		out_char(writer->out, ' ');
		out_text(writer->out, name);
	}
	out_char(writer->out, '\n');
}

/* Inlined code counts for the line that calls it, as in report. */
static struct source_line line_of(struct place place)
{
	struct source_line line;

	return place_own_line(place, &line) ? line : (struct source_line){ .file = UNKNOWN_FILE };
}

static void write_function(struct callgrind *writer, struct place start, bool called)
{
	const struct symbol *symbol = place_symbol(start);

	write_name(writer, called ? "cob" : "ob", &writer->objects,
		   start.binary ? binary_path(start.binary) : UNKNOWN_FILE);
	write_name(writer, called ? "cfi" : "fl", &writer->files, line_of(start).file);
	write_name(writer, called ? "cfn" : "fn", &writer->functions,
		   symbol ? symbol_signature(start.binary, symbol) : binary_label(start.binary));
}

static void write_position(struct callgrind *writer, struct place place)
{
	out_str(writer->out, "0x");
	out_hex(writer->out, place.address, 0, ' ');
	out_char(writer->out, ' ');
	out_dec(writer->out, line_of(place).line, 0, ' ');
}

/* As the difference of two rounded sums, so that fractions are not lost. */
static void write_costs(struct callgrind *writer, const struct cost *before,
			const struct cost *cost)
{
	for (size_t i = 0; i < NR_METRICS; i++) {
		double base = before ? amount(before, i) : 0;

		if (amount(&writer->total, i) <= 0)
			continue;
		out_char(writer->out, ' ');
		out_dec(writer->out, (u64)(round(base + amount(cost, i)) - round(base)), 0, ' ');
	}
	out_char(writer->out, '\n');
}

static void write_arc(struct callgrind *writer, const struct graph_arc *arc,
		      const struct graph_instruction *from)
{
	/* Readers would take the cost of no call for the caller's own. */
	double count = fmax(arc->count, 1);

	if (arc->kind == GRAPH_CALL) {
		write_function(writer, arc->key.to, true);
		out_printf(writer->out, "calls=%.0f ", count);
	} else if (arc->kind == GRAPH_CONDITIONAL) {
		out_printf(writer->out, "jcnd=%.0f/%.0f ", count, fmax(from->cost.passes, count));
	} else {
		out_printf(writer->out, "jump=%.0f ", count);
	}
	write_position(writer, arc->key.to);
	out_char(writer->out, '\n');
	write_position(writer, from->key);
	if (arc->kind == GRAPH_CALL)
		write_costs(writer, NULL, &arc->inclusive);
	else
		out_char(writer->out, '\n');
}

static void write_instruction(struct callgrind *writer, const struct graph_instruction *instruction)
{
	struct place function = function_start(instruction->key);
	const char *file = line_of(instruction->key).file;

	if (!writer->file || place_order(function, writer->function)) {
		out_char(writer->out, '\n');
		write_function(writer, function, false);
		writer->function = function;
		writer->file = line_of(function).file;
	}
	if (strcmp(file, writer->file) != 0 && strcmp(file, UNKNOWN_FILE) != 0) {
		write_name(writer, "fi", &writer->files, file);
		writer->file = file;
	}
	write_position(writer, instruction->key);
	write_costs(writer, &writer->so_far, &instruction->cost);
	cost_add(&writer->so_far, &instruction->cost);
}

static void write_header(struct callgrind *writer, const struct profile_event *event)
{
	struct out *out = writer->out;

	out_str(out, "# callgrind format\nversion: 1\ncreator: brperf " BRPERF_VERSION "\ncmd:");
	vec_for_each(word, &event->header->cmdline) {
		out_char(out, ' ');
		out_text(out, *word);
	}
	out_char(out, '\n');
	if (event_has_stacks(event))
		out_printf(out, "desc: Origin: cycles %s, counts %s, mispredicts %s\n",
			   cycles_source_name(event->cycles_source),
			   event->exact ? "exact" : "estimated",
			   event->modelled_mispredicts ? "modelled" : "measured");
	out_str(out, "positions: instr line\n");
	for (size_t i = 0; i < NR_METRICS; i++) {
		if (amount(&writer->total, i) > 0)
			out_printf(out, "event: %s : %s\n", metrics[i].name, metrics[i].meaning);
	}
	out_str(out, "events:");
	for (size_t i = 0; i < NR_METRICS; i++) {
		if (amount(&writer->total, i) > 0)
			out_printf(out, " %s", metrics[i].name);
	}
	out_str(out, "\nsummary:");
	write_costs(writer, NULL, &writer->total);
}

static void write_graph(struct callgrind *writer, const struct call_graph *graph)
{
	size_t next = 0;

	vec_for_each(instruction, &graph->instructions) {
		write_instruction(writer, instruction);
		while (next < graph->arcs.nr &&
		       !place_order(graph->arcs.v[next].key.from, instruction->key))
			write_arc(writer, &graph->arcs.v[next++], instruction);
	}
}

int callgrind_write(struct profile *profile, struct out *out, struct error *err)
{
	struct callgrind writer = { .out = out };
	struct call_graph graph;
	int ret = 0;

	call_graph_build(&graph, profile);
	vec_for_each(instruction, &graph.instructions)
		cost_add(&writer.total, &instruction->cost);
	if (writer.total.ns > 0 || writer.total.cycles > 0 || writer.total.instructions > 0) {
		write_header(&writer, main_event(profile));
		write_graph(&writer, &graph);
	} else {
		ret = error_set(
			err,
			"the chosen code has neither time nor instructions; 'brperf report' shows what was recorded");
	}
	call_graph_free(&graph);
	hash_free(&writer.objects);
	hash_free(&writer.files);
	hash_free(&writer.functions);
	strings_free(&writer.names);
	return ret;
}
