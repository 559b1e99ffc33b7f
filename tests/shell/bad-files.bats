# SPDX-License-Identifier: GPL-2.0-or-later
# Whole commands on files that are damaged, or change, or name what must not be opened.
load common

FIXTURE=$TOP/tests/fixtures/facts-v1.data

@test "every view survives cut and corrupted files, under caps on memory and time" {
	local status refused=0 runs=0
	python3 "$BATS_TEST_DIRNAME/lib/damage.py" "$FIXTURE" 60
	for file in damaged-*; do
		for view in 'report --total-cycles --stdio' 'report --stdio' 'report --loops --stdio' \
			'annotate --stdio' explain 'script -F +brstackinsn,+brcntr' 'export --format csv'; do
			status=0
			# shellcheck disable=SC2086 # a list of words
			(ulimit -d 200000 -t 10 && BRPERF_THREADS=2 exec "$BRPERF" $view --symfs . -i "$file") \
				>/dev/null 2>stderr || status=$?
			((status <= 1)) || fail "$view on $file: status $status"
			((!status)) || [[ -s stderr ]] || fail "$view on $file failed without a word"
			assert_lacks "$(<stderr)" 'out of memory'
			((runs += 1, refused += status, 1))
		done
	done
	assert_between "$refused" 1 $((runs - 1))
}

@test "a file that shrinks while it is read gives an error" {
	PYTHONPATH=$TOP/bench/lib python3 -B -c 'import pathlib, resize, sys
resize.Recording(pathlib.Path(sys.argv[1])).write(pathlib.Path("long"), 20000)' "$FIXTURE"
	# The pipe holds brperf up until the file has been emptied.
	{ brperf script -F brstack -i long 2>stderr || echo $? >status; } |
		{ read -r && : >long && cat >/dev/null; }
	assert_equal "$(<status)" 1
	assert_contains "$(<stderr)" 'a file shrank while it was being read'
}

@test "a recorded path that names a FIFO or a device is a missing file" {
	local path
	path=root$(brperf script -F ip,dso -i "$FIXTURE" | sed -n '1s/.*(\(.*\))/\1/p')
	mkdir -p "${path%/*}"
	for make in mkfifo 'ln -s /dev/zero'; do
		$make "$path"
		run -0 timeout 60 "$BRPERF" report --total-cycles --stdio --symfs root -i "$FIXTURE"
		assert_contains "$output" '[0x1007 -> 0x1016]'
		rm "$path"
	done
}
