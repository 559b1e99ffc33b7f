// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/header.h"

#include <time.h>

#include "ui/stdio/topology.h"
#include "util/base/text.h"

static void print_time(struct out *out, time_t seconds, const char *format)
{
	char text[64] = "";
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(text, sizeof(text), format, &local);
	out_str(out, text);
}

static void print_string(struct out *out, const char *title, const char *text)
{
	out_printf(out, "# %s : ", title);
	out_text(out, text ?: "");
	out_char(out, '\n');
}

static void print_cmdline(struct out *out, const struct header *header)
{
	out_str(out, "# cmdline : ");
	vec_for_each(word, &header->cmdline) {
		for (const char *at = *word; *at;) {
			size_t len = strcspn(at, "'");

			out_text_n(out, at, len);
			out_str(out, at[len] ? "\\'" : "");
			at += len + !!at[len];
		}
		out_char(out, ' ');
	}
	out_char(out, '\n');
}

static void print_events(struct out *out, const struct header *header)
{
	vec_for_each(slot, &header->events) {
		const struct event *event = *slot;

		out_str(out, "# event : name = ");
		out_text(out, event->name);
		out_str(out, ", ");
		for (size_t i = 0; i < event->ids.nr; i++)
			out_printf(out, "%s %" PRIu64, i ? "," : ", id = {", event->ids.v[i]);
		out_str(out, event->ids.nr ? " }, " : ", ");
		print_attr(out, header, event, " = ");
		out_char(out, '\n');
	}
}

static void print_pmu_types(struct out *out, const struct header *header)
{
	const char *separator = "";

	out_str(out, "# pmu mappings: ");
	vec_for_each(pmu, &header->pmus) {
		if (!pmu->has_type)
			continue;
		out_str(out, separator);
		out_text(out, pmu->name);
		out_printf(out, " = %u", pmu->type);
		separator = ", ";
	}
	out_str(out, *separator ? "\n" : "not available\n");
}

void print_group(struct out *out, const struct header *header, const struct event *leader)
{
	for (u32 i = 0; i < leader->nr_members; i++) {
		out_char(out, i ? ',' : '{');
		out_text(out, header->events.v[leader->index + i]->name);
	}
	out_char(out, '}');
}

static void print_groups(struct out *out, const struct header *header)
{
	vec_for_each(event, &header->events) {
		if ((*event)->nr_members < 2)
			continue;
		out_str(out, "# group: ");
		out_text(out, (*event)->group_name ?: "");
		print_group(out, header, *event);
		out_char(out, '\n');
	}
}

static void print_seconds(struct out *out, u64 ns)
{
	out_printf(out, "%" PRIu64 ".%06" PRIu64, ns / NSEC_PER_SEC,
		   ns % NSEC_PER_SEC / NSEC_PER_USEC);
}

static void print_sample_times(struct out *out, const struct header *header)
{
	out_str(out, "# time of first sample : ");
	print_seconds(out, header->first_sample_time);
	out_str(out, "\n# time of last sample : ");
	print_seconds(out, header->last_sample_time);
	out_printf(out, "\n# sample duration : %10.3f ms\n",
		   (double)(header->last_sample_time - header->first_sample_time) / 1e6);
}

static void print_caps(struct out *out, const struct header *header, bool of_cpu)
{
	size_t nr_printed = 0;

	vec_for_each(pmu, &header->pmus) {
		if (!pmu->caps.nr || of_cpu != !strcmp(pmu->name, "cpu"))
			continue;
		nr_printed++;
		out_str(out, "# ");
		out_text(out, pmu->name);
		out_str(out, " pmu capabilities: ");
		vec_for_each(cap, &pmu->caps) {
			out_str(out, cap == pmu->caps.v ? "" : ", ");
			out_text(out, cap->name);
			out_char(out, '=');
			out_text(out, cap->value);
		}
		out_char(out, '\n');
	}
	if (of_cpu && !nr_printed)
		out_str(out, "# cpu pmu capabilities: not available\n");
}

static void print_clock(struct out *out, const struct header *header)
{
	static const char *const names[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_MONOTONIC] = "monotonic",
		[CLOCK_MONOTONIC_RAW] = "monotonic_raw",
		[CLOCK_BOOTTIME] = "boottime",
		[CLOCK_TAI] = "tai",
	};
	u32 id = header->clock.id;
	const char *name = (id < ARRAY_SIZE(names) ? names[id] : NULL) ?: "(not found)";
	u64 wall = header->clock.wall_ns, clock = header->clock.clock_ns;

	out_printf(out, "# clockid: %s (%u)\n# reference time: ", name, id);
	print_time(out, (time_t)(wall / NSEC_PER_SEC), "%F %T");
	out_printf(out, ".%06" PRIu64 " = ", wall % NSEC_PER_SEC / NSEC_PER_USEC);
	print_seconds(out, wall);
	out_printf(out, " (TOD) = %" PRIu64 ".%09" PRIu64 " (%s)\n", clock / NSEC_PER_SEC,
		   clock % NSEC_PER_SEC, name);
}

static void print_feature(struct out *out, const struct header *header, unsigned int bit,
			  bool topology)
{
	switch (bit) {
	case FEATURE_HOSTNAME:
		return print_string(out, "hostname", header->hostname);
	case FEATURE_OSRELEASE:
		return print_string(out, "os release", header->os_release);
	case FEATURE_VERSION:
		return print_string(out, "perf version", header->version);
	case FEATURE_ARCH:
		return print_string(out, "arch", header->arch);
	case FEATURE_NRCPUS:
		return out_printf(out, "# nrcpus online : %u\n# nrcpus avail : %u\n",
				  header->nr_cpus_online, header->nr_cpus_available);
	case FEATURE_CPUDESC:
		return print_string(out, "cpudesc", header->cpu_desc);
	case FEATURE_CPUID:
		return print_string(out, "cpuid", header->cpuid);
	case FEATURE_TOTAL_MEM:
		return out_printf(out, "# total memory : %" PRIu64 " kB\n", header->total_mem_kb);
	case FEATURE_CMDLINE:
		return print_cmdline(out, header);
	case FEATURE_EVENT_DESC:
		return print_events(out, header);
	case FEATURE_CPU_TOPOLOGY:
	case FEATURE_NUMA_TOPOLOGY:
	case FEATURE_CACHE:
	case FEATURE_MEM_TOPOLOGY:
	case FEATURE_HYBRID_TOPOLOGY:
		if (topology)
			return print_topology(out, header, bit);
		return out_printf(out, "# %s info available, use -I to display\n",
				  feature_name(bit));
	case FEATURE_BRANCH_STACK:
		return out_str(out, "# contains samples with branch stack\n");
	case FEATURE_PMU_MAPPINGS:
		return print_pmu_types(out, header);
	case FEATURE_GROUP_DESC:
		return print_groups(out, header);
	case FEATURE_AUXTRACE:
		return out_str(out, "# contains AUX area data (e.g. instruction trace)\n");
	case FEATURE_STAT:
		return out_str(out, "# contains stat data\n");
	case FEATURE_SAMPLE_TIME:
		return print_sample_times(out, header);
	case FEATURE_CLOCKID:
		return out_printf(out, "# clockid frequency: %" PRIu64 " MHz\n",
				  header->clock_resolution_ns * 1000);
	case FEATURE_DIR_FORMAT:
		return out_printf(out, "# directory data version : %" PRIu64 "\n",
				  header->directory_version);
	case FEATURE_COMPRESSED:
		return out_printf(out, "# compressed : %s, level = %u, ratio = %u\n",
				  header->compression.type == 1 ? "Zstd" : "Unknown",
				  header->compression.level, header->compression.ratio);
	case FEATURE_CPU_PMU_CAPS:
	case FEATURE_PMU_CAPS:
		return print_caps(out, header, bit == FEATURE_CPU_PMU_CAPS);
	case FEATURE_CLOCK_DATA:
		return print_clock(out, header);
	default:
		return;
	}
}

static void print_features(struct out *out, const struct header *header, bool topology)
{
	for (unsigned int bit = 1; bit < FEATURE_LAST; bit++) {
		if (header->features[bit].present)
			print_feature(out, header, bit, topology);
	}
}

static void print_missing(struct out *out, const struct header *header)
{
	out_str(out, "# missing features: ");
	for (unsigned int bit = 1; bit < FEATURE_LAST; bit++) {
		if (!header->features[bit].present)
			out_printf(out, "%s ", feature_name(bit));
	}
	out_char(out, '\n');
}

void print_header(struct out *out, const struct header *header, bool topology)
{
	out_str(out, "# ========\n# captured on    : ");
	print_time(out, header->modified, "%a %b %e %T %Y");
	out_printf(out,
		   "\n# header version : 1\n# data offset    : %" PRIu64
		   "\n# data size      : %" PRIu64 "\n# feat offset    : %" PRIu64 "\n",
		   header->data_offset, header->data_size, header->data_offset + header->data_size);
	if (!header->is_pipe) {
		print_features(out, header, topology);
		print_missing(out, header);
	}
	out_str(out, "# ========\n#\n");
	/* perf learns a stream's features only afterwards. */
	if (header->is_pipe)
		print_features(out, header, topology);
}
