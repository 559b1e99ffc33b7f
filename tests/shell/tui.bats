#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The TUI in tmux. The scene's figures are worked out by hand from lib/scene.py.
# shellcheck disable=SC2016,SC2317 # patterns hold dollars; at_both_sizes calls the steps
load common
load lib/scene
load lib/soft
load lib/tmux

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	make_scene
}

teardown() {
	stop_terminal
}

# at_both_sizes ARGUMENT...: runs brperf, and on it the test's steps().
at_both_sizes() {
	for size in 80x24 160x50; do
		start_brperf $size "$@"
		see '▸'
		steps
	done
}

by_size() {
	if [[ $size == 80x24 ]]; then echo "$1"; else echo "$2"; fi
}

start_shell() {
	start_terminal 80x24 env PS1='ready> ' HISTFILE=/dev/null BRPERF="$BRPERF" bash --norc
	see 'ready>'
	type_line 'modes=$(stty -g); check() { [[ $(stty -g) == "$modes" ]] && echo "restored $1"; }'
}

see_restored() {
	type_line "check $1"
	see "restored $1"
	assert_equal "$(private_tmux display -p '#{alternate_on} #{cursor_flag}')" "0 1"
}

@test "tui: the block table shows each block's place, and moves" {
	steps() {
		see '^ Blocks .*cycles measured' '^▸ *41.98%.* 12.3 .*\|AA  \| .*scene.txt:4.*6.* scene'
		after Down '^▸ *34.13%' '─ work\+0x10 → \+0x78 · scene.txt:7 · 103 instructions'
		after Up '^▸ *41.98%'
		after End ' 9/9$'
		after Home ' 1/9$'
		after PageDown ' 9/9$'
		after PageUp ' 1/9$'
		after Space ' 9/9$'
		after g ' 1/9$'
		after G ' 9/9$'
		after x 'That key does nothing here'
		after q '^exit 0'
	}
	at_both_sizes report --total-cycles
}

@test "tui: the pane shows both peaks, rates, averages, entry paths and targets" {
	steps() {
		see 'Cycles 12.3 measured' 'min 1  median 1  p99 200  max 200' \
			'^ █ +█ {20,}(▄|▅|█)( |$)' '^ 1  4 .* 200( |$)' 'Taken 66.7%  Misses/pass 0.050' 'A +1.50  branch' \
			'50.0% +23.6  \+0x12 → \+0x6' '50.0% +1.0  \+0xb → \+0x10'
		[[ $size == 80x24 ]] || see 'd: imul +%eax,%eax'
		after i 'Block details' 'when taken, missed 5.0%' '^ +200 +5.00% █ +81.30% █+$'
		after End '12: jl +6'
		after q '^ Blocks'
		press v
		see_no_more 'Cycles 12.3'
		after v 'Cycles 12.3'
		press /
		type_line main
		see 'filter: main'
		after Down 'main\+0x6 → \+0x6' '75.0% +0.0%  left' '25.0% +0.0%  ri\?\]0;ght'
	}
	at_both_sizes report --total-cycles
}

@test "tui: tables sort, filter and zoom" {
	steps() {
		after r 'Cycles%↑' '^▸ *0.43%'
		after r 'Cycles%↓' '^▸ *41.98%'
		after '>' 'Cycles↓'
		after '<' 'Cycles%↓'
		after s '┌─ Sort by' '▸ Sampled Cycles%'
		press Down Down Down
		after Enter 'Avg( Cycles)?↓' '^▸ *34.13%.* 20.0 '
		after / '^Filter:'
		type_line TXT:9
		see '\[filter: TXT:9\]' '^▸ *1.28%' ' 1/1$'
		after Escape '^▸ *1.28%' '/9$'
		press /
		type_line nowhere
		see 'No row is left'
		after BSpace '^▸ *34.13%'
		press Down
		after Down '^▸ *6.83%.*lib.so'
		after d '\[binary: lib.so\]' ' 1/1$'
		after d ' 3/9$'
		after t '┌─ Zoom to a thread' '4194000  scene' '4194001  second'
		press Down
		after Enter '\[thread: 4194001\]' '/7$'
		after t '/9$'
		after Left 'No filter or zoom to undo'
	}
	at_both_sizes report --total-cycles
}

@test "tui: tables switch kind and event, and lead to the code" {
	steps() {
		after Down '^▸ *34.13%'
		after Enter '^ work ' '▸ .*← ret'
		after Left '^ Blocks'
		after Up '^▸ *41.98%'
		after a '▸ .*jl +6'
		after q '^ Blocks'
		after V 'A=1.5'
		after B 'Branch counter abbr list' 'branch.* = A'
		after x '^ Blocks'
		after m 'Cycles: measured'
		after Escape '^ Blocks'
		after '?' 'Choose the column to sort by'
		after q '^ Blocks'
		after T '┌─ Table'
		press End
		after Enter '^ Overhead 1/2' '^▸ *56.25% +second .* work'
		after Tab '^ Overhead 2/2.*cpu-clock' '^▸ *100.00%'
		after BTab '^ Overhead 1/2'
		after e '^ Overhead 2/2'
		after Right '80.00 ▸ +test'
		after Escape '^ Overhead'
		press T Up
		after Enter '^ Branches' 'main +\[\.\] work'
		after Q '^exit 0'
	}
	at_both_sizes report --total-cycles
}

@test "tui: the annotation moves, and follows jumps, calls and returns" {
	steps() {
		see '49.60 +0.25  12.3 \|AA  \| +▸ +└──jl +6' '┃ 6:┌─→add' 'Average IPC: 2.42'
		after Enter '▸ 6: +add'
		after Down '▸ +test'
		after Left '▸ +└──jl'
		after Left 'This is where you began'
		after Up '▸10: +cmp'
		after Tab '▸ +└──jl' 'Hot line 1 of 3'
		after Tab '▸ +← ret'
		after Tab '▸ +┌──je +10'
		after BTab '▸ +← ret'
		after H '▸ +└──jl'
		after Home ' 1/113$'
		after PageDown " $(by_size 12 32)/113$"
		after Space " $(by_size 23 63)/113$"
		after PageUp " $(by_size 12 32)/113$"
		after End ' 113/113$'
		after '>' '^ main ' '▸.*→ call +work'
		after Right '^ work ' '▸ +mov +counter\(%rip\),%eax'
		press End
		after Enter '^ main '
		press Down
		after Enter '┌─ Share Missed Target' '▸  75.0% +0.0%  left'
		press Down
		after Enter '^ ri\?\]0;ght ' 'go \?\[2Jright'
		after BSpace '^ main '
		after '<' '^ work '
		after '<' 'No hotter function'
		after e 'cpu-clock' '80.00 .* test'
		after Escape '^exit 0'
	}
	at_both_sizes annotate work
}

@test "tui: the annotation's switches" {
	steps() {
		after j '▸ +↑ jl +6'
		after J '  1  6: +add'
		after J '┃ 6: +add'
		after j '└──jl'
		after o '12:└──jl +401046 <work\+0x6>'
		after o '▸   └──jl +6  <- '
		after f '401052:└──jl +401046  <- '
		after f '▸   └──jl +6  <- '
		after k '┃ 5 │square it'
		press s
		see_no_more 'square it'
		after s 'square it'
		after H '▸   └──jl' '┌─→add'
		after l '/src/scene.txt:6'
		after b 'local hits' '75.00 .*add'
		after p 'global hits' '62.50 .*add' '41.98 +0.25'
		after b '^ +Global +Global ' '18.75 .*add'
		after t '^ +Global +Period' '225 .* imul'
		after t '^ +Global +Samples' '^ +25 .* imul'
		after t '^ +Global +Global'
		after c 'Cycle\(min/max\)' '12.3\(1/200\)'
		press c
		after V 'A=1.5'
		press ']' ']' ']' ']' ']' ']' ']' ']' ']' ']' ']' ']' ']' ']' ']'
		see 'tail end'
		press '[' '[' '[' '[' '[' '[' '[' '[' '[' '[' '[' '[' '[' '[' '['
		see 'loop while less.*…$'
		after P 'Wrote work.annotation'
		assert_contains "$(cat work.annotation)" "↑ jl"
		rm work.annotation
		after '>' '│ +→ call +\*%rbx'
		after O '6: → call +\*%rbx'
		after O '8: +dec'
		after O '│ +→ call +\*%rbx'
		after B 'Branch counter abbr list'
		after q '^ main '
		after h 'Go to the hottest line'
		after q '^ main '
		after F1 'Go to the hottest line'
		after Enter '^ main '
		after q '^exit 0'
	}
	at_both_sizes annotate work
}

@test "tui: the annotation searches" {
	steps() {
		after / '^Search:'
		type_line %EAX
		see '▸ +mov' 'The search went on from the top'
		after n '▸ 6: +add'
		after n '▸ +imul'
		after N '▸ 6: +add'
		after '?' '^Search backward:'
		type_line nop
		see ' 112/113$'
		after n ' 111/113$'
		press / x y z BSpace
		after Enter 'Not found: xy '
		press / r e t
		see '^Search: ret'
		after Escape ' 111/113$'
	}
	at_both_sizes annotate work
}

@test "tui: code that is not at hand is said so, with the way out" {
	start_brperf 80x24 report --total-cycles -d lib.so
	see '▸'
	after Enter 'Press any key' '/no/such/lib.so' '--binary'
	press x
	see_no_more 'Press any key'
	start_brperf 80x24 annotate -d lib.so
	see '^brperf: .*/no/such/lib.so' '^exit 1'
}

@test "tui: a table that the recording cannot give is refused, and the old one stays" {
	echo 401046 | python3 "$TOP/tests/shell/lib/samples-at.py" --elf "$PWD/scene"
	start_brperf 80x24 report
	see '^ Overhead' '▸'
	press T Home Down Down
	after Enter 'Press any key' 'branch stacks'
	press x
	after Enter '100.00 ▸ 6: +add'
	after Q '^exit 0'
}

@test "tui: a software recording's JIT code is shown, and its figures are called estimates" {
	need_software_engine
	build_workload generated generated-loop.c
	"${RECORD[@]}" -q -- ./generated
	run -0 brperf annotate --stdio2 -v --percent-limit 50
	assert_matches "$output" '# Cycles: estimated.*IPC +Cycle +Error.*imul +%rax,%rax.* \+-[0-9.]+% .*↑ jne'
	start_brperf 80x24 report --total-cycles
	see 'cycles estimated, misses modelled' 'From [0-9]+ timer samples' \
		'An estimate has no distribution' 'branch-misses \(modelled\)' 'imul +%rax,%rax'
	see_no_more 'median|█'
	after Enter '▸ +└──jne'
	after c 'Only measured cycles'
}

@test "tui: it follows a resize, down to nothing and back" {
	start_brperf 160x50 annotate work
	see 'Branch Counter' '^─.*─{80}$'
	private_tmux resize-window -x 80 -y 24
	see ' Counter │' '▸ +└──jl' 'median 1'
	private_tmux resize-window -x 4 -y 2
	see_no_more 'jl'
	private_tmux resize-window -x 160 -y 50
	see 'Branch Counter' '▸ +└──jl'
}

@test "tui: ASCII outside UTF-8 locales, and no colour with NO_COLOR" {
	local colour=$'\e''\[[34][0-7]m'
	start_brperf 80x24 annotate work
	await_screen 0 "$colour" -e
	start_terminal 80x24 env LC_ALL=C NO_COLOR=1 "$BRPERF" annotate work
	see '> +\+--jl' '# 6:\+->add' 'h help'
	see_no_more '[^ -~]'
	await_screen 1 "$colour" -e
	await_screen 0 $'\e''\[7m' -e
}

@test "tui: the terminal is restored on Ctrl-Z, Ctrl-C, a signal, an error and q" {
	start_shell
	type_line '"$BRPERF" annotate work'
	see '▸'
	after C-z 'Stopped'
	see_restored stopped
	type_line fg
	see '▸ +└──jl'
	after Up '▸10:'
	press C-c
	see_no_more '▸'
	see_restored interrupted
	for signal in TERM HUP; do
		type_line "sh -c 'echo \$\$ >pid; exec \"\$BRPERF\" annotate work'"
		see '▸'
		kill -$signal "$(cat pid)"
		see_no_more '▸'
		see_restored $signal
	done
	type_line '"$BRPERF" annotate -i nothing'
	see 'brperf: .*nothing'
	see_restored failed
	type_line '"$BRPERF" annotate work'
	see '▸'
	press q
	see_no_more '▸'
	see_restored left
}

@test "tui: it says that it is reading, and takes keys while the recording is on standard input" {
	mkfifo gate
	start_terminal 80x24 sh -c '(read -r _ <gate; cat perf.data) | "$0" report --total-cycles' "$BRPERF"
	see 'Reading the recording'
	echo >gate
	see '^▸ *41.98%'
	after Down '^▸ *34.13%'
	after t 'Zoom to a thread'
	after Enter 'which a pipe does not allow'
}

@test "tui: without a terminal, text is the default and --tui fails" {
	run -0 brperf annotate work
	assert_contains "$output" "Source code & Disassembly"
	run -1 brperf annotate --tui work
	assert_contains "$output" "use --stdio"
}

@test "tui: 2,000 random keys and resizes are clean under ASan" {
	[[ -x $BRPERF_ASAN ]] || skip "make test-programs builds the program with ASan"
	python3 "$TOP/tests/shell/lib/random-keys.py" 1 2000 "$BRPERF_ASAN" report --total-cycles
}

@test "tui: a block within one line names it once, and a loop's row has details" {
	start_brperf 160x50 report --total-cycles
	see ' scene.txt:1 ' ' scene.txt:4-6 '
	start_brperf 80x24 report --loops -S work
	see '^▸'
	after i 'Block details' 'Cycles 12.3 measured'
}
