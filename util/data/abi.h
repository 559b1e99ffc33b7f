/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The structures and constants of perf_event and perf.data. */
#ifndef BRPERF_DATA_ABI_H
#define BRPERF_DATA_ABI_H

#include "util/base/types.h"

/*
 * The perf_event ABI, under the kernel's names. The system's <linux/perf_event.h> may predate
 * branch counters, so include this instead of it, never both.
 */

enum {
	PERF_TYPE_HARDWARE,
	PERF_TYPE_SOFTWARE,
	PERF_TYPE_TRACEPOINT,
	PERF_TYPE_HW_CACHE,
	PERF_TYPE_RAW,
	PERF_TYPE_BREAKPOINT,
	PERF_TYPE_MAX,
};

/* On a hybrid CPU, the config of a hardware or cache event names its PMU in the upper half. */
#define PERF_PMU_TYPE_SHIFT 32
#define PERF_HW_EVENT_MASK 0xffffffff

enum {
	PERF_COUNT_HW_CPU_CYCLES,
	PERF_COUNT_HW_INSTRUCTIONS,
	PERF_COUNT_HW_CACHE_REFERENCES,
	PERF_COUNT_HW_CACHE_MISSES,
	PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	PERF_COUNT_HW_BRANCH_MISSES,
	PERF_COUNT_HW_BUS_CYCLES,
	PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
	PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
	PERF_COUNT_HW_REF_CPU_CYCLES,
};

enum {
	PERF_COUNT_SW_CPU_CLOCK,
	PERF_COUNT_SW_TASK_CLOCK,
	PERF_COUNT_SW_PAGE_FAULTS,
	PERF_COUNT_SW_CONTEXT_SWITCHES,
	PERF_COUNT_SW_CPU_MIGRATIONS,
	PERF_COUNT_SW_PAGE_FAULTS_MIN,
	PERF_COUNT_SW_PAGE_FAULTS_MAJ,
	PERF_COUNT_SW_ALIGNMENT_FAULTS,
	PERF_COUNT_SW_EMULATION_FAULTS,
	PERF_COUNT_SW_DUMMY,
	PERF_COUNT_SW_BPF_OUTPUT,
	PERF_COUNT_SW_CGROUP_SWITCHES,
};

#define PERF_SAMPLE_IP BIT(0)
#define PERF_SAMPLE_TID BIT(1)
#define PERF_SAMPLE_TIME BIT(2)
#define PERF_SAMPLE_ADDR BIT(3)
#define PERF_SAMPLE_READ BIT(4)
#define PERF_SAMPLE_CALLCHAIN BIT(5)
#define PERF_SAMPLE_ID BIT(6)
#define PERF_SAMPLE_CPU BIT(7)
#define PERF_SAMPLE_PERIOD BIT(8)
#define PERF_SAMPLE_STREAM_ID BIT(9)
#define PERF_SAMPLE_RAW BIT(10)
#define PERF_SAMPLE_BRANCH_STACK BIT(11)
#define PERF_SAMPLE_REGS_USER BIT(12)
#define PERF_SAMPLE_STACK_USER BIT(13)
#define PERF_SAMPLE_WEIGHT BIT(14)
#define PERF_SAMPLE_DATA_SRC BIT(15)
#define PERF_SAMPLE_IDENTIFIER BIT(16)
#define PERF_SAMPLE_TRANSACTION BIT(17)
#define PERF_SAMPLE_REGS_INTR BIT(18)
#define PERF_SAMPLE_PHYS_ADDR BIT(19)
#define PERF_SAMPLE_AUX BIT(20)
#define PERF_SAMPLE_CGROUP BIT(21)
#define PERF_SAMPLE_DATA_PAGE_SIZE BIT(22)
#define PERF_SAMPLE_CODE_PAGE_SIZE BIT(23)
#define PERF_SAMPLE_WEIGHT_STRUCT BIT(24)

#define PERF_SAMPLE_BRANCH_USER BIT(0)
#define PERF_SAMPLE_BRANCH_KERNEL BIT(1)
#define PERF_SAMPLE_BRANCH_HV BIT(2)
#define PERF_SAMPLE_BRANCH_ANY BIT(3)
#define PERF_SAMPLE_BRANCH_ANY_CALL BIT(4)
#define PERF_SAMPLE_BRANCH_ANY_RETURN BIT(5)
#define PERF_SAMPLE_BRANCH_IND_CALL BIT(6)
#define PERF_SAMPLE_BRANCH_ABORT_TX BIT(7)
#define PERF_SAMPLE_BRANCH_IN_TX BIT(8)
#define PERF_SAMPLE_BRANCH_NO_TX BIT(9)
#define PERF_SAMPLE_BRANCH_COND BIT(10)
#define PERF_SAMPLE_BRANCH_CALL_STACK BIT(11)
#define PERF_SAMPLE_BRANCH_IND_JUMP BIT(12)
#define PERF_SAMPLE_BRANCH_CALL BIT(13)
#define PERF_SAMPLE_BRANCH_NO_FLAGS BIT(14)
#define PERF_SAMPLE_BRANCH_NO_CYCLES BIT(15)
#define PERF_SAMPLE_BRANCH_TYPE_SAVE BIT(16)
#define PERF_SAMPLE_BRANCH_HW_INDEX BIT(17)
#define PERF_SAMPLE_BRANCH_PRIV_SAVE BIT(18)
#define PERF_SAMPLE_BRANCH_COUNTERS BIT(19)
#define PERF_SAMPLE_BRANCH_PLM_ALL \
	(PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV)

#define PERF_FORMAT_TOTAL_TIME_ENABLED BIT(0)
#define PERF_FORMAT_TOTAL_TIME_RUNNING BIT(1)
#define PERF_FORMAT_ID BIT(2)
#define PERF_FORMAT_GROUP BIT(3)
#define PERF_FORMAT_LOST BIT(4)

enum {
	PERF_BR_UNKNOWN,
	PERF_BR_COND,
	PERF_BR_UNCOND,
	PERF_BR_IND,
	PERF_BR_CALL,
	PERF_BR_IND_CALL,
	PERF_BR_RET,
	PERF_BR_SYSCALL,
	PERF_BR_SYSRET,
	PERF_BR_COND_CALL,
	PERF_BR_COND_RET,
	PERF_BR_ERET,
	PERF_BR_IRQ,
	PERF_BR_SERROR,
	PERF_BR_NO_TX,
	PERF_BR_EXTEND_ABI, /* see new_type */
};

enum {
	PERF_BR_SPEC_NA,
	PERF_BR_SPEC_WRONG_PATH,
	PERF_BR_NON_SPEC_CORRECT_PATH,
	PERF_BR_SPEC_CORRECT_PATH,
};

enum { PERF_BR_PRIV_UNKNOWN, PERF_BR_PRIV_USER, PERF_BR_PRIV_KERNEL, PERF_BR_PRIV_HV };

struct branch_entry {
	u64 from, to;
	union {
		u64 flags;
		struct {
			u64 mispred : 1, predicted : 1, in_tx : 1, abort : 1, cycles : 16, type : 4,
				spec : 2, new_type : 4, priv : 3, not_taken : 1, reserved : 30;
		};
	};
};

#define PERF_ATTR_SIZE_VER0 64
#define PERF_ATTR_SIZE_VER1 72
#define PERF_ATTR_SIZE_VER2 80
#define PERF_ATTR_SIZE_VER3 96
#define PERF_ATTR_SIZE_VER4 104
#define PERF_ATTR_SIZE_VER5 112
#define PERF_ATTR_SIZE_VER6 120
#define PERF_ATTR_SIZE_VER7 128
#define PERF_ATTR_SIZE_VER8 136

struct perf_event_attr {
	u32 type;
	u32 size;
	u64 config;
	union {
		u64 sample_period, sample_freq;
	};
	u64 sample_type;
	u64 read_format;
	union {
		u64 flags;
		struct {
			u64 disabled : 1, inherit : 1, pinned : 1, exclusive : 1, exclude_user : 1,
				exclude_kernel : 1, exclude_hv : 1, exclude_idle : 1, mmap : 1,
				comm : 1, freq : 1, inherit_stat : 1, enable_on_exec : 1, task : 1,
				watermark : 1, precise_ip : 2, mmap_data : 1, sample_id_all : 1,
				exclude_host : 1, exclude_guest : 1, exclude_callchain_kernel : 1,
				exclude_callchain_user : 1, mmap2 : 1, comm_exec : 1,
				use_clockid : 1, context_switch : 1, write_backward : 1,
				namespaces : 1, ksymbol : 1, bpf_event : 1, aux_output : 1,
				cgroup : 1, text_poke : 1, build_id : 1, inherit_thread : 1,
				remove_on_exec : 1, sigtrap : 1, reserved_1 : 26;
		};
	};
	union {
		u32 wakeup_events, wakeup_watermark;
	};
	u32 bp_type;
	union {
		u64 bp_addr, config1;
	};
	union {
		u64 bp_len, config2;
	};
	u64 branch_sample_type;
	u64 sample_regs_user;
	u32 sample_stack_user;
	s32 clockid;
	u64 sample_regs_intr;
	u32 aux_watermark;
	u16 sample_max_stack;
	u16 reserved_2;
	u32 aux_sample_size;
	u32 aux_action;
	u64 sig_data;
	u64 config3;
};

_Static_assert(sizeof(struct perf_event_attr) == PERF_ATTR_SIZE_VER8, "the kernel's layout");

struct perf_event_header {
	u32 type;
	u16 misc;
	u16 size;
};

enum {
	PERF_RECORD_MMAP = 1,
	PERF_RECORD_LOST,
	PERF_RECORD_COMM,
	PERF_RECORD_EXIT,
	PERF_RECORD_THROTTLE,
	PERF_RECORD_UNTHROTTLE,
	PERF_RECORD_FORK,
	PERF_RECORD_READ,
	PERF_RECORD_SAMPLE,
	PERF_RECORD_MMAP2,
	PERF_RECORD_AUX,
	PERF_RECORD_ITRACE_START,
	PERF_RECORD_LOST_SAMPLES,
	PERF_RECORD_SWITCH,
	PERF_RECORD_SWITCH_CPU_WIDE,
	PERF_RECORD_NAMESPACES,
	PERF_RECORD_KSYMBOL,
	PERF_RECORD_BPF_EVENT,
	PERF_RECORD_CGROUP,
	PERF_RECORD_TEXT_POKE,
	PERF_RECORD_AUX_OUTPUT_HW_ID,
	PERF_RECORD_CALLCHAIN_DEFERRED,
	PERF_RECORD_MAX,

	/* From here on they come from the recording tool, and carry no sample id. */
	PERF_RECORD_USER_TYPE_START = 64,
	PERF_RECORD_HEADER_ATTR = 64,
	PERF_RECORD_HEADER_EVENT_TYPE,
	PERF_RECORD_HEADER_TRACING_DATA,
	PERF_RECORD_HEADER_BUILD_ID,
	PERF_RECORD_FINISHED_ROUND,
	PERF_RECORD_ID_INDEX,
	PERF_RECORD_AUXTRACE_INFO,
	PERF_RECORD_AUXTRACE,
	PERF_RECORD_AUXTRACE_ERROR,
	PERF_RECORD_THREAD_MAP,
	PERF_RECORD_CPU_MAP,
	PERF_RECORD_STAT_CONFIG,
	PERF_RECORD_STAT,
	PERF_RECORD_STAT_ROUND,
	PERF_RECORD_EVENT_UPDATE,
	PERF_RECORD_TIME_CONV,
	PERF_RECORD_HEADER_FEATURE,
	PERF_RECORD_COMPRESSED,
	PERF_RECORD_FINISHED_INIT,
	PERF_RECORD_COMPRESSED2,
	PERF_RECORD_BPF_METADATA,
	PERF_RECORD_SCHEDSTAT_CPU,
	PERF_RECORD_SCHEDSTAT_DOMAIN,
	PERF_RECORD_HEADER_MAX,
};

#define PERF_RECORD_MISC_CPUMODE_MASK 7
enum {
	PERF_RECORD_MISC_CPUMODE_UNKNOWN,
	PERF_RECORD_MISC_KERNEL,
	PERF_RECORD_MISC_USER,
	PERF_RECORD_MISC_HYPERVISOR,
	PERF_RECORD_MISC_GUEST_KERNEL,
	PERF_RECORD_MISC_GUEST_USER,
};

#define PERF_RECORD_MISC_MMAP_DATA (1 << 13)
#define PERF_RECORD_MISC_COMM_EXEC (1 << 13)
#define PERF_RECORD_MISC_FORK_EXEC (1 << 13) /* synthesised: the maps are not the parent's */
#define PERF_RECORD_MISC_SWITCH_OUT (1 << 13)
#define PERF_RECORD_MISC_EXACT_IP (1 << 14)
#define PERF_RECORD_MISC_SWITCH_OUT_PREEMPT (1 << 14)
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#define PERF_RECORD_MISC_BUILD_ID_SIZE (1 << 15)
#define PERF_RECORD_MISC_LOST_SAMPLES_BPF (1 << 15)

#define PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER 1

/* Markers in a call chain: what follows ran in this mode. */
#define PERF_SAMPLE_REGS_ABI_SIMD BIT(2)

#define PERF_CONTEXT_HV ((u64)-32)
#define PERF_CONTEXT_KERNEL ((u64)-128)
#define PERF_CONTEXT_USER ((u64)-512)
#define PERF_CONTEXT_USER_DEFERRED ((u64)-640)
#define PERF_CONTEXT_GUEST ((u64)-2048)
#define PERF_CONTEXT_GUEST_KERNEL ((u64)-2176)
#define PERF_CONTEXT_GUEST_USER ((u64)-2560)
#define PERF_CONTEXT_MAX ((u64)-4095)

/* The first page of a ring buffer. */
struct perf_event_mmap_page {
	u32 version, compat_version;
	u32 lock, index;
	s64 offset;
	u64 time_enabled, time_running;
	u64 capabilities;
	u16 pmc_width, time_shift;
	u32 time_mult;
	u64 time_offset, time_zero;
	u32 size, reserved_1;
	u64 time_cycles, time_mask;
	u8 reserved[116 * 8];
	u64 data_head, data_tail, data_offset, data_size;
	u64 aux_head, aux_tail, aux_offset, aux_size;
};

_Static_assert(offsetof(struct perf_event_mmap_page, data_head) == 1024, "the kernel's layout");

/* These need <sys/ioctl.h>. */
#define PERF_EVENT_IOC_ENABLE _IO('$', 0)
#define PERF_EVENT_IOC_DISABLE _IO('$', 1)
#define PERF_EVENT_IOC_REFRESH _IO('$', 2)
#define PERF_EVENT_IOC_RESET _IO('$', 3)
#define PERF_EVENT_IOC_PERIOD _IOW('$', 4, u64)
#define PERF_EVENT_IOC_SET_OUTPUT _IO('$', 5)
#define PERF_EVENT_IOC_SET_FILTER _IOW('$', 6, char *)
#define PERF_EVENT_IOC_ID _IOR('$', 7, u64 *)
#define PERF_IOC_FLAG_GROUP 1
#define PERF_FLAG_FD_CLOEXEC 8UL

#endif
