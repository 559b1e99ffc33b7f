#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016 # $ marks an immediate
load common
load lib/bench

# fails_with SNIPPET MESSAGE [OPTION...]: and the next snippet is measured.
fails_with() {
	bench 1 "${@:3}" "$1" 'imul %rax,%rax'
	assert_equal "$(field 0 cycles)" None
	assert_contains "$(field 0 error)" "$2"
	assert_is_imul 1
}

# is_undone CHECK WRECK: CHECK, as the setup of every run, jumps to 8f if WRECK has left a trace.
is_undone() {
	local guard="$1; jmp 9f; 8: ud2; 9:"
	bench 0 --setup "$guard" "$2" 'imul %rax,%rax'
	assert_is_imul 1
	# The check does see the damage.
	bench 1 --setup "$2; $guard" nop
	assert_contains "$(field 0 error)" "SIG"
}

@test "ud2 is reported with its offset" {
	fails_with 'nop; add %rax,%rbx; ud2' "SIGILL at 'ud2' (offset 4)"
}

@test "a wild store is reported with its address" {
	fails_with 'movq $1,0x1238' "SIGSEGV at 'movq \$1, 0x1238' (offset 0): it may not access 0x1238"
}

@test "a snippet cannot overwrite its code" {
	fails_with 'movb $0,0(%rip)' SIGSEGV
}

@test "a division by zero" {
	fails_with 'xor %ecx,%ecx; div %rcx' "SIGFPE at 'divq %rcx' (offset 2): a division by zero"
}

@test "an endless loop" {
	fails_with 'nop; 1: jmp 1b' "timed out after 0.3 s at 'jmp 1' (offset 1)" --timeout 0.3
}

@test "a system call does not happen" {
	# mkdir("x"), and a write, which the harness itself may make
	fails_with 'movl $0x78,(%rdi); mov $83,%eax; syscall' "SIGSYS at 'syscall' (offset 11)"
	[[ ! -e x ]]
	fails_with 'mov $1,%eax; mov $1,%edi; mov $8,%edx; syscall' SIGSYS
	fails_with 'mov $20,%eax; int $0x80' "at 'int \$0x80' (offset 5)"
}

@test "an instruction that the CPU lacks" {
	local snippet='pfadd %mm0,%mm1'
	! grep -qw 3dnow /proc/cpuinfo || snippet='vpaddd %zmm0,%zmm0,%zmm0'
	fails_with "$snippet" 'this CPU does not run that instruction'
}

@test "privileged instructions, breakpoints and wild jumps" {
	fails_with hlt "SIGSEGV at 'hlt' (offset 0): a privileged instruction"
	fails_with 'nop; int3' "SIGTRAP at 'int3' (offset 1)"
	fails_with 'pushf; orw $0x100,(%rsp); popf; nop' SIGTRAP
	fails_with 'jmp *%rax' 'outside the snippet'
}

@test "a crash is reported without a stack or a thread pointer" {
	fails_with 'xor %esp,%esp; mov %esp,%fs; push %rax' "SIGSEGV at 'pushq %rax' (offset 4)"
}

@test "a crash in the setup says so" {
	bench 1 --setup 'nop; ud2' nop
	assert_contains "$(field 0 error)" "'ud2' (offset 1) of the setup"
}

@test "every register may be clobbered, and starts as a pointer again" {
	local register check='' wreck=''
	for register in r{ax,bx,cx,dx,si,di,bp,sp} r{8..15}; do
		check+="cmp (%$register),%$register; jne 8f;"
		wreck+="mov \$0,%$register;"
	done
	is_undone "$check" "$wreck"
}

@test "the direction flag is cleared" {
	is_undone 'pushf; testw $0x400,(%rsp); jnz 8f' std
}

@test "the alignment check is cleared" {
	is_undone 'mov 1(%rbx),%rax' 'pushf; orl $0x40000,(%rsp); popf'
}

@test "MXCSR is restored" {
	is_undone 'stmxcsr (%rbx); cmpl $0x9fc0,(%rbx); jne 8f' 'movl $0x6000,(%rcx); ldmxcsr (%rcx)'
}

@test "a pending x87 exception is flushed" {
	local pend='fnstenv (%rbx); andw $~4,(%rbx); orw $0x8084,4(%rbx); fldenv (%rbx)'
	is_undone 'fwait; fnstcw (%rcx); cmpw $0x37f,(%rcx); jne 8f' "fnclex; $pend"
}

@test "the x87 stack is restored after MMX code" {
	is_undone 'fld1; fucomip %st(1),%st; jp 8f; jne 8f' 'pxor %mm0,%mm0'
}

@test "vector registers are restored" {
	is_undone 'cvttsd2si %xmm9,%eax; cmp $1,%eax; jne 8f' 'pxor %xmm9,%xmm9'
	grep -qw avx /proc/cpuinfo || return 0
	is_undone 'vextractf128 $1,%ymm3,%xmm0; ptest %xmm0,%xmm0; jnz 8f' \
		'vinsertf128 $1,%xmm1,%ymm3,%ymm3'
}

@test "segment bases are restored" {
	local check='mov %fs:0,%rax; mov %gs:0,%rax'
	is_undone "$check" 'mov %ss,%eax; mov %eax,%fs; mov %eax,%gs'
	grep -qw fsgsbase /proc/cpuinfo || return 0
	is_undone "$check" 'xor %eax,%eax; wrfsbase %rax; wrgsbase %rax'
}

@test "the sanitizers find nothing" {
	[[ -x $BRPERF_ASAN ]] || skip "there is no sanitized build"
	BRPERF=$BRPERF_ASAN bench 1 ud2 'bad %rax' 'jmp away' 'imul rax, rax'
	assert_is_imul 3
	# shellcheck disable=SC2154 # run sets it
	assert_equal "$stderr" "brperf: 3 of 4 could not be measured"
}
