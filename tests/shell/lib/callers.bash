# SPDX-License-Identifier: GPL-2.0-or-later
# A real recording of tests/workloads/callers.c, in which stir() has a name that would be markup.

HOSTILE=']]>&amp;"</script><img src=x onerror=alert(1)//'

# record_callers OUTPUT [ROUNDS]
record_callers() {
	[[ $(uname -m) == x86_64 ]] || skip "the software recorder needs x86-64"
	if [[ ! -e callers ]]; then
		build_workload callers callers.c
		objcopy --redefine-sym stir="$HOSTILE" callers
	fi
	brperf record -q --engine soft --overhead 50 -o "$1" -- ./callers "${2:-400}"
}
