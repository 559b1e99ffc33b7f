/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine's PMUs and CPUs, as sysfs has them. $SYSFS_PATH stands for /sys. */
#ifndef BRPERF_RECORD_PMU_H
#define BRPERF_RECORD_PMU_H

#include "util/base/arena.h"
#include "util/base/error.h"
#include "util/base/vec.h"

struct pmu {
	const char *name, *dir;
	u32 type;
	bool is_core; /* a CPU's own counters */
	const char *cpus; /* a list such as "0-7"; NULL if it serves every CPU */

	/* Of a core PMU; 0 where sysfs does not say. */
	unsigned int branches; /* entries in a stack */
	unsigned int counter_nr, counter_width;
	unsigned int max_precise;
	const char *model; /* Intel's, as the kernel has it: "skylake"; else "" */
	bool is_amd;
	bool has_brs; /* AMD Zen 3's branch sampling, which has rules of its own */
};

/* By name. */
struct pmus {
	struct pmu *v;
	size_t nr, cap;
	size_t nr_cores; /* more than one: a hybrid CPU */
	struct arena arena;
};

#define for_each_core_pmu(pmu, pmus) \
	vec_for_each(pmu, pmus)      \
		if (pmu->is_core)

/* Whether its branch records are known to have none. */
bool pmu_lacks_cycles(const struct pmu *pmu);
/* @models has a space before and after each. */
bool pmu_is_one_of(const struct pmu *pmu, const char *models);

void pmus_scan(struct pmus *pmus);
void pmus_free(struct pmus *pmus);
const struct pmu *pmus_find(const struct pmus *pmus, const char *name);

/* The first line of @pmu's file @folder/@name, or NULL. It lives as long as @pmus. */
const char *pmu_read(struct pmus *pmus, const struct pmu *pmu, const char *folder,
		     const char *name);
/* Appends the sorted names in its "caps", "events" or "format". */
void pmu_list(struct pmus *pmus, const struct pmu *pmu, const char *folder, string_vec *names);

const char *sysfs_root(void);

#define MAX_CPU 65535

void cpus_online(u32_vec *cpus);

#endif
