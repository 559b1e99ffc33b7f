// SPDX-License-Identifier: GPL-2.0-or-later
/* The layout of a sample. */
#include "util/data/codec.h"

#define code_if(condition, codec, field)          \
	do {                                      \
		if (condition)                    \
			code_field(codec, field); \
	} while (0)

/* No array in a record can be longer than this, so sizes made from it cannot overflow. */
static u32 code_count(struct record_codec *codec, u64 count)
{
	code_field(codec, count);
	if (count <= RECORD_MAX_SIZE)
		return count;
	codec->in.overrun = true;
	return 0;
}

static const void *code_aligned(struct record_codec *codec, const void *data, u64 size)
{
	if (!codec->out && size && (uintptr_t)codec->in.at % 8)
		size = UINT64_MAX;
	return code_bytes(codec, data, size);
}

static const u64 *code_words(struct record_codec *codec, const u64 *words, u32 nr)
{
	words = code_aligned(codec, words, (u64)nr * 8);
	for (u32 i = 0; codec->swapping && words && i < nr; i++)
		((u64 *)words)[i] = __builtin_bswap64(words[i]);
	return words;
}

static void code_cpu(struct record_codec *codec, struct sample *sample)
{
	u32 reserved = 0;

	code_field(codec, sample->cpu);
	code_field(codec, reserved);
}

static void code_times(struct record_codec *codec, struct sample *sample, u64 format)
{
	code_if(format & PERF_FORMAT_TOTAL_TIME_ENABLED, codec, sample->time_enabled);
	code_if(format & PERF_FORMAT_TOTAL_TIME_RUNNING, codec, sample->time_running);
}

static void code_reads(struct record_codec *codec, struct sample *sample)
{
	u64 format = sample->event->attr.read_format;
	bool group = format & PERF_FORMAT_GROUP;
	u32 nr = group ? code_count(codec, sample->nr_reads) : 1;

	if (group)
		code_times(codec, sample, format);
	if (codec->reads)
		codec->reads->nr = 0;
	for (u32 i = 0; i < nr && !codec->in.overrun; i++) {
		struct read_value read = { 0 };

		if (i < sample->nr_reads)
			read = sample->reads[i];
		code_field(codec, read.value);
		if (!group)
			code_times(codec, sample, format);
		code_if(format & PERF_FORMAT_ID, codec, read.id);
		code_if(format & PERF_FORMAT_LOST, codec, read.lost);
		if (codec->reads)
			vec_push(codec->reads, read);
	}
	if (codec->reads) {
		sample->reads = codec->reads->v;
		sample->nr_reads = codec->reads->nr;
	}
}

/* The stored size includes the padding that keeps the next field aligned. */
static void code_raw(struct record_codec *codec, struct sample *sample)
{
	u32 padding = codec->out ? (4 - sample->raw_size) % 8 : 0;
	u32 size = sample->raw_size + padding;

	code_field(codec, size);
	sample->raw_size = size - padding;
	sample->raw = code_bytes(codec, sample->raw, sample->raw_size);
	code_bytes(codec, NULL, padding);
}

static void swap_branches(struct branch_entry *entries, u32 nr, enum swap swap)
{
	static const u8 widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3, 1, 30, 0 };

	for (u32 i = 0; i < nr; i++) {
		entries[i].from = __builtin_bswap64(entries[i].from);
		entries[i].to = __builtin_bswap64(entries[i].to);
		entries[i].flags = swap_bit_fields(entries[i].flags, widths, swap);
	}
}

static void code_branches(struct record_codec *codec, struct sample *sample)
{
	const struct event *event = sample->event;
	u32 nr = sample->nr_branches = code_count(codec, sample->nr_branches);

	/* The kernel leaves the index out where it had no stack at all. */
	if (codec->out || nr || codec->in.left)
		code_if(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX, codec,
			sample->hw_idx);
	sample->branches = code_aligned(codec, sample->branches, nr * sizeof(struct branch_entry));
	if (codec->swapping && sample->branches)
		swap_branches((struct branch_entry *)sample->branches, nr, codec->swap);
	/* An unfinished file from AMD lacks the capabilities, which would say that it has none. */
	if (event->nr_counters && (codec->out || codec->in.left))
		sample->counters = code_words(codec, sample->counters, nr);
}

/* The number and the width in words of vector registers, the same for predicates, and the words. */
static void pass_simd_regs(struct record_codec *codec)
{
	u64 words = 0;

	for (int kind = 0; kind < 2; kind++) {
		u64 nr = code_count(codec, 0);

		words += nr * code_count(codec, 0);
	}
	code_words(codec, NULL, MIN(words, RECORD_MAX_SIZE));
}

static void code_regs(struct record_codec *codec, struct sample_regs *regs, u64 mask)
{
	code_field(codec, regs->abi);
	if (regs->abi)
		regs->values = code_words(codec, regs->values, __builtin_popcountll(mask));
	if (regs->abi & PERF_SAMPLE_REGS_ABI_SIMD)
		pass_simd_regs(codec);
	regs->abi &= ~PERF_SAMPLE_REGS_ABI_SIMD;
}

static void code_stack(struct record_codec *codec, struct sample *sample)
{
	code_field(codec, sample->stack_size);
	if (!sample->stack_size)
		return;
	sample->stack = code_bytes(codec, sample->stack, sample->stack_size);
	code_field(codec, sample->stack_used);
	sample->stack_used = MIN(sample->stack_used, sample->stack_size);
}

static void code_rare_fields(struct record_codec *codec, struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_REGS_USER)
		code_regs(codec, &sample->user_regs, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		code_stack(codec, sample);
	code_if(type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT), codec, sample->weight);
	code_if(type & PERF_SAMPLE_DATA_SRC, codec, sample->data_src);
	code_if(type & PERF_SAMPLE_TRANSACTION, codec, sample->transaction);
	if (type & PERF_SAMPLE_REGS_INTR)
		code_regs(codec, &sample->intr_regs, attr->sample_regs_intr);
	code_if(type & PERF_SAMPLE_PHYS_ADDR, codec, sample->phys_addr);
	code_if(type & PERF_SAMPLE_CGROUP, codec, sample->cgroup);
	code_if(type & PERF_SAMPLE_DATA_PAGE_SIZE, codec, sample->data_page_size);
	code_if(type & PERF_SAMPLE_CODE_PAGE_SIZE, codec, sample->code_page_size);
	if (type & PERF_SAMPLE_AUX) {
		code_field(codec, sample->aux_size);
		sample->aux = code_bytes(codec, sample->aux, sample->aux_size);
	}
}

void code_sample(struct record_codec *codec, struct sample *sample)
{
	u64 type = sample->event->attr.sample_type;

	code_if(type & PERF_SAMPLE_IDENTIFIER, codec, sample->id);
	code_if(type & PERF_SAMPLE_IP, codec, sample->ip);
	code_if(type & PERF_SAMPLE_TID, codec, sample->pid);
	code_if(type & PERF_SAMPLE_TID, codec, sample->tid);
	code_if(type & PERF_SAMPLE_TIME, codec, sample->time);
	code_if(type & PERF_SAMPLE_ADDR, codec, sample->addr);
	code_if(type & PERF_SAMPLE_ID, codec, sample->id);
	code_if(type & PERF_SAMPLE_STREAM_ID, codec, sample->stream_id);
	if (type & PERF_SAMPLE_CPU)
		code_cpu(codec, sample);
	code_if(type & PERF_SAMPLE_PERIOD, codec, sample->period);
	if (type & PERF_SAMPLE_READ)
		code_reads(codec, sample);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		sample->nr_callchain = code_count(codec, sample->nr_callchain);
		sample->callchain = code_words(codec, sample->callchain, sample->nr_callchain);
	}
	if (type & PERF_SAMPLE_RAW)
		code_raw(codec, sample);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		code_branches(codec, sample);
	code_rare_fields(codec, sample);
}

/* With everything inlined, the codec's modes are constants and its cursor stays in registers. */
__attribute__((flatten)) int decode_sample(const struct perf_event_header *bytes,
					   read_value_vec *reads, struct sample *sample)
{
	struct record_codec codec = { .in = cursor_of(bytes, bytes->size, false), .reads = reads };

	cursor_take(&codec.in, sizeof(*bytes));
	code_sample(&codec, sample);
	return codec.in.overrun ? -1 : 0;
}

void code_sample_id(struct record_codec *codec, struct sample *sample)
{
	u64 type = sample->event->attr.sample_type;

	code_if(type & PERF_SAMPLE_TID, codec, sample->pid);
	code_if(type & PERF_SAMPLE_TID, codec, sample->tid);
	code_if(type & PERF_SAMPLE_TIME, codec, sample->time);
	code_if(type & PERF_SAMPLE_ID, codec, sample->id);
	code_if(type & PERF_SAMPLE_STREAM_ID, codec, sample->stream_id);
	if (type & PERF_SAMPLE_CPU)
		code_cpu(codec, sample);
	code_if(type & PERF_SAMPLE_IDENTIFIER, codec, sample->id);
}
