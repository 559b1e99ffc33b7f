// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/facts.h"

#include <endian.h>
#include <math.h>

#include "util/base/cursor.h"

/* Below these a block's figure rests more on the prior than on what was seen. */
#define SURE_TIMER_SAMPLES 10
#define SURE_BURSTS 5

#define LONGEST_CODE_PIECE 65536

/* One description of the layout serves both directions. It is little-endian on every host. */
struct codec {
	struct out *out;
	struct cursor in;
	struct arena *arena;
};

static void code_u64(struct codec *codec, u64 *value)
{
	u64 little = htole64(*value);

	if (codec->out)
		out_bytes(codec->out, &little, sizeof(little));
	else
		*value = cursor_u64(&codec->in);
}

static void code_u32(struct codec *codec, u32 *value)
{
	u32 little = htole32(*value);

	if (codec->out)
		out_bytes(codec->out, &little, sizeof(little));
	else
		*value = cursor_u32(&codec->in);
}

static void code_double(struct codec *codec, double *value)
{
	u64 bits;

	memcpy(&bits, value, sizeof(bits));
	code_u64(codec, &bits);
	if (codec->out)
		return;
	memcpy(value, &bits, sizeof(bits));
	if (!(*value >= 0 && *value < 0x1p63))
		codec->in.overrun = true;
}

/* What is read gets a NUL after it. */
static void code_bytes(struct codec *codec, const u8 **bytes, u32 *size)
{
	const void *stored;

	code_u32(codec, size);
	if (codec->out) {
		out_bytes(codec->out, *bytes, *size);
		return;
	}
	stored = cursor_take(&codec->in, *size);
	if (!stored)
		*size = 0;
	*bytes = memcpy(arena_alloc(codec->arena, (size_t)*size + 1), stored ?: "", *size);
}

static void code_object(struct codec *codec, struct fact_object *object)
{
	u32 len = codec->out ? strlen(object->path) : 0;

	code_u32(codec, &object->pid);
	code_bytes(codec, (const u8 **)&object->path, &len);
}

static void code_block(struct codec *codec, struct fact_block *block)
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

static void code_edge(struct codec *codec, struct fact_edge *edge)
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

static void code_piece(struct codec *codec, struct fact_code *code)
{
	code_u32(codec, &code->pid);
	code_u64(codec, &code->address);
	code_u64(codec, &code->time);
	code_bytes(codec, &code->bytes, &code->size);
}

/* A count that the bytes do not back ends at the overrun, so it cannot make us allocate. */
#define code_table(codec, table, code_row)                                                \
	({                                                                                \
		u64 nr_ = (table)->nr;                                                    \
		code_u64(codec, &nr_);                                                    \
		for (u64 i_ = 0; i_ < nr_ && !(codec)->in.overrun; i_++)                  \
			code_row(codec, (codec)->out ? &(table)->v[i_] : vec_add(table)); \
	})

static void code_facts(struct codec *codec, struct facts *facts)
{
	u32 flags = facts->exact;

	code_u32(codec, &flags);
	facts->exact = flags & 1;
	code_double(codec, &facts->cycles_per_ns);
	code_double(codec, &facts->overhead);
	code_u64(codec, &facts->timer_period_ns);
	code_u64(codec, &facts->timer_samples);
	code_u64(codec, &facts->bursts);
	code_table(codec, &facts->objects, code_object);
	code_table(codec, &facts->blocks, code_block);
	code_table(codec, &facts->edges, code_edge);
	code_table(codec, &facts->code, code_piece);
}

void facts_encode(const struct facts *facts, struct out *out)
{
	struct codec codec = { .out = out };
	struct facts shallow_copy = *facts;
	u32 version = FACTS_VERSION;

	code_u32(&codec, &version);
	code_facts(&codec, &shallow_copy);
}

static bool consistent(const struct facts *facts)
{
	vec_for_each(block, &facts->blocks) {
		if (block->object >= facts->objects.nr || block->start > block->end)
			return false;
	}
	vec_for_each(edge, &facts->edges) {
		if (MAX(edge->object, edge->target_object) >= facts->objects.nr ||
		    edge->start > edge->end)
			return false;
	}
	vec_for_each(code, &facts->code) {
		if (code->size > LONGEST_CODE_PIECE)
			return false;
	}
	return true;
}

int facts_decode(struct facts *facts, const void *data, size_t size, struct error *err)
{
	struct codec codec = {
		.in = cursor_of(data, size, __BYTE_ORDER == __BIG_ENDIAN),
		.arena = &facts->arena,
	};
	u32 version = cursor_u32(&codec.in);

	*facts = (struct facts){ 0 };
	if (version > FACTS_VERSION)
		return error_set(
			err,
			"the software recorder's estimates are in format %u, and this brperf reads up to %d; upgrade it",
			version, FACTS_VERSION);
	code_facts(&codec, facts);
	if (codec.in.overrun || !version || !consistent(facts))
		return error_set(err,
				 "the software recorder's estimates are damaged; record again");
	return 0;
}

void facts_free(struct facts *facts)
{
	vec_free(&facts->objects);
	vec_free(&facts->blocks);
	vec_free(&facts->edges);
	vec_free(&facts->code);
	arena_free(&facts->arena);
}

bool facts_estimate(const struct facts *facts, u32 object, u64 start, u64 end,
		    struct estimate *estimate)
{
	size_t first = vec_bisect(&facts->blocks, block,
				  block->object < object ||
					  (block->object == object && block->end < start));
	u32 fewest_bursts = UINT32_MAX;
	size_t i;

	*estimate = (struct estimate){ 0 };
	for (i = first; i < facts->blocks.nr; i++) {
		const struct fact_block *block = &facts->blocks.v[i];

		if (block->object != object || block->start > end)
			break;
		estimate->cycles += block->cycles;
		estimate->timer_samples += block->timer_samples;
		fewest_bursts = MIN(fewest_bursts, block->bursts);
	}
	if (i == first)
		return false;

	/* Both the time and the executions are counts of rare events. */
	estimate->error = sqrt(1.0 / (double)MAX(estimate->timer_samples, 1) +
			       (facts->exact ? 0 : 1.0 / MAX(fewest_bursts, 1)));
	estimate->sure = estimate->timer_samples >= SURE_TIMER_SAMPLES &&
			 (facts->exact || fewest_bursts >= SURE_BURSTS);
	return true;
}

/* The newest piece that holds @address and is not from after @time; failing that, the oldest. */
static const struct fact_code *find_piece(const struct facts *facts, u32 pid, u64 address, u64 time)
{
	size_t i = vec_bisect(&facts->code, code,
			      code->pid < pid || (code->pid == pid && code->address <= address));
	const struct fact_code *best = NULL;

	while (i--) {
		const struct fact_code *code = &facts->code.v[i];

		if (code->pid != pid || address - code->address >= LONGEST_CODE_PIECE)
			break;
		if (address - code->address >= code->size)
			continue;
		if (!best || (best->time > time ? code->time < best->time :
						  code->time <= time && code->time > best->time))
			best = code;
	}
	return best;
}

size_t facts_read_code(const struct facts *facts, u32 pid, u64 address, u64 time, u8 *buf,
		       size_t size)
{
	size_t done = 0;

	while (done < size) {
		const struct fact_code *code = find_piece(facts, pid, address + done, time);
		size_t skip, len;

		if (!code)
			break;
		skip = address + done - code->address;
		len = MIN(size - done, code->size - skip);
		memcpy(buf + done, code->bytes + skip, len);
		done += len;
	}
	return done;
}
