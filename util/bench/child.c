// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bench/child.h"

#include <unistd.h>

#ifdef __x86_64__

#include <asm/prctl.h>
#include <cpuid.h>
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* Once a snippet has run, %fs is not the C library's: no TLS, so no stack guard either. */
#define BARE __attribute__((no_stack_protector, no_sanitize("address", "undefined")))

#define HWCAP2_HAS_FSGSBASE 2
#define MXCSR_FLUSH_DENORMALS 0x9fc0
#define X87_DEFAULT_CONTROL 0x37f
#define DOUBLE_ONE 0x3ff0000000000000
#define REGISTER_SPACING 0x1140 /* no two share a page, a cache set or their low 12 bits */

enum { RAX, RCX, RDX, RBX, RSP };

/* The image that xrstor and fxrstor load. What it does not name gets its initial value. */
struct fpu_image {
	u16 x87_control, unused[11];
	u32 mxcsr, mxcsr_mask;
	u64 x87[16], xmm[32], reserved[12];
	u64 components;
	u8 extended[16384];
};

struct control_page {
	u64 rax, rdx, start, loops;
	void (*leave)(void);
	u64 host_stack, entry;
	u64 has_xsave;
	u64 registers[16];
	struct fpu_image fpu __attribute__((aligned(64)));
	bool has_fsgsbase;
	struct mailbox *mailbox;
	u8 signal_stack[1 << 17];
};

#define control ((struct control_page *)CONTROL_BASE)

_Static_assert(offsetof(struct control_page, leave) == CONTROL_LEAVE - CONTROL_BASE &&
		       offsetof(struct control_page, registers) == 64 &&
		       offsetof(struct control_page, fpu) == 192,
	       "the assembly below knows these offsets");

#define STRING_OF(x) #x
#define EXPANDED(x) STRING_OF(x)

/* Runs the program at control->entry from a clean state, and gives the time stamp at its end. */
u64 bench_enter(void);
void bench_leave(void);
/* The only place from which the filter lets a system call through. */
long bench_system_call(long first, long second, long third, long number);
extern const char bench_system_call_end[];

/* clang-format off */
__asm__(".pushsection .text\n"
	".set .Lcontrol, " EXPANDED(CONTROL_BASE) "\n"
	/* fninit does not wait, so it drops a pending x87 exception instead of raising it. */
	".Lreset_fpu:\n"
	"	fninit\n"
	"	cmpq $0, .Lcontrol + 56\n"
	"	je 1f\n"
	"	mov $0x2e7, %eax\n" /* x87, SSE, AVX, AVX-512, protection keys */
	"	xor %edx, %edx\n"
	"	xrstor .Lcontrol + 192\n"
	"	ret\n"
	"1:	fxrstor .Lcontrol + 192\n"
	"	ret\n"

	".globl bench_enter, bench_leave, bench_system_call, bench_system_call_end\n"
	"bench_enter:\n"
	"	push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15\n"
	"	call .Lreset_fpu\n"
	"	fld1; fld1; fld1; fld1\n"
	"	mov %rsp, .Lcontrol + 40\n"
	"	mov $.Lcontrol + 64, %esp\n"
	"	pop %rax; pop %rcx; pop %rdx; pop %rbx; pop %rbp; pop %rbp; pop %rsi; pop %rdi\n"
	"	pop %r8; pop %r9; pop %r10; pop %r11; pop %r12; pop %r13; pop %r14; pop %r15\n"
	"	mov .Lcontrol + 96, %rsp\n"
	"	test %rsp, %rsp\n"
	"	jmp *.Lcontrol + 48\n"

	"bench_leave:\n"
	"	mov .Lcontrol + 40, %rsp\n"
	"	push $0x202; popfq\n" /* the direction and alignment-check flags */
	"	shl $32, %rdx\n"
	"	lea (%rax, %rdx), %rbx\n"
	"	call .Lreset_fpu\n"
	"	mov %rbx, %rax\n"
	"	pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx\n"
	"	ret\n"

	"bench_system_call:\n"
	"	mov %rcx, %rax\n"
	"	syscall\n"
	"bench_system_call_end:\n"
	"	ret\n"
	".popsection\n");
/* clang-format on */

BARE static _Noreturn void leave_process(void)
{
	for (;;)
		bench_system_call(0, 0, 0, SYS_exit_group);
}

BARE static void on_signal(int signo, siginfo_t *info, void *context)
{
	volatile struct fault *fault = &control->mailbox->fault;

	fault->code = info->si_code;
	fault->address = (uintptr_t)info->si_addr;
	fault->pc = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
	fault->signo = signo;
	leave_process();
}

BARE static void reset_segments(void)
{
	u64 base = SCRATCH_SEGMENTS;

	__asm__ volatile("mov %0, %%ds; mov %0, %%es" : : "r"(0));
	if (control->has_fsgsbase) {
		__asm__ volatile("wrfsbase %0; wrgsbase %0" : : "r"(base));
		return;
	}
	bench_system_call(ARCH_SET_FS, base, 0, SYS_arch_prctl);
	bench_system_call(ARCH_SET_GS, base, 0, SYS_arch_prctl);
}

BARE static void run_rounds(struct mailbox *mailbox)
{
	for (u32 round = 0; round < mailbox->rounds; round++) {
		for (u32 slot = 0; slot < NR_SLOTS; slot++) {
			u64 begin = __builtin_ia32_rdtsc(), end;

			if (!(mailbox->slots & BIT(slot)))
				continue;
			control->entry = CODE_BASE + slot * SLOT_SIZE;
			control->loops = mailbox->loops[slot];
			reset_segments();
			end = bench_enter();
			mailbox->ticks[slot][round] = end - control->start;
			mailbox->ticks_with_setup[round] = end - begin;
		}
	}
}

BARE static _Noreturn void serve(int channel)
{
	char byte = 0;

	while (bench_system_call(channel, (long)&byte, 1, SYS_write) == 1 &&
	       bench_system_call(channel, (long)&byte, 1, SYS_read) == 1)
		run_rounds(control->mailbox);
	leave_process();
}

static void *map_at(u64 address, size_t size, int flags)
{
	void *wanted = (void *)address;

	flags |= MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
	return mmap(wanted, size, PROT_READ | PROT_WRITE, flags, -1, 0) == wanted ? wanted : NULL;
}

/* Each word holds its own address, so that a loaded pointer is as good as the one before. */
static bool map_scratch(u64 address, size_t size)
{
	u64 *words = map_at(address, size, MAP_POPULATE);

	for (size_t i = 0; words && i < size / sizeof(*words); i++)
		words[i] = address + i * sizeof(*words);
	return words;
}

static bool map_data(const struct snippet *snippet)
{
	void *data;

	if (!snippet || !snippet->data.len)
		return true;
	/* With room for --mode throughput, which spreads an operand out. */
	data = map_at(snippet->data_address, snippet->data.len + 0x1000, MAP_POPULATE);
	return data && memcpy(data, snippet->data.buf, snippet->data.len);
}

static bool map_memory(const struct child_config *config)
{
	void *code = map_at(CODE_BASE, CODE_SIZE, MAP_NORESERVE);

	if (!code || !map_at(CONTROL_BASE, sizeof(*control), 0) ||
	    !map_scratch(SCRATCH_BASE, SCRATCH_SIZE) || !map_data(config->snippet) ||
	    !map_data(config->setup) ||
	    mremap(config->code, CODE_SIZE, CODE_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, code) != code)
		return false;
	/* One that cannot be mapped shows as the fault that asked for it. */
	for (size_t i = 0; i < config->nr_extra_regions; i++) {
		u64 start = config->extra_regions[i], lowest = MAX(start, 0x10000);

		map_scratch(lowest, start + EXTRA_REGION_SIZE - lowest);
	}
	return !mprotect(code, CODE_SIZE, PROT_READ | PROT_EXEC);
}

static void fill_control(const struct child_config *config)
{
	unsigned int eax, ebx, ecx = 0, edx;

	__get_cpuid(1, &eax, &ebx, &ecx, &edx);
	control->has_xsave = ecx & bit_OSXSAVE;
	control->has_fsgsbase = getauxval(AT_HWCAP2) & HWCAP2_HAS_FSGSBASE;
	control->mailbox = config->mailbox;
	control->leave = bench_leave;

	for (int i = 0; i < 16; i++)
		control->registers[i] = SCRATCH_POINTERS + (i + 1) * REGISTER_SPACING;
	control->registers[RDX] = SCRATCH_POINTERS; /* the least, so that div does not overflow */
	control->registers[RSP] = SCRATCH_STACK;
	for (int i = 0; i < 16; i++)
		if (config->snippet->zeroed_registers & BIT(i))
			control->registers[i] = 0;

	control->fpu.x87_control = X87_DEFAULT_CONTROL;
	control->fpu.mxcsr = MXCSR_FLUSH_DENORMALS;
	control->fpu.components = 3; /* x87 and SSE */
	for (size_t i = 0; i < ARRAY_SIZE(control->fpu.xmm); i++)
		control->fpu.xmm[i] = DOUBLE_ONE;
}

static bool catch_signals(void)
{
	static const int caught[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGALRM };
	stack_t stack = { .ss_sp = control->signal_stack,
			  .ss_size = sizeof(control->signal_stack) };
	struct sigaction action = { .sa_sigaction = on_signal,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };
	sigset_t none;

	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		if (sigaction(caught[i], &action, NULL) < 0)
			return false;
	sigemptyset(&none);
	return !sigaltstack(&stack, NULL) && !sigprocmask(SIG_SETMASK, &none, NULL);
}

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define REQUIRE(value) \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0), BPF_STMT(BPF_RET, SECCOMP_RET_TRAP)
#define ALLOW(value) \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)

static bool forbid_system_calls(void)
{
	u64 pc = (uintptr_t)bench_system_call_end;
	struct sock_filter rules[] = {
		LOAD(offsetof(struct seccomp_data, arch)),
		REQUIRE(AUDIT_ARCH_X86_64),
		LOAD(offsetof(struct seccomp_data, instruction_pointer)),
		REQUIRE((u32)pc),
		LOAD(offsetof(struct seccomp_data, instruction_pointer) + 4),
		REQUIRE(pc >> 32),
		LOAD(offsetof(struct seccomp_data, nr)),
		ALLOW(SYS_read),
		ALLOW(SYS_write),
		ALLOW(SYS_arch_prctl),
		ALLOW(SYS_exit_group),
		BPF_STMT(BPF_RET, SECCOMP_RET_TRAP),
	};
	struct sock_fprog filter = { ARRAY_SIZE(rules), rules };

	/* Without SPEC_ALLOW, some kernels would stop loads from passing stores in here. */
	return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	       !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
			&filter);
}

static _Noreturn void give_up(const struct child_config *config, const char *step)
{
	config->mailbox->start_errno = errno;
	config->mailbox->start_step = step;
	_exit(1);
}

BARE void child_main(const struct child_config *config)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	if (!map_memory(config))
		give_up(config, "map memory for the snippet");
	fill_control(config);
	if (!catch_signals())
		give_up(config, "catch the snippet's signals");
	if (!forbid_system_calls())
		give_up(config, "forbid system calls with seccomp");
	serve(config->channel);
}

#else

void child_main(const struct child_config *config)
{
	config->mailbox->start_step = "run x86-64 code on this machine";
	_exit(1);
}

#endif
