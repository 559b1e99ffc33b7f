# SPDX-License-Identifier: GPL-2.0-or-later
load common

# Leaves the checkout as it is.
run_make() {
	need_command scdoc
	MAKEFLAGS='' make -s -C "$TOP" -o brperf O="$BATS_FILE_TMPDIR/build" "$@"
}

@test "install: DESTDIR and prefix place every file, and uninstall takes just those" {
	mkdir -p 'a stage/opt/x/bin'
	touch 'a stage/opt/x/bin/other'
	run_make install DESTDIR="$PWD/a stage" prefix=/opt/x
	for file in bin/brperf share/man/man1/brperf{,-record,-report}.1 share/doc/brperf/file-format.md \
		share/bash-completion/completions/brperf share/zsh/site-functions/_brperf; do
		[[ -s "a stage/opt/x/$file" ]] || fail "$file is missing"
	done
	run_make uninstall DESTDIR="$PWD/a stage" prefix=/opt/x
	assert_equal "$(find 'a stage' -type f)" 'a stage/opt/x/bin/other'
}

@test "install: the installed program records, reports and finds its manual" {
	need_command man
	run_make install prefix="$PWD/usr"
	usr/bin/brperf record -q awk 'BEGIN { for (i = 0; i < 1e7; i++) sum += i }'
	run -0 usr/bin/brperf report --total-cycles --stdio
	assert_matches "$output" '%.* -> .*awk'
	run -0 usr/bin/brperf help report
	assert_contains "$output" 'brperf-report(1)'
}

@test "install: the package depends on each library that is linked or loaded" {
	need_command scdoc
	need_command dpkg-shlibdeps
	MAKEFLAGS='' "$TOP/scripts/deb" "$PWD"
	depends=" $(dpkg-deb --field brperf_*.deb Depends | tr , ' ') "
	objdump -p "$TOP/brperf" | awk '$1 == "NEEDED" { print $2 }' >libraries
	# Another dlopen() needs its library in scripts/deb, and here.
	assert_equal "$(grep -r --include='*.c' '= dlopen(' "$TOP/util" "$TOP/ui" | wc -l)" 4
	assert_matches "$depends" ' libpfm4 '
	assert_matches "$depends" ' libarchive13(t64)? '
	assert_contains "$(dpkg-deb --field brperf_*.deb Recommends)" libdebuginfod1
	assert_matches "$depends" ' libcapstone[0-9]+ '
	while read -r library; do
		owners=$(dpkg-query --search "*/$(uname -m)-linux-gnu/$library" | cut -d : -f 1 | paste -sd '|')
		[[ $owners ]]
		assert_matches "$depends" " ($owners) "
	done <libraries

	assert_equal "$(dpkg-deb --contents brperf_*.deb | awk '{ print $2 }' | sort -u)" root/root
	dpkg-deb --extract brperf_*.deb root
	assert_equal "$(root/usr/bin/brperf --version)" "brperf version $(dpkg-deb --field brperf_*.deb Version)"
	gzip -t root/usr/share/man/man1/brperf.1.gz
}

@test "install: a library that is too old is named, with the version that will do" {
	mkdir packages.d
	cp "$TOP/scripts/packages" .
	echo '#define THING_MAJOR 3' >thing.h
	echo 'libthing-dev <thing.h> 3 THING_MAJOR >= 3' >packages.d/met.txt
	echo 'libthing-dev <thing.h> 4 THING_MAJOR >= 4' >packages.d/unmet.txt
	CPATH=$PWD run -0 ./packages check met
	CPATH=$PWD run -1 ./packages check unmet
	assert_contains "$output" 'libthing-dev is too old: brperf needs version 4 or later'
}

@test "install: missing packages are named, and only those" {
	mkdir packages.d
	cp "$TOP/scripts/packages" .
	printf '%s\n' 'here-1 sh' 'here-2 <stdio.h>' | tee packages.d/full.txt >packages.d/part.txt
	printf '%s\n' 'gone-1 no-such-command' 'gone-2 <no/such.h>' gone-3 >packages.d/part-more.txt
	run -0 ./packages check full
	assert_equal "$output" ''
	run -1 ./packages check part
	assert_matches "$output" 'apt-get install gone-1 gone-2 gone-3$'
	CC=no-such-compiler run -1 ./packages check full
	assert_matches "$output" 'apt-get install here-2$'
}
