// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/topology.h"

#include "util/base/file.h"
#include "util/data/layout.h"

#define MAX_LIST_SIZE 65536

/* NULL for a CPU that is offline. */
static char *read_topology(u32 cpu, const char *name)
{
	char *path = xasprintf("/sys/devices/system/cpu/cpu%u/topology/%s", cpu, name);
	char *text = file_read(path, MAX_LIST_SIZE, NULL, NULL);

	if (text)
		text[strcspn(text, "\n")] = '\0';
	free(path);
	return text;
}

static void emit_id(struct emitter *to, u32 cpu, const char *name)
{
	char *text = read_topology(cpu, name);

	emit_u32(to, strtol(text ?: "-1", NULL, 10));
	free(text);
}

/* Each list once: from the CPU with which it begins. */
static void emit_siblings(struct emitter *to, u32 nr_cpus, const char *name)
{
	struct out lists = { 0 };
	u32 nr = 0;

	for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
		char *list = read_topology(cpu, name);

		if (list && strtoul(list, NULL, 10) == cpu) {
			emit_string(&(struct emitter){ .out = &lists }, list);
			nr++;
		}
		free(list);
	}
	emit_u32(to, nr);
	out_bytes(to->out, lists.buf, lists.len);
	out_free(&lists);
}

void topology_describe(struct header *header)
{
	u32 nr_cpus = header->nr_cpus_available;
	char *dies = read_topology(0, "die_cpus_list");
	struct out feature = { 0 };
	struct emitter to = { .out = &feature };

	emit_siblings(&to, nr_cpus, "core_siblings_list");
	emit_siblings(&to, nr_cpus, "thread_siblings_list");
	for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
		emit_id(&to, cpu, "core_id");
		emit_id(&to, cpu, "physical_package_id");
	}
	if (dies)
		emit_siblings(&to, nr_cpus, "die_cpus_list");
	for (u32 cpu = 0; dies && cpu < nr_cpus; cpu++)
		emit_id(&to, cpu, "die_id");
	header_set_feature(header, FEATURE_CPU_TOPOLOGY, feature.buf, feature.len);
	out_free(&feature);
	free(dies);
}
