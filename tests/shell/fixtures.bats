# SPDX-License-Identifier: GPL-2.0-or-later
# Files that earlier releases wrote: `record --exact -c 1000000` of tests/fixtures/program.S.
load common

@test "fixtures: every format version opens with its exact counts" {
	for file in "$TOP"/tests/fixtures/facts-v*.data; do
		brperf export --symfs . --format csv --blocks range -i "$file" | cut -d, -f4,5,8 | sort >got
		diff - got <<-END
			0x1000,0x1005,1
			0x1007,0x1016,2250000
			0x1007,0x1018,750000
			0x101d,0x101f,2999999
			0x102a,0x102a,750000
			start,end,count
		END
	done
}

@test "fixtures: every format version opens with its estimates and stacks" {
	for file in "$TOP"/tests/fixtures/facts-v*.data; do
		run -0 brperf report --symfs . --total-cycles --stdio -i "$file"
		assert_contains "$output" "Cycles: estimated"
		assert_contains "$output" "Counts: exact"
		run -0 brperf script --symfs . -F brstack -i "$file"
		assert_contains "$output" "0x401018/0x40102a/"
	done
}

@test "fixtures: the format that is written today has one" {
	version=$(sed -n 's/^#define FACTS_VERSION //p' "$TOP/util/data/facts.h")
	[[ -f $TOP/tests/fixtures/facts-v$version.data ]]
}

@test "fixtures: perf inject takes a software recording, and keeps its facts" {
	need_reference_perf
	gcc -nostdlib -static -o program "$TOP/tests/fixtures/program.S"
	brperf record -q -e cycles -b --exact -c 1000000 ./program
	brperf export --format csv --blocks range >expected
	assert_contains "$(<expected)" ",2250000,"
	for tool in "$PERF" $(command -v perf); do
		"$tool" inject -i perf.data -o injected.data
		brperf export --format csv --blocks range -i injected.data | diff expected -
	done
}
