// SPDX-License-Identifier: GPL-2.0-or-later
/* The layout of the side-band records, and which event a record belongs to. */
#include <sys/mman.h>

#include "util/base/text.h"
#include "util/data/codec.h"

#define BEFORE_ID (BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
/* In the sample id at the end of the other records. */
#define FROM_ID (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define FROM_TIME (FROM_ID | PERF_SAMPLE_TIME)
#define WHOLE_ID (FROM_TIME | PERF_SAMPLE_TID)

static size_t fields_size(const struct event *event, u64 fields)
{
	size_t size = 0;

	for (fields &= event->attr.sample_type; fields; fields &= fields - 1)
		size += 8;
	return size;
}

static size_t sample_id_size(const struct event *event)
{
	return event->attr.sample_id_all ? fields_size(event, WHOLE_ID) : 0;
}

/* 0 if @offset is outside the body. */
static u64 peek(const struct perf_event_header *bytes, long offset)
{
	u64 word = 0;

	if (offset >= (long)sizeof(*bytes) && offset + 8 <= bytes->size)
		memcpy(&word, (const u8 *)bytes + offset, sizeof(word));
	return word;
}

/* All events of a file keep their id in the same place, so @any of them tells where. */
static u64 peek_id(const struct perf_event_header *bytes, const struct event *any)
{
	bool identifier = any->attr.sample_type & PERF_SAMPLE_IDENTIFIER;

	if (!identifier && !(any->attr.sample_type & PERF_SAMPLE_ID))
		return 0;
	if (bytes->type == PERF_RECORD_SAMPLE)
		return peek(bytes, 8 + (identifier ? 0 : (long)fields_size(any, BEFORE_ID)));
	if (!any->attr.sample_id_all)
		return 0;
	return peek(bytes, bytes->size - (identifier ? 8 : (long)fields_size(any, FROM_ID)));
}

static const struct event *find_event(const struct perf_event_header *bytes,
				      const struct header *header, bool swapped)
{
	const struct event *first, *event;
	u64 id;

	if (!header->events.nr || bytes->type >= PERF_RECORD_USER_TYPE_START)
		return NULL;
	first = header->events.v[0];
	id = header->events.nr > 1 ? peek_id(bytes, first) : 0;
	if (!id)
		return first;
	event = header_find_event(header, swapped ? __builtin_bswap64(id) : id);
	return event || bytes->type == PERF_RECORD_SAMPLE ? event : first;
}

#define HIDDEN_TIME_OFFSET 24
#define HIDDEN_ID_OFFSET 32

/* The sample inside @bytes, or NULL. */
static const struct perf_event_header *hidden_sample(const struct perf_event_header *bytes)
{
	const struct perf_event_header *inner;

	if (likely(bytes->type != PERF_RECORD_HEADER_EVENT_TYPE) ||
	    bytes->size < HIDDEN_HEADER_SIZE + sizeof(*inner) ||
	    peek(bytes, sizeof(*bytes)) != HIDDEN_MAGIC)
		return NULL;
	inner = (const void *)((const u8 *)bytes + HIDDEN_HEADER_SIZE);
	return inner->type == PERF_RECORD_SAMPLE &&
			       inner->size == bytes->size - HIDDEN_HEADER_SIZE ?
		       inner :
		       NULL;
}

static const struct event *hidden_event(u64 id, const struct header *header)
{
	return id ? header_find_event(header, id) : header->timer;
}

static const struct event *record_event(const struct perf_event_header *bytes,
					const struct header *header)
{
	return find_event(bytes, header, false);
}

const struct event *record_sample_event(const struct perf_event_header *bytes,
					const struct header *header)
{
	const struct perf_event_header *inner = hidden_sample(bytes);

	if (inner)
		return hidden_event(peek(inner, HIDDEN_ID_OFFSET), header);
	return bytes->type == PERF_RECORD_SAMPLE ? record_event(bytes, header) : NULL;
}

u64 record_time(const struct perf_event_header *bytes, const struct header *header)
{
	const struct event *event;

	if (likely(bytes->type == PERF_RECORD_SAMPLE && header->time_offset))
		return peek(bytes, header->time_offset);
	if (hidden_sample(bytes))
		return peek(bytes, HIDDEN_HEADER_SIZE + HIDDEN_TIME_OFFSET);
	event = record_event(bytes, header);
	if (!event || !(event->attr.sample_type & PERF_SAMPLE_TIME))
		return 0;
	if (bytes->type == PERF_RECORD_SAMPLE)
		return peek(bytes, 8 + (long)fields_size(event, BEFORE_TIME));
	if (!event->attr.sample_id_all)
		return 0;
	return peek(bytes, bytes->size - (long)fields_size(event, FROM_TIME));
}

static const char *code_name(struct record_codec *codec, const char *name)
{
	size_t len;

	if (!codec->out)
		return cursor_string(&codec->in);
	len = strlen(name);
	code_bytes(codec, name, len);
	code_bytes(codec, NULL, 8 - len % 8);
	return name;
}

static void code_file_identity(struct record_codec *codec, struct record_mmap *mmap, u16 misc)
{
	const u8 *id;

	if (!(misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		code_field(codec, mmap->maj);
		code_field(codec, mmap->min);
		code_field(codec, mmap->ino);
		code_field(codec, mmap->ino_generation);
		return;
	}
	code_field(codec, mmap->build_id_size);
	code_bytes(codec, NULL, 3);
	id = code_bytes(codec, mmap->build_id, sizeof(mmap->build_id));
	if (id)
		memmove(mmap->build_id, id, sizeof(mmap->build_id));
	mmap->build_id_size = MIN(mmap->build_id_size, sizeof(mmap->build_id));
}

static void code_mmap(struct record_codec *codec, struct record *record)
{
	struct record_mmap *mmap = &record->mmap;

	code_field(codec, mmap->pid);
	code_field(codec, mmap->tid);
	code_field(codec, mmap->start);
	code_field(codec, mmap->len);
	code_field(codec, mmap->pgoff);
	if (record->type == PERF_RECORD_MMAP2) {
		code_file_identity(codec, mmap, record->misc);
		code_field(codec, mmap->prot);
		code_field(codec, mmap->flags);
	} else {
		mmap->prot = record->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC;
	}
	mmap->path = code_name(codec, mmap->path);
}

/* Types that are not decoded still need swapping: the sizes of their fields, '*' for more u64. */
static void swap_other_body(struct record_codec *codec, u32 type)
{
	static const char *const layouts[PERF_RECORD_MAX] = {
		[PERF_RECORD_READ] = "44*",	      [PERF_RECORD_AUX] = "*",
		[PERF_RECORD_ITRACE_START] = "44",    [PERF_RECORD_SWITCH_CPU_WIDE] = "44",
		[PERF_RECORD_NAMESPACES] = "44*",     [PERF_RECORD_BPF_EVENT] = "224",
		[PERF_RECORD_CGROUP] = "8",	      [PERF_RECORD_TEXT_POKE] = "822",
		[PERF_RECORD_AUX_OUTPUT_HW_ID] = "8", [PERF_RECORD_CALLCHAIN_DEFERRED] = "*",
	};
	const char *layout = type < PERF_RECORD_MAX ? layouts[type] : NULL;
	u64 field;

	for (; layout && *layout && codec->in.left; layout += *layout != '*')
		code_scalar(codec, &field, *layout == '*' ? 8 : *layout - '0');
}

static void code_body(struct record_codec *codec, struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		code_mmap(codec, record);
		break;
	case PERF_RECORD_COMM:
		code_field(codec, record->comm.pid);
		code_field(codec, record->comm.tid);
		record->comm.name = code_name(codec, record->comm.name);
		record->comm.exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		code_field(codec, record->task.pid);
		code_field(codec, record->task.ppid);
		code_field(codec, record->task.tid);
		code_field(codec, record->task.ptid);
		code_field(codec, record->task.time);
		break;
	case PERF_RECORD_LOST:
		code_field(codec, record->lost.id);
		code_field(codec, record->lost.count);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		code_field(codec, record->lost.count);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		code_field(codec, record->throttle.time);
		code_field(codec, record->throttle.id);
		code_field(codec, record->throttle.stream_id);
		break;
	case PERF_RECORD_KSYMBOL:
		code_field(codec, record->ksymbol.addr);
		code_field(codec, record->ksymbol.len);
		code_field(codec, record->ksymbol.type);
		code_field(codec, record->ksymbol.flags);
		record->ksymbol.name = code_name(codec, record->ksymbol.name);
		break;
	default:
		if (codec->swapping)
			swap_other_body(codec, record->type);
	}
}

static void decode_side_band(struct record_codec *codec, struct record *record)
{
	size_t id_size = record->sample.event ? sample_id_size(record->sample.event) : 0;

	if (id_size && id_size <= codec->in.left) {
		struct record_codec tail = *codec;

		cursor_take(&tail.in, tail.in.left - id_size);
		code_sample_id(&tail, &record->sample);
		/* Old tools left the id off some records; reading it whole serves those too. */
		if (codec->swapping)
			codec->in.left -= id_size;
	}
	code_body(codec, record);
}

static int decode(struct record_codec *codec, struct record *record,
		  const struct perf_event_header *bytes, const struct event *event)
{
	struct sample *sample = &record->sample;

	/* The compiler's own memset() is a string instruction, which is slow to start. */
	explicit_bzero(record, sizeof(*record));
	record->type = bytes->type;
	record->misc = bytes->misc;
	record->bytes = bytes;
	sample->event = event;
	sample->cpumode = bytes->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	sample->pid = sample->tid = NO_PID;
	sample->cpu = NO_CPU;
	codec->in = cursor_of(bytes, bytes->size, false);
	cursor_take(&codec->in, sizeof(*bytes));
	if (record->type != PERF_RECORD_SAMPLE) {
		decode_side_band(codec, record);
	} else if (event) {
		sample->exact_ip = bytes->misc & PERF_RECORD_MISC_EXACT_IP;
		sample->period = event->attr.sample_period;
		if (likely(!codec->swapping))
			return decode_sample(bytes, codec->reads, sample);
		code_sample(codec, sample);
	}
	return codec->in.overrun ? -1 : 0;
}

int record_decode(struct record *record, const struct perf_event_header *bytes,
		  const struct header *header, read_value_vec *reads)
{
	const struct perf_event_header *inner = hidden_sample(bytes);
	struct record_codec codec = { .reads = reads };
	int ret;

	if (!inner)
		return decode(&codec, record, bytes, record_event(bytes, header));
	ret = decode(&codec, record, inner, record_sample_event(bytes, header));
	record->bytes = bytes;
	record->hidden = true;
	return ret;
}

static void swap_header(struct perf_event_header *bytes)
{
	bytes->type = __builtin_bswap32(bytes->type);
	bytes->misc = __builtin_bswap16(bytes->misc);
	bytes->size = __builtin_bswap16(bytes->size);
}

static void swap_hidden_sample(struct perf_event_header *bytes, const struct header *header,
			       enum swap swap)
{
	struct record_codec codec = { .swapping = true, .swap = swap };
	u64 *magic = (u64 *)(bytes + 1), id;
	struct perf_event_header *inner = (void *)(magic + 1);
	struct record record;

	if (swap == SWAP_TO_HOST && bytes->size >= HIDDEN_HEADER_SIZE + sizeof(*inner) &&
	    *magic == __builtin_bswap64(HIDDEN_MAGIC)) {
		*magic = HIDDEN_MAGIC;
		swap_header(inner);
	}
	if (!hidden_sample(bytes))
		return;
	id = peek(inner, HIDDEN_ID_OFFSET);
	decode(&codec, &record, inner,
	       hidden_event(swap == SWAP_TO_HOST ? __builtin_bswap64(id) : id, header));
	if (swap == SWAP_FROM_HOST) {
		*magic = __builtin_bswap64(HIDDEN_MAGIC);
		swap_header(inner);
	}
}

void record_swap(struct perf_event_header *bytes, const struct header *header, enum swap swap)
{
	struct record_codec codec = { .swapping = true, .swap = swap };
	struct record record;

	if (swap == SWAP_TO_HOST)
		swap_header(bytes);
	if (bytes->type == PERF_RECORD_HEADER_EVENT_TYPE)
		swap_hidden_sample(bytes, header, swap);
	else
		decode(&codec, &record, bytes, find_event(bytes, header, swap == SWAP_TO_HOST));
	if (swap == SWAP_FROM_HOST)
		swap_header(bytes);
}

static u16 implied_misc(const struct record *record)
{
	u16 misc = record->misc | record->sample.cpumode;

	if (record->type == PERF_RECORD_SAMPLE && record->sample.exact_ip)
		misc |= PERF_RECORD_MISC_EXACT_IP;
	if (record->type == PERF_RECORD_COMM && record->comm.exec)
		misc |= PERF_RECORD_MISC_COMM_EXEC;
	if (record->type == PERF_RECORD_MMAP2 && record->mmap.build_id_size)
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	if ((record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
	    record->mmap.prot && !(record->mmap.prot & PROT_EXEC))
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	return misc;
}

static int encode(const struct record *record, struct out *out)
{
	struct perf_event_header header = { .type = record->type, .misc = implied_misc(record) };
	const struct event *event = record->sample.event;
	struct record_codec codec = { .out = out };
	struct record copy = *record;
	size_t start = out->len;

	copy.misc = header.misc;
	if (event && !copy.sample.id && event->ids.nr)
		copy.sample.id = event->ids.v[0];
	out_bytes(out, &header, sizeof(header));
	if (event && record->type == PERF_RECORD_SAMPLE) {
		code_sample(&codec, &copy.sample);
	} else if (event && record->type < PERF_RECORD_USER_TYPE_START) {
		code_body(&codec, &copy);
		if (event->attr.sample_id_all)
			code_sample_id(&codec, &copy.sample);
	}
	out_repeat(out, 0, (long)((start - out->len) % 8));
	if (codec.in.overrun || out->len - start > RECORD_MAX_SIZE) {
		out->len = start;
		return -1;
	}
	header.size = out->len - start;
	memcpy(out->buf + start, &header, sizeof(header));
	return 0;
}

int record_encode(const struct record *record, struct out *out)
{
	struct perf_event_header header = { .type = PERF_RECORD_HEADER_EVENT_TYPE };
	const struct event *event = record->sample.event;
	size_t start = out->len;

	if (record->type != PERF_RECORD_SAMPLE || !event || !event->hidden)
		return encode(record, out);
	out_bytes(out, &header, sizeof(header));
	out_bytes(out, &(u64){ HIDDEN_MAGIC }, sizeof(u64));
	if (encode(record, out) < 0 || out->len - start > RECORD_MAX_SIZE) {
		out->len = start;
		return -1;
	}
	header.size = out->len - start;
	memcpy(out->buf + start, &header, sizeof(header));
	return 0;
}

bool mmap_is_anonymous(const struct record_mmap *mmap)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "[heap]",
		"[stack", "/SYSV",     "[anon:",	 "[anon_shmem:",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (starts_with(mmap->path, prefixes[i]))
			return true;
	}
	return (mmap->flags & MAP_HUGETLB) || !*mmap->path;
}

bool mmap_may_be_anonymous(const struct record_mmap *mmap)
{
	return (mmap->flags & MAP_SHARED) || starts_with(mmap->path, "/memfd:");
}
