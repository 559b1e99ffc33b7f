// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/pgo-contexts.h"

#include "util/base/text.h"
#include "util/export/pgo.h"

#define FRAME_WIDTH 16

static void log_place(struct context_log *log, struct place place)
{
	const struct logged_place *known = hash_get(&log->places, place);

	vec_push(&log->words, known - log->places.v);
}

void context_log_add(void *context, const struct resolved_stack *stack)
{
	struct context_log *log = context;

	if (!stack->chain_length || !stack->nr_steps)
		return;
	vec_push(&log->samples, { log->words.nr, stack->chain_length, stack->nr_steps });
	for (size_t i = 0; i < stack->chain_length; i++)
		log_place(log, stack->chain[i]);
	for (size_t i = stack->nr_steps; i--;) {
		log_place(log, range_end(&stack->steps[i].range));
		log_place(log, stack->steps[i].target);
	}
}

void context_log_free(struct context_log *log)
{
	hash_free(&log->places);
	vec_free(&log->words);
	vec_free(&log->samples);
}

static u64 address_of(const struct context_log *log, const struct binary *binary, size_t word)
{
	struct place place = log->places.v[log->words.v[word]].key;

	return place.binary == binary ? place.address : LLVM_OUTSIDE;
}

static void write_sample(const struct context_log *log, const struct logged_context *sample,
			 const struct binary *binary, struct out *out)
{
	size_t word = sample->first, start = out->len;
	bool touches = false;

	for (u32 i = 0; i < sample->nr_frames; i++) {
		out_char(out, '\t');
		out_hex(out, address_of(log, binary, word++), FRAME_WIDTH, ' ');
		out_char(out, '\n');
	}
	for (u32 i = 0; i < sample->nr_branches; i++) {
		u64 from = address_of(log, binary, word++), to = address_of(log, binary, word++);

		touches |= to != LLVM_OUTSIDE;
		out_str(out, " 0x");
		out_hex(out, from, 0, ' ');
		out_str(out, "/0x");
		out_hex(out, to, 0, ' ');
		out_str(out, "/-/-/-/0");
	}
	out_char(out, '\n');
	if (!touches)
		out->len = start;
}

int pgo_write_contexts(const struct context_log *log, struct binary *binary, struct out *out,
		       struct error *err)
{
	if (!log->samples.nr)
		return error_set(
			err,
			"the branch stacks have no call stacks; record with 'brperf record -g -- COMMAND'");
	vec_for_each(sample, &log->samples)
		write_sample(log, sample, binary, out);
	return 0;
}
