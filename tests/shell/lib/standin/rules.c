// SPDX-License-Identifier: GPL-2.0-or-later
/* What Linux does on the machine under SYSFS_PATH. Each rule names its function in the kernel. */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "standin.h"

#define AMD_CYCLES 0x76
#define AMD_MICRO_OPS 0xc1
#define BRS_EVENT 0xc4
#define INTEL_EVENT_AND_UMASK 0xffffULL
#define INTEL_BRANCHES 0x00c4
#define INTEL_BRANCH_MISSES 0x00c5
#define INTEL_MEM_LOADS 0x01cd
#define INTEL_MEM_LOADS_AUX 0x8203
#define BRANCH_LEVELS PERF_SAMPLE_BRANCH_PLM_ALL
#define BRANCH_TRANSACTIONS \
	(PERF_SAMPLE_BRANCH_ABORT_TX | PERF_SAMPLE_BRANCH_IN_TX | PERF_SAMPLE_BRANCH_NO_TX)

struct pmu {
	long type, branches, counters, max_precise;
	long first_cpu, last_cpu;
	bool amd, brs, arm, needs_loads_aux;
	char model[64];
};

static bool read_line(const char *dir, const char *name, char text[64])
{
	char path[PATH_MAX];
	FILE *file;
	bool found;

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	file = fopen(path, "re");
	if (!file)
		return false;
	found = fgets(text, 64, file);
	fclose(file);
	return found;
}

static long read_number(const char *dir, const char *name)
{
	char text[64];

	return read_line(dir, name, text) ? strtol(text, NULL, 0) : 0;
}

static bool read_core_pmu(const char *dir, struct pmu *pmu)
{
	char text[64], *end;

	*pmu = (struct pmu){
		.type = read_number(dir, "type"),
		.branches = read_number(dir, "caps/branches"),
		.counters = read_number(dir, "caps/branch_counter_nr"),
		.max_precise = read_number(dir, "caps/max_precise"),
		.last_cpu = LONG_MAX,
		.amd = read_line(dir, "../ibs_op/type", text),
		.brs = read_line(dir, "events/branch-brs", text),
		.arm = strstr(strrchr(dir, '/'), "armv8"),
		.needs_loads_aux = read_line(dir, "events/mem-loads-aux", text),
	};
	read_line(dir, "caps/pmu_name", pmu->model);
	if (!read_line(dir, "cpus", text))
		return !strcmp(strrchr(dir, '/'), "/cpu");
	pmu->first_cpu = pmu->last_cpu = strtol(text, &end, 10);
	if (*end == '-')
		pmu->last_cpu = strtol(end + 1, NULL, 10);
	return true;
}

static bool is_generic(const struct event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE;
}

/* perf_init_event() takes the PMU's type off a generic event's config. */
static uint64_t config_of(const struct event *event)
{
	return is_generic(event) ? (uint32_t)event->attr.config : event->attr.config;
}

/* perf_init_event(): a generic event without a PMU's type goes to PERF_TYPE_RAW. */
static bool find_pmu(const struct event *event, struct pmu *pmu)
{
	long type = is_generic(event) ? (long)(event->attr.config >> 32) ?: PERF_TYPE_RAW :
					event->attr.type;
	char pattern[PATH_MAX];
	bool found = false;
	glob_t dirs;

	snprintf(pattern, sizeof(pattern), "%s/bus/event_source/devices/*",
		 getenv("SYSFS_PATH") ?: "/sys");
	if (glob(pattern, 0, NULL, &dirs))
		return false;
	for (size_t i = 0; i < dirs.gl_pathc && !found; i++)
		found = read_core_pmu(dirs.gl_pathv[i], pmu) &&
			(type == pmu->type || (pmu->arm && type == PERF_TYPE_RAW)) &&
			(event->cpu < 0 ||
			 (event->cpu >= pmu->first_cpu && event->cpu <= pmu->last_cpu));
	globfree(&dirs);
	return found;
}

/* STANDIN_KERNEL is major * 100 + minor. */
static long kernel_version(void)
{
	return setting("STANDIN_KERNEL", 612);
}

static uint64_t branch_type(const struct event *event)
{
	if (!(event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK))
		return 0;
	return event->attr.branch_sample_type;
}

/* The system call itself, with Debian's perf_paranoid_any(); perf_allow_cpu(), _kernel(). */
static int check_permission(const struct event *event)
{
	long paranoid = setting("STANDIN_PARANOID", -1);

	if (paranoid > 2)
		return EACCES;
	if (paranoid > 0 && event->pid < 0)
		return EACCES;
	if (paranoid > 1 &&
	    (!event->attr.exclude_kernel ||
	     branch_type(event) & (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV)))
		return EACCES;
	if (paranoid > 1 && kernel_version() >= 703 &&
	    event->attr.sample_type & PERF_SAMPLE_CALLCHAIN &&
	    !event->attr.exclude_callchain_kernel)
		return EACCES;
	return 0;
}

/* perf_event_alloc() for the first rule, and perf_copy_attr() for the bits that it lacks. */
static int check_version(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	long version = kernel_version();

	if (attr->inherit && attr->sample_type & PERF_SAMPLE_READ &&
	    (version < 612 || !(attr->sample_type & PERF_SAMPLE_TID)))
		return EINVAL;
	if (version < 608 && branch_type(event) & BRANCH_COUNTERS)
		return EINVAL;
	if (version < 600 && attr->read_format & FORMAT_LOST)
		return EINVAL;
	if (version < 507 && branch_type(event) & PERF_SAMPLE_BRANCH_HW_INDEX)
		return EINVAL;
	return version < 501 && (attr->ksymbol || attr->bpf_event) ? EINVAL : 0;
}

/* intel_pmu_hw_config() */
static int check_intel_counters(const struct event *event, const struct pmu *pmu)
{
	long nr = 0;

	if (!pmu->counters || config_of(event) & ~INTEL_EVENT_AND_UMASK ||
	    !(branch_type(event->leader) & ~(BRANCH_LEVELS | BRANCH_COUNTERS)))
		return EINVAL;
	for_each_member(member, event->leader)
	{
		if (branch_type(member) & PERF_SAMPLE_BRANCH_CALL_STACK)
			return EINVAL;
		nr += !!(branch_type(member) & BRANCH_COUNTERS);
	}
	return nr > pmu->counters ? EINVAL : 0;
}

static bool is_raw(const struct event *event, uint64_t code)
{
	return !is_generic(event) && (event->attr.config & INTEL_EVENT_AND_UMASK) == code;
}

/* intel_pmu_hw_config(), with require_mem_loads_aux_event() */
static int check_intel_loads(const struct event *event, const struct pmu *pmu)
{
	if (!pmu->needs_loads_aux || !is_raw(event, INTEL_MEM_LOADS) ||
	    !(event->attr.sample_type & PERF_SAMPLE_DATA_SRC))
		return 0;
	for_each_member(member, event->leader) if (is_raw(member, INTEL_MEM_LOADS_AUX)) return 0;
	return ENODATA;
}

/* amd_brs_hw_config() */
static int check_amd_brs(const struct event *event, const struct pmu *pmu, uint64_t type)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type != PERF_TYPE_RAW || attr->config != BRS_EVENT || attr->freq ||
	    attr->sample_period <= (uint64_t)pmu->branches || type != PERF_SAMPLE_BRANCH_ANY)
		return EINVAL;
	return 0;
}

/* amd_pmu_lbr_hw_config() and amd_pmu_lbr_setup_filter(), which lets the counter bit pass. */
static int check_amd_lbr(const struct event *event, uint64_t type)
{
	if (kernel_version() <= 601 && !event->attr.sample_period)
		return EINVAL;
	if (type & (BRANCH_TRANSACTIONS | PERF_SAMPLE_BRANCH_CALL_STACK |
		    PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES))
		return EOPNOTSUPP;
	return 0;
}

static int check_branches(const struct event *event, const struct pmu *pmu)
{
	uint64_t type = branch_type(event) & ~BRANCH_LEVELS;

	/* perf_copy_attr() */
	if (!type)
		return EINVAL;
	if (!pmu->branches)
		return EOPNOTSUPP;
	if (pmu->amd)
		return pmu->brs ? check_amd_brs(event, pmu, type) : check_amd_lbr(event, type);
	/* brbe_branch_attr_valid() */
	if (pmu->arm &&
	    type & (BRANCH_TRANSACTIONS | PERF_SAMPLE_BRANCH_CALL_STACK | BRANCH_COUNTERS))
		return EOPNOTSUPP;
	return type & BRANCH_COUNTERS ? check_intel_counters(event, pmu) : 0;
}

/* forward_event_to_ibs(), then perf_ibs_init() and perf_try_init_event() for those that go. */
static int check_amd_precise(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	bool is_forwarded = attr->type == PERF_TYPE_RAW ?
				    attr->config == AMD_CYCLES || attr->config == AMD_MICRO_OPS :
				    attr->type == PERF_TYPE_HARDWARE && !attr->config;

	if (attr->precise_ip > 2)
		return EOPNOTSUPP;
	if (!is_forwarded)
		return ENOENT;
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return EOPNOTSUPP;
	return attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
			       attr->exclude_idle || attr->exclude_guest || attr->exclude_host ?
		       EINVAL :
		       0;
}

static int check_hardware(const struct event *event)
{
	bool branches = event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK;
	struct pmu pmu, leaders;
	long members = 0;

	if (!find_pmu(event, &pmu))
		return ENOENT;
	if (pmu.amd && event->attr.precise_ip)
		return check_amd_precise(event);
	/* x86_pmu_hw_config() */
	if (!pmu.arm && event->attr.precise_ip > pmu.max_precise)
		return EOPNOTSUPP;
	if (!pmu.arm && event->attr.precise_ip && !event->attr.sample_period)
		return EINVAL;
	/* validate_group() */
	if (find_pmu(event->leader, &leaders) && leaders.type != pmu.type)
		return EINVAL;
	for_each_member(member, event->leader) members++;
	if (members > setting("STANDIN_COUNTERS", 8))
		return EINVAL;
	return (branches ? check_branches(event, &pmu) : 0) ?: check_intel_loads(event, &pmu);
}

int kernel_verdict(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	int verdict = (int)setting("STANDIN_ERRNO", 0) ?:
			      check_version(event)     ?:
							 check_permission(event);

	if (verdict)
		return verdict;
	/* The system call itself */
	if (event->leader->cpu != event->cpu || event->leader->pid != event->pid ||
	    event->leader->attr.inherit != attr->inherit ||
	    (event->leader != event && attr->pinned))
		return EINVAL;
	/* perf_swevent_init(), perf_tp_event_init() */
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT)
		return attr->sample_type & PERF_SAMPLE_BRANCH_STACK ? EOPNOTSUPP : 0;
	return check_hardware(event);
}

/* perf_output_sample() writes those that intel_pmu_lbr_save_brstack() has set. */
bool kernel_writes_counters(const struct event *event)
{
	struct pmu pmu;

	for_each_member(member, event->leader) if (branch_type(member) &
						   BRANCH_COUNTERS) return find_pmu(event, &pmu) &&
		pmu.counters;
	return false;
}

/*
 * intel_pebs_constraints() lets any event through. Intel's event lists for these cores make
 * branches precise only as ALL_BRANCHES_PEBS, umask 4.
 */
bool kernel_writes_samples(const struct event *event)
{
	bool is_branches = is_raw(event, INTEL_BRANCHES) || is_raw(event, INTEL_BRANCH_MISSES) ||
			   (event->attr.type == PERF_TYPE_HARDWARE &&
			    (config_of(event) == PERF_COUNT_HW_BRANCH_INSTRUCTIONS ||
			     config_of(event) == PERF_COUNT_HW_BRANCH_MISSES));
	struct pmu pmu;

	return !is_branches || !event->attr.precise_ip || !find_pmu(event, &pmu) ||
	       (!strstr(pmu.model, "haswell") && !strstr(pmu.model, "skylake"));
}

/* x86_pmu_filter(): an event is scheduled only while its task is on one of its PMU's CPUs. */
bool kernel_always_schedules(const struct event *event)
{
	struct pmu pmu;
	cpu_set_t cpus;

	if (event->cpu >= 0 || !find_pmu(event, &pmu) ||
	    sched_getaffinity(event->pid, sizeof(cpus), &cpus))
		return true;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus) && (cpu < pmu.first_cpu || cpu > pmu.last_cpu))
			return false;
	return true;
}
