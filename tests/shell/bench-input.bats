#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2016,SC2154 # $ marks an immediate; run sets stderr
load common
load lib/bench

IMUL=480fafc0

@test "AT&T, Intel and hexadecimal give the same code" {
	bench 0 'imul %rax,%rax' 'imul rax, rax # 100%' 'push 5; pop rax' movsl
	assert_equal "$(field 0 code) $(field 1 code) $(field 2 code) $(field 3 code)" \
		"$IMUL $IMUL 6a0558 a5"
	assert_is_imul 0
	bench 0 --hex $IMUL '0x48, 0x0F,0xaf c0 # imul' '\x48\x0f\xaf\xc0'
	assert_equal "$(field 0 code) $(field 1 code) $(field 2 code)" "$IMUL $IMUL $IMUL"
}

@test "--syntax overrules the guess" {
	bench 1 --syntax att 'inc rax'
	assert_contains "$(field 0 error)" "'rax' is neither a register nor a local label"
}

@test "files may have a BOM, CRLF, comments and no last newline" {
	printf '\xef\xbb\xbf# caf\xe9\r\n/* two\r\nlines */\r\n\timul %%rax,%%rax // why' >att.s
	printf '; 3%% faster\r\nimul rax, rax ; the chain\r\n' >intel.s
	bench 0 -f att.s -f intel.s -f - < <(cat att.s)
	assert_equal "$(field 0 code) $(field 1 code) $(field 2 code)" "$IMUL $IMUL $IMUL"
	assert_contains "$(field 1 notes)" "taken as a comment"
	echo 'nop; add %rax,%rbx' >late.s
	bench 0 -f late.s
	assert_equal "$(field 0 code)" 904801c3
}

@test "errors name the user's line" {
	printf '/* a\r\nb */ nop\r\n\tadd %%rax,%%rxx\r\nfrob\r\n' >bad.s
	bench 1 -f bad.s $'nop\nfrob %rax' 'add rax, rbx; xro rax, rbx'
	assert_matches "$(field 0 error)" '^bad.s:3: .*, in: add %rax,%rxx$'
	assert_contains "$(field 0 notes)" 'bad.s:4: '
	assert_matches "$(field 1 error)" '^line 2: .*frob'
	assert_contains "$(field 2 error)" xro
}

@test "what is not runnable code is refused, one by one" {
	printf 'n\0o\0p\0' >wide.s
	bench 1 -f absent.s -f wide.s '' 'call puts' '.fill 70000,1,0x90' 'nop; .section .x,"ax"; nop'
	assert_contains "$(field 0 error)" 'cannot open absent.s'
	assert_contains "$(field 1 error)" UTF-16
	assert_contains "$(field 2 error)" 'no code'
	assert_contains "$(field 3 error)" "'puts'"
	assert_contains "$(field 4 error)" 'longer than 65536 bytes'
	assert_contains "$(field 5 error)" 'several sections'
	bench 1 --hex 480 zz
	assert_contains "$(field 0 error)" "two hexadecimal digits at '0'"
}

@test "no shell sees the text, and the output stays text" {
	local text=$'nop # $(touch x) "\\ \e[31m'
	bench 0 "$text"
	assert_equal "$(field 0 snippet)" "$text"
	[[ ! -e x ]]
	bench 0 $'nop # \xff\t'
	assert_contains "$output" '"nop # \ufffd\u0009"'
	run -0 brperf bench "$text"
	assert_lacks "$output" $'\e'
	assert_matches "${lines[2]}" '^ +[0-9]+\.[0-9]{2} +\+-[0-9.]+  (clock|pmu|lbr) +nop'
}

@test "without an assembler, bytes still work" {
	run -1 env PATH=/nonexistent "$BRPERF" bench nop
	assert_contains "$output" 'install binutils'
	run -0 env PATH=/nonexistent "$BRPERF" bench --hex 90
}

@test "the setup's registers and flags reach the snippet, and its time does not" {
	bench 0 --setup 'mov $7,%eax; mov $9,%edx; stc' 'jnc 1f; lea -16(%rax,%rdx),%ecx; jrcxz 2f; 1: ud2; 2:'
	bench 0 --setup 'mov $20000,%ecx; 1: dec %ecx; jnz 1b' 'imul %rax,%rax'
	assert_is_imul 0
}

@test "--unroll and --loops say how often it runs" {
	local count='inc %eax; cmp $30,%eax; jbe 1f; ud2; 1:'
	bench 0 --method clock --setup 'xor %eax,%eax' --unroll 3 --loops 5 "$count"
	bench 1 --method clock --setup 'xor %eax,%eax' --unroll 4 --loops 4 "$count"
	bench 0 --repeat unroll --setup 'xor %eax,%eax' --unroll 15 "$count"
	bench 1 --repeat unroll --setup 'xor %eax,%eax' --unroll 16 "$count"
	bench 1 --unroll 4000000 nop
	assert_contains "$(field 0 error)" 'do not fit'
}

@test "unrolling alone measures too" {
	bench 0 --repeat unroll 'imul %rax,%rax'
	assert_is_imul 0
}

@test "latency feeds the result back" {
	bench 1 --mode latency 'popcnt %rbx,%rax' 'mov (%rsi),%rdi' 'movzbl %sil,%eax' 'inc %rax' \
		'cmp %rax,%rbx' 'nop; nop'
	assert_runs_as 0 'popcnt %rbx,%rax; popcnt %rax,%rbx'
	assert_runs_as 1 'mov (%rsi),%rdi; mov (%rdi),%rsi'
	assert_runs_as 2 'movzbl %sil,%eax; movzbl %al,%esi'
	assert_runs_as 3 'inc %rax'
	assert_contains "$(field 4 error)" 'cannot feed its own input'
	assert_contains "$(field 5 error)" 'a single instruction'
}

@test "throughput renames the result, and spares the inputs" {
	bench 0 --mode throughput 'imul (%rax,%r8,1),%rbx' 'addsd %xmm1,%xmm0' 'incq (%rdi)' 'mul %rbx' \
		'adc %rbx,%rax' --setup 'xor %r8d,%r8d'
	assert_runs_as 0 "$(printf 'imul (%%rax,%%r8,1),%%%s\n' r{cx,dx,bx,bp,si,di} r{9..14})"
	assert_runs_as 1 "$(printf 'addsd %%xmm1,%%xmm%s\n' 0 {2..15})"
	assert_runs_as 2 "$(printf 'incq %s(%%rdi)\n' {0..120..8})"
	assert_contains "$(field 3 notes)" 'through rax'
	assert_contains "$(field 4 notes)" 'through the flags'
}

@test "wrong usage" {
	run -129 brperf bench
	run -129 brperf bench --timeout 0 nop
	run -129 brperf bench --repeat unroll --loops 2 nop
	run -1 brperf bench --setup frob nop
	assert_matches "$output" '^brperf: --setup: line 1: '
}
