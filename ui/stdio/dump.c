// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/dump.h"

#include "util/base/text.h"

#define BYTES_PER_LINE 16

static void print_count(struct out *out, const char *name, u64 count, u64 total)
{
	if (!count)
		return;
	out_printf(out, "%20s events: %10" PRIu64, name, count);
	if (total)
		out_printf(out, "  (%4.1f%%)", 100.0 * (double)count / (double)total);
	out_char(out, '\n');
}

static void print_totals(struct out *out, const struct session *session)
{
	const struct record_counts *counts = reader_counts(session->reader);

	out_str(out, "\nAggregated stats:\n");
	print_count(out, "TOTAL", counts->total, 0);
	for (u32 type = 0; type < PERF_RECORD_HEADER_MAX; type++)
		print_count(out, record_type_name(type), counts->by_type[type], counts->total);
	print_count(out, "UNKNOWN", counts->unknown_type, counts->total);
	for (size_t i = 0; i < session->totals.nr; i++) {
		const struct event_totals *totals = &session->totals.v[i];

		if (!totals->samples && !totals->lost)
			continue;
		out_text(out, session->header->events.v[i]->name);
		out_str(out, " stats:\n");
		print_count(out, "SAMPLE", totals->samples, 0);
		print_count(out, "LOST_SAMPLES", totals->lost, 0);
	}
}

int read_to_end(struct session *session, struct error *err)
{
	struct session_item item;
	int ret;

	while ((ret = session_next(session, &item, err)) > 0)
		;
	return ret;
}

int print_stats(struct out *out, struct session *session, struct error *err)
{
	int ret = read_to_end(session, err);

	print_totals(out, session);
	return ret;
}

static void print_bytes(struct out *out, const u8 *bytes, size_t size)
{
	out_printf(out, ".\n. ... raw event: size %zu bytes\n", size);
	for (size_t at = 0; at < size; at += BYTES_PER_LINE) {
		size_t len = MIN(size - at, BYTES_PER_LINE);

		out_str(out, ".  ");
		out_hex(out, at, 4, '0');
		out_str(out, ": ");
		for (size_t i = at; i < at + len; i++) {
			out_char(out, ' ');
			out_hex(out, bytes[i], 2, '0');
		}
		out_repeat(out, ' ', 2 + 3 * (long)(BYTES_PER_LINE - len));
		for (size_t i = at; i < at + len; i++)
			out_char(out, bytes[i] >= ' ' && bytes[i] <= '~' ? (char)bytes[i] : '.');
		out_char(out, '\n');
	}
	out_char(out, '\n');
}

static void print_words(struct out *out, const u64 *words, u32 nr)
{
	for (u32 i = 0; i < nr; i++)
		out_printf(out, "..... %2u: %016" PRIx64 "\n", i, words[i]);
}

static void print_branches(struct out *out, const struct sample *sample)
{
	bool calls = sample->event->has_call_stack;

	out_printf(out, "... branch %s: nr:%u\n", calls ? "callstack" : "stack",
		   sample->nr_branches);
	for (u32 i = 0; i < sample->nr_branches; i++) {
		const struct branch_entry *entry = &sample->branches[i];

		out_printf(out,
			   "..... %2u: %016" PRIx64 " -> %016" PRIx64
			   " %u cycles %c%c%c%c %x %s %s\n",
			   i, entry->from, entry->to, (unsigned int)entry->cycles,
			   entry->mispred ? 'M' : ' ', entry->predicted ? 'P' : ' ',
			   entry->abort ? 'A' : ' ', entry->in_tx ? 'T' : ' ',
			   (unsigned int)(entry->flags >> 33), branch_type_name(entry) ?: "",
			   branch_spec_name(entry) ?: "");
	}
	if (!sample->counters)
		return;
	out_printf(out, "... branch stack counters: nr:%u (counter width: %u counters: %u)\n",
		   sample->nr_branches, sample->event->counter_width, sample->event->nr_counters);
	print_words(out, sample->counters, sample->nr_branches);
}

static void print_regs(struct out *out, const char *which, const struct sample_regs *regs, u64 mask)
{
	if (!regs->values)
		return;
	out_printf(out, "... %s regs: mask 0x%" PRIx64 " ABI %s-bit\n", which, mask,
		   regs->abi == 1 ? "32" : "64");
	for (const u64 *value = regs->values; mask; mask &= mask - 1)
		out_printf(out, ".... r%-4d 0x%016" PRIx64 "\n", __builtin_ctzll(mask), *value++);
}

static void print_reads(struct out *out, const struct sample *sample)
{
	u64 format = sample->event->attr.read_format;

	out_str(out, "... sample_read:\n");
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		out_printf(out, "...... time enabled %016" PRIx64 "\n", sample->time_enabled);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		out_printf(out, "...... time running %016" PRIx64 "\n", sample->time_running);
	if (format & PERF_FORMAT_GROUP)
		out_printf(out, ".... group nr %u\n", sample->nr_reads);
	for (u32 i = 0; i < sample->nr_reads; i++) {
		const struct read_value *read = &sample->reads[i];

		out_printf(out, "..... id %016" PRIx64 ", value %016" PRIx64, read->id,
			   read->value);
		if (format & PERF_FORMAT_LOST)
			out_printf(out, ", lost %" PRIu64, read->lost);
		out_char(out, '\n');
	}
}

static void print_sample(struct out *out, const struct session_item *item)
{
	const struct sample *sample = item->sample;
	const struct perf_event_attr *attr = &sample->event->attr;
	const struct map *map = space_find_in_mode(item->space, sample->cpumode, sample->ip);
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_CALLCHAIN) {
		out_printf(out, "... FP chain: nr:%u\n", sample->nr_callchain);
		print_words(out, sample->callchain, sample->nr_callchain);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		print_branches(out, sample);
	print_regs(out, "user", &sample->user_regs, attr->sample_regs_user);
	print_regs(out, "intr", &sample->intr_regs, attr->sample_regs_intr);
	if (type & PERF_SAMPLE_STACK_USER)
		out_printf(out, "... ustack: size %" PRIu64 "\n", sample->stack_used);
	if (type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
		out_printf(out, "... weight: %" PRIu64 "\n", sample->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		out_printf(out, " . data_src: 0x%" PRIx64 "\n", sample->data_src);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		out_printf(out, " .. phys_addr: 0x%" PRIx64 "\n", sample->phys_addr);
	if (type & PERF_SAMPLE_TRANSACTION)
		out_printf(out, "... transaction: %" PRIx64 "\n", sample->transaction);
	if (type & PERF_SAMPLE_READ)
		print_reads(out, sample);
	out_str(out, " ... thread: ");
	out_text(out, item->thread->comm);
	out_printf(out, ":%d\n ...... dso: ", (int)item->thread->tid);
	out_text(out, map ? map_name(map) : "<not found>");
	out_char(out, '\n');
}

void print_record(struct out *out, const struct session *session, const struct session_item *item)
{
	const struct record *record = item->record;
	const struct event *event = record->sample.event ?: session->header->events.v[0];

	out_printf(out, "\n%#" PRIx64 "@", record->offset);
	out_text(out, reader_name(session->reader));
	out_printf(out, " [%#x]: event: %u\n", record->bytes->size, record->type);
	print_bytes(out, (const u8 *)record->bytes, record->bytes->size);
	if (event->attr.sample_type & PERF_SAMPLE_CPU)
		out_printf(out, "%u ", record->sample.event ? record->sample.cpu : 0);
	if (event->attr.sample_type & PERF_SAMPLE_TIME)
		out_printf(out, "%" PRIu64 " ", record->sample.time);
	out_printf(out, "%#" PRIx64 " [%#x]: ", record->offset, record->bytes->size);
	print_record_line(out, record);
	if (item->sample)
		print_sample(out, item);
}

int print_dump(struct out *out, struct session *session, struct error *err)
{
	struct session_item item;
	int ret = 0;

	session->all_records = session->hidden_samples = true;
	while (!out->errnum && (ret = session_next(session, &item, err)) > 0) {
		if (!item.filtered_out)
			print_record(out, session, &item);
	}
	print_totals(out, session);
	return MIN(ret, 0);
}
