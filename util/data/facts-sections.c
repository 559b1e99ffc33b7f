// SPDX-License-Identifier: GPL-2.0-or-later
/* The sections that version 1 had too, in the same layout. */
#include "util/data/facts-codec.h"

#define MISMATCH_SHIFT 8

static void code_run(struct facts_codec *codec, struct facts *facts)
{
	u32 flags = facts->mismatch ? facts->mismatch << MISMATCH_SHIFT : facts->exact;

	code_u32(codec, &flags);
	facts->mismatch = MIN((int)(flags >> MISMATCH_SHIFT & 0xff), MISMATCH_OTHER);
	facts->exact = (flags & 1) || facts->mismatch;
	code_double(codec, &facts->cycles_per_ns);
	code_double(codec, &(double){ 0 });
	code_u64(codec, &facts->timer_period_ns);
	code_u64(codec, &facts->timer_samples);
	code_u64(codec, &facts->bursts);
}

const struct facts_section facts_run_section = { .tag = "RUN ", .code = code_run };

static void code_object(struct facts_codec *codec, struct fact_object *object)
{
	code_u32(codec, &object->pid);
	code_string(codec, &object->path);
}

static void code_objects(struct facts_codec *codec, struct facts *facts)
{
	code_table(codec, &facts->objects, code_object);
}

static void free_objects(struct facts *facts)
{
	vec_free(&facts->objects);
}

const struct facts_section facts_objects_section = {
	.tag = "OBJS",
	.code = code_objects,
	.free = free_objects,
};

static void code_block(struct facts_codec *codec, struct fact_block *block)
{
	code_u32(codec, &block->object);
	code_u32(codec, &block->instructions);
	code_u64(codec, &block->start);
	code_u64(codec, &block->end);
	code_u32(codec, &block->timer_samples);
	code_u32(codec, &block->bursts);
	code_double(codec, &block->executions);
	code_double(codec, &block->cycles);
}

static void code_blocks(struct facts_codec *codec, struct facts *facts)
{
	code_table(codec, &facts->blocks, code_block);
}

static bool blocks_consistent(const struct facts *facts)
{
	vec_for_each(block, &facts->blocks) {
		if (block->object >= facts->objects.nr || block->start > block->end)
			return false;
	}
	return true;
}

static void free_blocks(struct facts *facts)
{
	vec_free(&facts->blocks);
}

const struct facts_section facts_blocks_section = {
	.tag = "BLKS",
	.code = code_blocks,
	.is_consistent = blocks_consistent,
	.free = free_blocks,
};

static void code_edge(struct facts_codec *codec, struct fact_edge *edge)
{
	u32 type = edge->type;

	code_u32(codec, &edge->object);
	code_u32(codec, &edge->target_object);
	code_u64(codec, &edge->start);
	code_u64(codec, &edge->end);
	code_u64(codec, &edge->target);
	code_u64(codec, &edge->count);
	code_double(codec, &edge->mispredicts);
	code_double(codec, &edge->misses);
	code_u32(codec, &edge->instructions);
	code_u32(codec, &edge->branches);
	code_u32(codec, &edge->loads);
	code_u32(codec, &edge->stores);
	code_u32(codec, &type);
	edge->type = type;
}

static void code_edges(struct facts_codec *codec, struct facts *facts)
{
	code_table(codec, &facts->edges, code_edge);
}

static bool edges_consistent(const struct facts *facts)
{
	vec_for_each(edge, &facts->edges) {
		if (MAX(edge->object, edge->target_object) >= facts->objects.nr ||
		    edge->start > edge->end)
			return false;
	}
	return true;
}

static void free_edges(struct facts *facts)
{
	vec_free(&facts->edges);
}

const struct facts_section facts_edges_section = {
	.tag = "EDGS",
	.code = code_edges,
	.is_consistent = edges_consistent,
	.free = free_edges,
};

static void code_piece(struct facts_codec *codec, struct fact_code *code)
{
	code_u32(codec, &code->pid);
	code_u64(codec, &code->address);
	code_u64(codec, &code->time);
	code_blob(codec, &code->bytes, &code->size);
}

static void code_pieces(struct facts_codec *codec, struct facts *facts)
{
	code_table(codec, &facts->code, code_piece);
}

static bool code_consistent(const struct facts *facts)
{
	vec_for_each(code, &facts->code) {
		if (code->size > LONGEST_CODE_PIECE)
			return false;
	}
	return true;
}

static void free_code(struct facts *facts)
{
	vec_free(&facts->code);
}

const struct facts_section facts_code_section = {
	.tag = "CODE",
	.code = code_pieces,
	.is_consistent = code_consistent,
	.free = free_code,
};
