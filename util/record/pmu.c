// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/pmu.h"

#include <dirent.h>
#include <unistd.h>

#include "util/base/compare.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/record/number-list.h"

#define MAX_FILE_SIZE 65536
#define AMD_EVENT_FORMAT "config:0-7,32-35"
/* Intel's records have cycles from Skylake and Goldmont on. */
#define MODELS_WITHOUT_CYCLES \
	" core2 nehalem westmere sandybridge ivybridge haswell broadwell bonnell silvermont knights-landing "

const char *sysfs_root(void)
{
	const char *path = getenv("SYSFS_PATH");

	return path && *path ? path : "/sys";
}

static const char *read_line(struct arena *arena, const char *path)
{
	char *text = file_read(path, MAX_FILE_SIZE, NULL, NULL);
	const char *line = text ? arena_strndup(arena, text, strcspn(text, "\n")) : NULL;

	free(text);
	return line;
}

const char *pmu_read(struct pmus *pmus, const struct pmu *pmu, const char *folder, const char *name)
{
	return read_line(&pmus->arena,
			 arena_printf(&pmus->arena, "%s/%s/%s", pmu->dir, folder, name));
}

static void list_folder(struct arena *arena, const char *path, string_vec *names)
{
	DIR *dir = opendir(path);

	if (!dir)
		return;
	for (struct dirent *entry; (entry = readdir(dir));)
		if (entry->d_name[0] != '.')
			vec_push(names, arena_strdup(arena, entry->d_name));
	closedir(dir);
	vec_sort(names, compare_strings);
}

void pmu_list(struct pmus *pmus, const struct pmu *pmu, const char *folder, string_vec *names)
{
	list_folder(&pmus->arena, arena_printf(&pmus->arena, "%s/%s", pmu->dir, folder), names);
}

static unsigned int read_cap(struct pmus *pmus, const struct pmu *pmu, const char *name)
{
	return strtoul(pmu_read(pmus, pmu, "caps", name) ?: "0", NULL, 0);
}

static void add_pmu(struct pmus *pmus, const char *devices, const char *name)
{
	struct pmu pmu = { .name = name,
			   .model = "",
			   .dir = arena_printf(&pmus->arena, "%s/%s", devices, name) };
	const char *type = pmu_read(pmus, &pmu, ".", "type");

	if (!type)
		return;
	pmu.type = strtoul(type, NULL, 10);
	pmu.cpus = pmu_read(pmus, &pmu, ".", "cpus");
	pmu.is_core = pmu.cpus || !strcmp(name, "cpu");
	if (pmu.is_core) {
		/* All of its CPUs are offline. */
		if (pmu.cpus && !*pmu.cpus)
			return;
		pmu.branches = read_cap(pmus, &pmu, "branches");
		pmu.counter_nr = read_cap(pmus, &pmu, "branch_counter_nr");
		pmu.counter_width = read_cap(pmus, &pmu, "branch_counter_width");
		pmu.max_precise = read_cap(pmus, &pmu, "max_precise");
		pmu.model = pmu_read(pmus, &pmu, "caps", "pmu_name") ?: "";
		pmu.is_amd = !strcmp(pmu_read(pmus, &pmu, "format", "event") ?: "",
				     AMD_EVENT_FORMAT);
		pmu.has_brs = pmu_read(pmus, &pmu, "events", "branch-brs");
		pmus->nr_cores++;
	} else {
		pmu.cpus = pmu_read(pmus, &pmu, ".", "cpumask");
	}
	vec_push(pmus, pmu);
}

bool pmu_is_one_of(const struct pmu *pmu, const char *models)
{
	char *word = xasprintf(" %s ", pmu->model);
	bool found = strstr(models, word);

	free(word);
	return found;
}

bool pmu_lacks_cycles(const struct pmu *pmu)
{
	return pmu->branches && (pmu->is_amd || pmu_is_one_of(pmu, MODELS_WITHOUT_CYCLES));
}

void pmus_scan(struct pmus *pmus)
{
	string_vec names = { 0 };
	const char *devices;

	*pmus = (struct pmus){ 0 };
	devices = arena_printf(&pmus->arena, "%s/bus/event_source/devices", sysfs_root());
	list_folder(&pmus->arena, devices, &names);
	vec_for_each(name, &names)
		add_pmu(pmus, devices, *name);
	vec_free(&names);
}

void pmus_free(struct pmus *pmus)
{
	arena_free(&pmus->arena);
	vec_free(pmus);
}

const struct pmu *pmus_find(const struct pmus *pmus, const char *name)
{
	vec_for_each(pmu, pmus)
		if (!strcmp(pmu->name, name))
			return pmu;
	return NULL;
}

void cpus_online(u32_vec *cpus)
{
	struct arena arena = { 0 };
	const char *list = read_line(&arena, arena_printf(&arena, "%s/devices/system/cpu/online",
							  sysfs_root()));

	if (!list || number_list_parse(list, MAX_CPU, cpus, NULL) < 0) {
		cpus->nr = 0;
		for (long cpu = sysconf(_SC_NPROCESSORS_ONLN); (long)cpus->nr < cpu;)
			vec_push(cpus, cpus->nr);
	}
	arena_free(&arena);
}
