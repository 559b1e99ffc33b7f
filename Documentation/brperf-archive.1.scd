brperf-archive(1)

# NAME

brperf-archive - pack a recording's binaries for another machine

# SYNOPSIS

*brperf archive* [*--all*] [_options_] [_recording_]

*brperf archive --unpack* [_archive_]

# DESCRIPTION

Packs the binaries that a recording lists, with their separate debug files, the
vDSO and the kernel's symbols. Unpacking adds them to the build-id cache, where
every view finds them. The archives are those of *perf archive*, and either tool
unpacks the other's.

The default recording is _perf.data_, and its archive _perf.data.tar.bz2_. An
archive has mode 0600.

Source files and split DWARF are not packed. Of a recording by perf, nor are JIT
symbol maps and binaries without a build-id; brperf's own hold the former and
can identify the latter. To send the source too, send a page from
*brperf-export*(1).

# OPTIONS

*--all*
	Pack the recording too, into _perf.all-HOST-DATE.tar.bz2_.

*--unpack*
	Add the archive's binaries to the build-id cache, and put its recording in
	the current folder. No file is replaced, and whatever else the archive
	holds is ignored. The default is the one file here that is named
	_perf\*.tar.bz2_.

*-o*, *--output* _file_
	The archive to write.

*-f*, *--force*
	Read a recording that belongs to neither you nor root.

*--symfs* _directory_
	Look for binaries under here.

*--binary* _file_
	A binary that has moved, or its debug file. May be repeated.

# EXAMPLES

```
server$ brperf archive --all -o slow.tar.bz2
laptop$ brperf archive --unpack slow.tar.bz2
laptop$ brperf report
```

# SEE ALSO

*brperf-buildid-list*(1), *brperf-export*(1)
