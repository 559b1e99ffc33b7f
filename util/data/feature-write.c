// SPDX-License-Identifier: GPL-2.0-or-later
#include <limits.h>

#include "util/data/layout.h"

#define HOST_MACHINE_PID ((u32)-1)

void emit_u32(struct emitter *to, u32 value)
{
	value = to->swap ? __builtin_bswap32(value) : value;
	out_bytes(to->out, &value, sizeof(value));
}

void emit_u64(struct emitter *to, u64 value)
{
	value = to->swap ? __builtin_bswap64(value) : value;
	out_bytes(to->out, &value, sizeof(value));
}

void emit_record_header(struct emitter *to, u32 type, u16 misc, u16 size)
{
	u16 rest[] = { to->swap ? __builtin_bswap16(misc) : misc,
		       to->swap ? __builtin_bswap16(size) : size };

	emit_u32(to, type);
	out_bytes(to->out, rest, sizeof(rest));
}

static size_t padded_size(size_t len)
{
	return ALIGN_UP(len + 1, NAME_ALIGN);
}

static void emit_padded(struct emitter *to, const void *data, size_t size, size_t padded)
{
	out_bytes(to->out, data, size);
	out_repeat(to->out, 0, (long)(padded - size));
}

void emit_string(struct emitter *to, const char *text)
{
	size_t len = strlen(text);

	emit_u32(to, padded_size(len));
	emit_padded(to, text, len, padded_size(len));
}

u32 header_attr_size(const struct header *header)
{
	u32 size = PERF_ATTR_SIZE_VER0;

	vec_for_each(event, &header->events)
		size = MAX(size, attr_smallest_size(&(*event)->attr));
	return size;
}

void emit_attr(struct emitter *to, const struct event *event, u32 size)
{
	struct perf_event_attr attr = event->attr;

	attr.size = size;
	if (to->swap)
		attr_swap(&attr, SWAP_FROM_HOST);
	out_bytes(to->out, &attr, size);
}

void emit_build_id(struct emitter *to, u32 type, const struct recorded_build_id *id)
{
	size_t fixed = sizeof(struct perf_event_header) + 4 + RECORDED_BUILD_ID_SIZE + 4;
	size_t len = strnlen(id->path, PATH_MAX);
	size_t size = fixed + padded_size(len);

	/* Among other records, it must keep them aligned. */
	if (type)
		size = ALIGN_UP(size, 8);
	emit_record_header(to, type, id->cpumode | PERF_RECORD_MISC_BUILD_ID_SIZE, size);
	emit_u32(to, HOST_MACHINE_PID);
	emit_padded(to, id->bytes, id->size, RECORDED_BUILD_ID_SIZE);
	emit_padded(to, &id->size, 1, 4);
	emit_padded(to, id->path, len, size - fixed);
}

static void emit_events(struct emitter *to, const struct header *header)
{
	u32 attr_size = header_attr_size(header);

	emit_u32(to, header->events.nr);
	emit_u32(to, attr_size);
	vec_for_each(event, &header->events) {
		emit_attr(to, *event, attr_size);
		emit_u32(to, (*event)->ids.nr);
		emit_string(to, (*event)->name);
		vec_for_each(id, &(*event)->ids)
			emit_u64(to, *id);
	}
}

/* How many items satisfy @wanted. A list of none is left out altogether. */
#define emit_count(to, item, vec, wanted)  \
	({                                 \
		u32 nr_ = 0;               \
		vec_for_each(item, vec)    \
			nr_ += !!(wanted); \
		if (nr_)                   \
			emit_u32(to, nr_); \
	})

static void emit_groups(struct emitter *to, const struct header *header)
{
	emit_count(to, event, &header->events, (*event)->nr_members > 1);
	vec_for_each(event, &header->events) {
		if ((*event)->nr_members <= 1)
			continue;
		emit_string(to, (*event)->group_name ?: ANONYMOUS_GROUP);
		emit_u32(to, (*event)->index);
		emit_u32(to, (*event)->nr_members);
	}
}

static void emit_pmu_types(struct emitter *to, const struct header *header)
{
	emit_count(to, pmu, &header->pmus, pmu->has_type);
	vec_for_each(pmu, &header->pmus) {
		if (!pmu->has_type)
			continue;
		emit_u32(to, pmu->type);
		emit_string(to, pmu->name);
	}
}

static void emit_hybrid_cpus(struct emitter *to, const struct header *header)
{
	emit_count(to, pmu, &header->pmus, pmu->cpus);
	vec_for_each(pmu, &header->pmus) {
		if (!pmu->cpus)
			continue;
		emit_string(to, pmu->name);
		emit_string(to, pmu->cpus);
	}
}

static void emit_caps(struct emitter *to, const struct recorded_pmu *pmu)
{
	emit_count(to, cap, &pmu->caps, true);
	vec_for_each(cap, &pmu->caps) {
		emit_string(to, cap->name);
		emit_string(to, cap->value);
	}
}

static void emit_cpu_caps(struct emitter *to, const struct header *header)
{
	vec_for_each(pmu, &header->pmus) {
		if (!strcmp(pmu->name, "cpu"))
			emit_caps(to, pmu);
	}
}

static bool has_other_caps(const struct recorded_pmu *pmu)
{
	return pmu->caps.nr && strcmp(pmu->name, "cpu") != 0;
}

static void emit_other_caps(struct emitter *to, const struct header *header)
{
	emit_count(to, pmu, &header->pmus, has_other_caps(pmu));
	vec_for_each(pmu, &header->pmus) {
		if (!has_other_caps(pmu))
			continue;
		emit_caps(to, pmu);
		emit_string(to, pmu->name);
	}
}

static void emit_cmdline(struct emitter *to, const struct header *header)
{
	emit_count(to, word, &header->cmdline, true);
	vec_for_each(word, &header->cmdline)
		emit_string(to, *word);
}

static void emit_numbers(struct emitter *to, const struct header *header, unsigned int bit)
{
	if (bit == FEATURE_NRCPUS && header->nr_cpus_available) {
		emit_u32(to, header->nr_cpus_available);
		emit_u32(to, header->nr_cpus_online);
	} else if (bit == FEATURE_TOTAL_MEM && header->total_mem_kb) {
		emit_u64(to, header->total_mem_kb);
	} else if (bit == FEATURE_SAMPLE_TIME && header->last_sample_time) {
		emit_u64(to, header->first_sample_time);
		emit_u64(to, header->last_sample_time);
	} else if (bit == FEATURE_CLOCKID && header->clock_resolution_ns) {
		emit_u64(to, header->clock_resolution_ns);
	} else if (bit == FEATURE_COMPRESSED && header->compression.type) {
		emit_u32(to, 0); /* the version */
		emit_u32(to, header->compression.type);
		emit_u32(to, header->compression.level);
		emit_u32(to, header->compression.ratio);
		emit_u32(to, header->compression.mmap_len);
	} else if (bit == FEATURE_CLOCK_DATA && header->clock.wall_ns) {
		emit_u32(to, 1); /* the version */
		emit_u32(to, header->clock.id);
		emit_u64(to, header->clock.wall_ns);
		emit_u64(to, header->clock.clock_ns);
	}
}

static void emit_build_ids(struct emitter *to, const struct header *header)
{
	vec_for_each(id, &header->build_ids)
		emit_build_id(to, 0, id);
}

static bool has_stacks(const struct header *header)
{
	vec_for_each(event, &header->events) {
		if ((*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK && !(*event)->hidden)
			return true;
	}
	return false;
}

bool emit_feature(struct emitter *to, const struct header *header, unsigned int bit)
{
	static void (*const tables[FEATURE_LAST])(struct emitter *, const struct header *) = {
		[FEATURE_BUILD_ID] = emit_build_ids,
		[FEATURE_CMDLINE] = emit_cmdline,
		[FEATURE_EVENT_DESC] = emit_events,
		[FEATURE_PMU_MAPPINGS] = emit_pmu_types,
		[FEATURE_GROUP_DESC] = emit_groups,
		[FEATURE_CPU_PMU_CAPS] = emit_cpu_caps,
		[FEATURE_HYBRID_TOPOLOGY] = emit_hybrid_cpus,
		[FEATURE_PMU_CAPS] = emit_other_caps,
	};
	const char *strings[FEATURE_LAST] = {
		[FEATURE_HOSTNAME] = header->hostname, [FEATURE_OSRELEASE] = header->os_release,
		[FEATURE_VERSION] = header->version,   [FEATURE_ARCH] = header->arch,
		[FEATURE_CPUDESC] = header->cpu_desc,  [FEATURE_CPUID] = header->cpuid,
	};
	const struct raw_feature *raw = &header->features[bit];
	size_t start = to->out->len;

	if (raw->present)
		out_bytes(to->out, raw->data, raw->size);
	else if (bit >= FEATURE_LAST)
		return false;
	else if (tables[bit])
		tables[bit](to, header);
	else if (strings[bit])
		emit_string(to, strings[bit]);
	else
		emit_numbers(to, header, bit);
	return raw->present || to->out->len > start ||
	       (bit == FEATURE_BRANCH_STACK && has_stacks(header));
}
