// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/host.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/record/pmu.h"
#include "util/record/topology.h"

/* A text file of procfs, a line at a time: the large ones cost time for every line that is read. */
struct lines {
	FILE *file;
	char *text;
	size_t room;
};

static struct lines lines_open(const char *path)
{
	return (struct lines){ .file = fopen(path, "re") };
}

static bool lines_next(struct lines *lines)
{
	if (!lines->file || getline(&lines->text, &lines->room, lines->file) < 0)
		return false;
	lines->text[strcspn(lines->text, "\n")] = '\0';
	return true;
}

static void lines_close(struct lines *lines)
{
	if (lines->file)
		fclose(lines->file);
	free(lines->text);
}

enum { CPU_VENDOR, CPU_FAMILY, CPU_MODEL, CPU_STEPPING, CPU_NAME, CPU_FLAGS, NR_CPU_FIELDS };

static void read_first_cpu(struct arena *arena, const char *fields[NR_CPU_FIELDS])
{
	static const char *const labels[] = { "vendor_id\t", "cpu family\t", "model\t",
					      "stepping\t",  "model name\t", "flags\t" };
	struct lines lines = lines_open("/proc/cpuinfo");

	while (lines_next(&lines) && *lines.text) {
		const char *colon = strstr(lines.text, ": ");

		for (int i = 0; colon && i < NR_CPU_FIELDS; i++)
			if (starts_with(lines.text, labels[i]))
				fields[i] = arena_strdup(arena, colon + 2);
	}
	lines_close(&lines);
}

bool host_is_virtual(void)
{
	const char *fields[NR_CPU_FIELDS] = { 0 };
	struct arena arena = { 0 };
	bool found;

	read_first_cpu(&arena, fields);
	found = fields[CPU_FLAGS] && strstr(fields[CPU_FLAGS], " hypervisor");
	arena_free(&arena);
	return found;
}

static void describe_cpu(struct header *header)
{
	const char *fields[NR_CPU_FIELDS] = { 0 };
	struct lines arm_id;

	header->nr_cpus_available = sysconf(_SC_NPROCESSORS_CONF);
	header->nr_cpus_online = sysconf(_SC_NPROCESSORS_ONLN);
	read_first_cpu(&header->arena, fields);
	header->cpu_desc = fields[CPU_NAME];
	if (fields[CPU_VENDOR] && fields[CPU_FAMILY] && fields[CPU_MODEL] && fields[CPU_STEPPING]) {
		header->cpuid = arena_printf(&header->arena, "%s,%s,%s,%s", fields[CPU_VENDOR],
					     fields[CPU_FAMILY], fields[CPU_MODEL],
					     fields[CPU_STEPPING]);
		return;
	}
	arm_id = lines_open("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
	if (lines_next(&arm_id))
		header->cpuid = arena_strdup(&header->arena, arm_id.text);
	lines_close(&arm_id);
}

void host_describe(struct header *header)
{
	struct utsname names;
	struct sysinfo info;

	header->version = "brperf-" BRPERF_VERSION;
	if (!uname(&names)) {
		header->hostname = arena_strdup(&header->arena, names.nodename);
		header->os_release = arena_strdup(&header->arena, names.release);
		header->arch = arena_strdup(&header->arena, names.machine);
	}
	if (!sysinfo(&info))
		header->total_mem_kb = (u64)info.totalram * info.mem_unit / 1024;
	describe_cpu(header);
	topology_describe(header);
}

static void describe_pmu(struct header *header, struct pmus *pmus, const struct pmu *pmu)
{
	const char *name = arena_strdup(&header->arena, pmu->name);
	struct recorded_pmu *recorded = header_pmu(header, name);
	string_vec caps = { 0 };

	recorded->type = pmu->type;
	recorded->has_type = true;
	if (pmu->is_core && pmu->cpus && pmus->nr_cores > 1)
		recorded->cpus = arena_strdup(&header->arena, pmu->cpus);
	pmu_list(pmus, pmu, "caps", &caps);
	vec_for_each(cap, &caps) {
		const char *value = pmu_read(pmus, pmu, "caps", *cap);

		if (value)
			header_add_pmu_cap(header, name, arena_strdup(&header->arena, *cap),
					   arena_strdup(&header->arena, value));
	}
	vec_free(&caps);
}

void host_describe_pmus(struct header *header, bool with_cores)
{
	struct pmus pmus;

	pmus_scan(&pmus);
	/* perf takes the counter width from the first PMU that has capabilities. */
	for_each_core_pmu(pmu, &pmus) if (with_cores && pmu->counter_nr)
		describe_pmu(header, &pmus, pmu);
	vec_for_each(pmu, &pmus)
		if (!pmu->is_core || (with_cores && !pmu->counter_nr))
			describe_pmu(header, &pmus, pmu);
	pmus_free(&pmus);
}

/* 0 unless we are root. It spares reading all of kallsyms, which takes a tenth of a second. */
static u64 kernel_text_size(void)
{
	struct lines lines = lines_open("/proc/iomem");
	u64 size = 0;

	while (lines_next(&lines)) {
		char *end;
		u64 first = strtoull(lines.text, &end, 16);

		if (first && *end == '-' && ends_with(end, " : Kernel code"))
			size = strtoull(end + 1, NULL, 16) + 1 - first;
	}
	lines_close(&lines);
	return size;
}

static bool find_kernel_text(struct record_mmap *map)
{
	struct lines lines = lines_open("/proc/kallsyms");

	while (!map->len && lines_next(&lines)) {
		u64 address = strtoull(lines.text, NULL, 16);
		bool is_text = ends_with(lines.text, " _text");

		if (!map->path && (is_text || ends_with(lines.text, " _stext"))) {
			if (!address)
				break;
			map->start = map->pgoff = address;
			map->path = is_text ? "[kernel.kallsyms]_text" : "[kernel.kallsyms]_stext";
			map->len = kernel_text_size();
		} else if (map->path && ends_with(lines.text, " _etext")) {
			map->len = address - map->start;
		}
	}
	lines_close(&lines);
	return map->len;
}

static void write_module_maps(struct writer *writer, kernel_module_vec *modules)
{
	struct lines lines = lines_open("/proc/modules");

	while (lines_next(&lines)) {
		struct record_mmap map = { .pid = NO_PID, .prot = PROT_READ | PROT_EXEC };
		struct kernel_module module = { 0 };
		const char *address = strstr(lines.text, " 0x");
		int name_len = (int)strcspn(lines.text, " ");
		char path[sizeof(module.name) + 2];

		map.start = module.start = address ? strtoull(address, NULL, 16) : 0;
		if (!map.start)
			continue;
		map.len = strtoull(lines.text + name_len, NULL, 10);
		module.end = map.start + map.len;
		snprintf(module.name, sizeof(module.name), "%.*s", name_len, lines.text);
		snprintf(path, sizeof(path), "[%s]", module.name);
		map.path = path;
		writer_mmap(writer, 0, &map);
		vec_push(modules, module);
	}
	lines_close(&lines);
}

void host_write_kernel_maps(struct writer *writer, kernel_module_vec *modules, struct notes *notes)
{
	struct record_mmap map = { .pid = NO_PID, .prot = PROT_READ | PROT_EXEC };

	if (!find_kernel_text(&map)) {
		notes_add(notes,
			  "kernel addresses are hidden from this user, so kernel samples will "
			  "have no symbols; sysctl kernel.kptr_restrict=0 shows them");
		return;
	}
	writer_mmap(writer, 0, &map);
	write_module_maps(writer, modules);
}
