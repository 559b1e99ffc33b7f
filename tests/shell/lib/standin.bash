# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck disable=SC2154,SC2034 # run sets stderr, and the tests read opened
# A pretended machine: a sysfs tree, and a preloaded perf_event_open() that goes by it.
#
#   build_standin              in setup_file
#   pretend MACHINE COMMAND... runs COMMAND there; the machines are in write_machine
#
# The environment says what else the kernel does:
#   STANDIN_LOG=FILE       gets a line for each perf_event_open(), with its result and attributes
#   STANDIN_FEED=FILE      records for the ring of CPU $STANDIN_FEED_CPU (0), or of a per-task event.
#                          They start anew whenever the ring's owner is enabled, as many as fit,
#                          and the rest follow with each poll(). One a line, after an optional count:
#                              comm NAME
#                              mmap START LENGTH OFFSET PATH
#                              sample IP FROM/TO/CYCLES[/COUNTERS[/MISPREDICTED]]...   (newest first)
#                              lost NUMBER
#                              throttle
#   STANDIN_READ='VALUE,ENABLED,RUNNING ...'   what successive read()s give, round and round
#   STANDIN_GHZ=N          or else read() gives N for each ns of the task's CPU time,
#   STANDIN_RUNNING=N      of which the event ran for N percent (100)
#   STANDIN_LOST=N         the losses that read() reports for the first ring
#   STANDIN_ERRNO=N        every event is refused with this
#   STANDIN_PARANOID=N     as perf_event_paranoid, for an ordinary user
#   STANDIN_KERNEL=601     the version, here 6.1; 6.12 by default
#   STANDIN_COUNTERS=N     the largest group
#   STANDIN_MLOCK_KB=N     the largest ring
#   STANDIN_REAL_SOFTWARE=1   software events go to the real kernel

build_standin() {
	gcc -D_GNU_SOURCE -O1 -g -shared -fPIC -o "$BATS_FILE_TMPDIR/standin.so" \
		"$TOP"/tests/shell/lib/standin/*.c -ldl
}

# write_pmu NAME TYPE FILE=TEXT...
write_pmu() {
	local dir=$devices/$1 item
	mkdir -p "$dir"/{caps,events,format}
	echo "$2" >"$dir/type"
	for item in "${@:3}"; do
		echo "${item#*=}" >"$dir/${item%%=*}"
	done
}

write_x86_pmu() {
	write_pmu "$1" "$2" format/event=config:0-7 format/umask=config:8-15 format/edge=config:18 \
		format/inv=config:23 format/cmask=config:24-31 "${@:3}"
}

write_intel_pmu() {
	write_x86_pmu "$1" "$2" format/ldlat=config1:0-15 caps/max_precise=3 caps/branches=32 \
		events/cpu-cycles=event=0x3c events/instructions=event=0xc0 \
		events/branch-instructions=event=0xc4 events/branch-misses=event=0xc5 \
		events/mem-loads=event=0xcd,umask=0x1,ldlat=3 events/mem-stores=event=0xd0,umask=0x82 "${@:3}"
}

write_amd_pmu() {
	write_pmu ibs_op 11
	write_x86_pmu cpu 4 format/event=config:0-7,32-35 caps/max_precise=0 caps/branches=16 \
		events/cpu-cycles=event=0x76 events/branch-instructions=event=0xc2 \
		events/branch-misses=event=0xc3 "$@"
}

write_machine() {
	local devices=$2/bus/event_source/devices
	local counters=(caps/branch_counter_nr=4 caps/branch_counter_width=2)
	mkdir -p "$devices" "$2/devices"
	ln -s /sys/devices/system "$2/devices/system"
	ln -s /sys/kernel "$2/kernel"
	write_pmu software 1
	write_pmu tracepoint 2
	case $1 in
	no-pmu) ;;
	no-lbr) write_intel_pmu cpu 4 caps/branches=0 caps/max_precise=0 ;;
	intel-lbr) write_intel_pmu cpu 4 caps/pmu_name=icelake ;;
	haswell) write_intel_pmu cpu 4 caps/pmu_name=haswell caps/branches=16 ;;
	skylake) write_intel_pmu cpu 4 caps/pmu_name=skylake ;;
	sapphire-rapids)
		write_intel_pmu cpu 4 caps/pmu_name=sapphire_rapids events/mem-loads-aux=event=0x03,umask=0x82
		;;
	intel-counters) write_intel_pmu cpu 4 caps/pmu_name=crestmont "${counters[@]}" ;;
	hybrid)
		write_intel_pmu cpu_core 4 cpus=0 caps/pmu_name=lunarlake_hybrid "${counters[@]}"
		write_intel_pmu cpu_atom 10 cpus=1 caps/pmu_name=lunarlake_hybrid "${counters[@]}"
		;;
	hybrid-half)
		write_intel_pmu cpu_core 4 cpus=0
		write_intel_pmu cpu_atom 10 cpus=1 "${counters[@]}"
		;;
	amd-brs) write_amd_pmu events/branch-brs=event=0xc4 ;;
	amd-lbr) write_amd_pmu ;;
	arm-brbe)
		write_pmu armv8_pmuv3_0 9 cpus=0-1 format/event=config:0-15 caps/branches=64 \
			events/br_retired=event=0x0021 events/cpu_cycles=event=0x0011
		;;
	*) fail "no such machine: $1" ;;
	esac
}

pretend() {
	local sysfs=$BATS_FILE_TMPDIR/sysfs-$1
	[[ -d $sysfs ]] || write_machine "$1" "$sysfs"
	SYSFS_PATH=$sysfs LD_PRELOAD=$BATS_FILE_TMPDIR/standin.so \
		ASAN_OPTIONS=verify_asan_link_order=0 "${@:2}"
}

need_two_cpus() {
	[[ $(</sys/devices/system/cpu/online) == 0-* ]] || skip "the hybrid machine needs CPUs 0 and 1"
}

# need_tracepoint SYSTEM/EVENT
need_tracepoint() {
	[[ -r /sys/kernel/tracing/events/$1/id ]] ||
		skip "tracefs is not mounted on /sys/kernel/tracing, is closed to this user, or lacks $1"
}

# records MACHINE OPTION...: succeeds, and leaves the events that it used in $opened.
records() {
	rm -f log
	STANDIN_LOG=log run -0 --separate-stderr pretend "$1" "$BRPERF_ASAN" record "${@:2}" true
	opened=$(grep '^ok .* read_format=' log | grep -v pid=self)
}

# refuses CAUSE MACHINE OPTION...: in one line, without running the command or touching the output.
refuses() {
	rm -f perf.data.old
	echo old >perf.data
	run -1 --separate-stderr pretend "$2" "$BRPERF_ASAN" record --engine hw "${@:3}" touch ran
	assert_contains "$stderr" "$1"
	assert_equal "${#stderr_lines[@]}" 1
	assert_equal "$(ls perf.data* ran 2>/dev/null) $(<perf.data)" "perf.data old"
}
