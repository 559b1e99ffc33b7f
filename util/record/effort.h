/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a command and the children that it waited for have used. */
#ifndef BRPERF_RECORD_EFFORT_H
#define BRPERF_RECORD_EFFORT_H

#include <sys/types.h>

#include "util/base/types.h"

struct effort {
	int io_file;
	bool knows_io;
	u64 bytes_read, bytes_written;
	u64 user_ns, system_ns;
};

/* Before the command's exec. We must reap no other child until effort_end(). */
void effort_begin(struct effort *effort, pid_t command);
/* After the command has ended, but before it is reaped (WNOWAIT). Else its I/O stays unknown. */
void effort_read_io(struct effort *effort);
/* After it is reaped. */
void effort_end(struct effort *effort);

#endif
