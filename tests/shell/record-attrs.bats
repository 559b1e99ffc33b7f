#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# brperf and perf 6.12 must make the same perf_event_open() calls, word for word.
load common
load lib/standin

GROUP='{branch-instructions:ppp,branch-misses}:S'

setup_file() {
	build_standin
}

# The events that were opened to record. Probes lack a period or a read format.
opened() {
	grep '^ok .* read_format=' "$1" | grep -v pid=self | sort -u
}

may_sample_kernel() {
	local admin=21 perfmon=38 caps
	caps=0x$(awk '$1 == "CapEff:" { print $2 }' /proc/self/status)
	(($(</proc/sys/kernel/perf_event_paranoid) < 2 || caps >> admin & 1 || caps >> perfmon & 1))
}

# same_as_perf MACHINE ARGUMENT...
same_as_perf() {
	need_reference_perf
	rm -f ./*.log
	# perf chooses its default event by the real privileges, so the stand-in must agree with them.
	if [[ " $* " != *" -e "* ]] && ! may_sample_kernel; then
		local -x STANDIN_PARANOID=2
	fi
	# perf 6.12 never lets threads inherit :S, and we do.
	[[ $* != *:S* ]] || set -- "$@" -i
	STANDIN_LOG=perf.log pretend "$1" "$PERF" record -q -B -o perf.data "${@:2}" true
	STANDIN_LOG=our.log pretend "$1" "$BRPERF" record --engine hw -q -B -o our.data "${@:2}" true
	[[ $(opened perf.log) ]] || fail "perf opened nothing for: $*"
	diff <(opened perf.log) <(opened our.log) || fail "the attributes differ for: $*"
	diff <("$PERF" evlist -g -i perf.data) <("$PERF" evlist -g -i our.data) ||
		fail "the names or groups differ for: $*"
}

@test "attributes: the group with branch counters" {
	same_as_perf intel-counters -e "$GROUP" -j any,counter
	same_as_perf intel-counters -e "$GROUP" -j any,counter,u,save_type -c 100003
	same_as_perf intel-counters -e "$GROUP" -j any,counter -a
	same_as_perf intel-counters -e \
		'{cpu/event=0xc4,period=1000,branch_type=any,name=taken/pp,cpu/branch-misses,branch_type=counter/}'
}

@test "attributes: every branch filter" {
	same_as_perf intel-lbr -b
	same_as_perf intel-lbr -e cycles -j any,u,k
	same_as_perf intel-lbr -e cycles -j any_call,any_ret,ind_call,abort_tx,in_tx,no_tx,cond,hv
	same_as_perf intel-lbr -e cycles -j ind_jmp,call,no_flags,no_cycles,stack,hw_index,priv
}

@test "attributes: names, terms and modifiers" {
	same_as_perf intel-lbr -c 10007 -e \
		cycles:u,instructions:k,branches:h,branch-misses:p,ref-cycles:G,bus-cycles:H,cs:uk,faults:ID
	same_as_perf intel-lbr -g -e '{cycles,instructions:k}:u' -e 'named{cycles:p,branches}:p'
	same_as_perf intel-lbr -b -e 'cycles/period=1000/u,cpu/mem-loads,ldlat=31/P,cpu/cycles/,cpu/r1234/' \
		-e 'cpu/cache-misses/,cpu/branch_type=no,freq=100,config=3/'
	same_as_perf intel-lbr -e L1-dcache-load-misses,LLC-stores,dTLB-prefetch-misses,branch-loads,l1i-miss
	same_as_perf intel-lbr -e r20c4:upp,mem-stores,cpu/event=0x3c,inv,cmask=16/
	same_as_perf intel-lbr -e cycles:S
	same_as_perf intel-lbr -e '{cycles,cs}:S' -c 1000 -d -T --sample-cpu
	same_as_perf intel-lbr -e cycles --all-user -W -P -c 5000
}

@test "attributes: targets and rates" {
	# The stand-in never touches its target.
	same_as_perf intel-counters -e "$GROUP" -j any,counter -p $$
	same_as_perf intel-lbr -b -p $$
	same_as_perf intel-lbr -b -t $$
	same_as_perf intel-lbr -e cycles -b -C 0
	same_as_perf intel-lbr -b -D 10
	same_as_perf intel-lbr -b -i -F 997
	same_as_perf no-pmu -e cpu-clock -g
	same_as_perf intel-lbr -e cycles --call-graph lbr
	same_as_perf no-pmu -e cycles
}

@test "attributes: tracepoints" {
	need_tracepoint sched/sched_switch
	same_as_perf intel-lbr -e sched:sched_switch
	same_as_perf intel-lbr -e sched:sched_switch,cycles -g -F 100
	same_as_perf intel-lbr -e 'sched:sched_process_e*' -c 5
}

@test "attributes: a hybrid CPU" {
	need_two_cpus
	same_as_perf hybrid -e "$GROUP" -j any,counter
	same_as_perf hybrid -b
	same_as_perf hybrid -e cycles:u,r1c4,cpu-clock,mem-loads,L1-dcache-loads
	same_as_perf hybrid -b -e cpu_atom/cycles/,cpu_core/branches/u
}

@test "attributes: AMD and Arm" {
	same_as_perf amd-brs -e cpu/branch-brs/ -c 1000003 -b
	same_as_perf amd-lbr -b
	same_as_perf amd-lbr -e cpu/event=0x1c2/u -j any_call,u
	same_as_perf arm-brbe -e br_retired,r21,cycles -j any,save_type
}

@test "attributes: an ordinary user gets user space" {
	need_reference_perf
	(($(</proc/sys/kernel/perf_event_paranoid) > 1)) || skip "perf falls back only if perf_event_paranoid is 2"
	STANDIN_PARANOID=2 same_as_perf intel-counters -e "$GROUP" -j any,counter
}

@test "attributes: where perf 6.12 does not ask for what was typed, we do" {
	STANDIN_LOG=log pretend intel-lbr "$BRPERF" record -q -e cpu/mem-loads,ldlat=4/ -j u true
	assert_matches "$(opened log)" 'config1=0x4 branch_sample_type=0x9$'
}
