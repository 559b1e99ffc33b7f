// SPDX-License-Identifier: GPL-2.0-or-later
/* What perf calls the numbers of the ABI. */
#include "util/data/layout.h"

#define LOOK_UP(names, index) ((index) < ARRAY_SIZE(names) ? (names)[index] : NULL)

const char *feature_name(unsigned int bit)
{
	static const char *const names[FEATURE_LAST] = {
		NULL,
		"TRACING_DATA",
		"BUILD_ID",
		"HOSTNAME",
		"OSRELEASE",
		"VERSION",
		"ARCH",
		"NRCPUS",
		"CPUDESC",
		"CPUID",
		"TOTAL_MEM",
		"CMDLINE",
		"EVENT_DESC",
		"CPU_TOPOLOGY",
		"NUMA_TOPOLOGY",
		"BRANCH_STACK",
		"PMU_MAPPINGS",
		"GROUP_DESC",
		"AUXTRACE",
		"STAT",
		"CACHE",
		"SAMPLE_TIME",
		"MEM_TOPOLOGY",
		"CLOCKID",
		"DIR_FORMAT",
		"BPF_PROG_INFO",
		"BPF_BTF",
		"COMPRESSED",
		"CPU_PMU_CAPS",
		"CLOCK_DATA",
		"HYBRID_TOPOLOGY",
		"PMU_CAPS",
	};

	return LOOK_UP(names, bit);
}

const char *record_type_name(u32 type)
{
	static const char *const kernel[PERF_RECORD_MAX] = {
		NULL,
		"MMAP",
		"LOST",
		"COMM",
		"EXIT",
		"THROTTLE",
		"UNTHROTTLE",
		"FORK",
		"READ",
		"SAMPLE",
		"MMAP2",
		"AUX",
		"ITRACE_START",
		"LOST_SAMPLES",
		"SWITCH",
		"SWITCH_CPU_WIDE",
		"NAMESPACES",
		"KSYMBOL",
		"BPF_EVENT",
		"CGROUP",
		"TEXT_POKE",
		"AUX_OUTPUT_HW_ID",
		"CALLCHAIN_DEFERRED",
	};
	static const char *const tool[PERF_RECORD_HEADER_MAX - PERF_RECORD_USER_TYPE_START] = {
		"ATTR",		  "EVENT_TYPE",	   "TRACING_DATA",     "BUILD_ID",
		"FINISHED_ROUND", "ID_INDEX",	   "AUXTRACE_INFO",    "AUXTRACE",
		"AUXTRACE_ERROR", "THREAD_MAP",	   "CPU_MAP",	       "STAT_CONFIG",
		"STAT",		  "STAT_ROUND",	   "EVENT_UPDATE",     "TIME_CONV",
		"FEATURE",	  "COMPRESSED",	   "FINISHED_INIT",    "COMPRESSED2",
		"BPF_METADATA",	  "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN",
	};

	if (type < PERF_RECORD_USER_TYPE_START)
		return LOOK_UP(kernel, type);
	return LOOK_UP(tool, type - PERF_RECORD_USER_TYPE_START);
}

const char *branch_type_name(const struct branch_entry *entry)
{
	static const char *const types[] = {
		NULL,	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX",
	};
	static const char *const new_types[] = {
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
		"ARCH_2",     "ARCH_3",	    "ARCH_4",	  "ARCH_5",
	};
	size_t type = entry->type, new_type = entry->new_type;

	return type == PERF_BR_EXTEND_ABI ? LOOK_UP(new_types, new_type) : LOOK_UP(types, type);
}

const char *branch_spec_name(const struct branch_entry *entry)
{
	static const char *const names[] = {
		NULL,
		"SPEC_WRONG_PATH",
		"NON_SPEC_CORRECT_PATH",
		"SPEC_CORRECT_PATH",
	};

	return names[entry->spec];
}

static void name_cache_event(struct out *name, u64 config)
{
	static const char *const caches[] = {
		"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
	};
	static const char *const accesses[] = { "loads", "stores", "prefetches" };
	static const char *const misses[] = { "load-misses", "store-misses", "prefetch-misses" };
	u8 cache = config, operation = config >> 8, result = config >> 16;

	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(accesses))
		out_str(name, "unknown-cache");
	else
		out_printf(name, "%s-%s", caches[cache], (result ? misses : accesses)[operation]);
}

static void name_event(struct out *name, const struct perf_event_attr *attr)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
	};

	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		out_str(name,
			LOOK_UP(hardware, attr->config & PERF_HW_EVENT_MASK) ?: "unknown-hardware");
		break;
	case PERF_TYPE_SOFTWARE:
		out_str(name, LOOK_UP(software, attr->config) ?: "unknown-software");
		break;
	case PERF_TYPE_TRACEPOINT:
		out_printf(name, "tracepoint %" PRIu64, attr->config);
		break;
	case PERF_TYPE_HW_CACHE:
		name_cache_event(name, attr->config);
		break;
	case PERF_TYPE_RAW:
		out_printf(name, "raw 0x%" PRIx64, attr->config);
		break;
	case PERF_TYPE_BREAKPOINT:
		out_printf(name, "mem:0x%" PRIx64, attr->bp_addr);
		break;
	default:
		out_printf(name, "type %u config 0x%" PRIx64, attr->type, attr->config);
	}
}

const char *event_default_name(const struct perf_event_attr *attr, struct arena *arena)
{
	bool some_modes = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	/* By default, an event with modifiers counts in guests and a plain one does not. */
	bool unusual_guests = attr->exclude_guest == (some_modes || attr->precise_ip);
	struct out name = { 0 };
	const char *result;
	size_t bare_len;

	name_event(&name, attr);
	bare_len = name.len;
	out_char(&name, ':');
	if (some_modes) {
		out_repeat(&name, 'k', !attr->exclude_kernel);
		out_repeat(&name, 'u', !attr->exclude_user);
		out_repeat(&name, 'h', !attr->exclude_hv);
	}
	out_repeat(&name, 'p', attr->precise_ip);
	if (attr->exclude_host || unusual_guests) {
		out_repeat(&name, 'H', !attr->exclude_host);
		out_repeat(&name, 'G', !attr->exclude_guest);
	}
	if (name.len == bare_len + 1 || attr->type == PERF_TYPE_TRACEPOINT)
		name.len = bare_len;
	result = arena_strdup(arena, out_string(&name));
	out_free(&name);
	return result;
}
