// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/effort.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/base/clock.h"

/* From 0, gives the children's times; from those, how much they have grown. */
static void take_times(struct effort *effort)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	effort->user_ns = timeval_ns(usage.ru_utime) - effort->user_ns;
	effort->system_ns = timeval_ns(usage.ru_stime) - effort->system_ns;
}

void effort_begin(struct effort *effort, pid_t command)
{
	char path[32];

	/* Now, as only root may open a zombie's. */
	snprintf(path, sizeof(path), "/proc/%d/io", command);
	*effort = (struct effort){ .io_file = open(path, O_RDONLY | O_CLOEXEC) };
	take_times(effort);
}

static bool parse_field(const char *text, const char *name, u64 *value)
{
	const char *field = strstr(text, name);

	if (field)
		*value = strtoull(field + strlen(name), NULL, 10);
	return field;
}

void effort_read_io(struct effort *effort)
{
	char text[512] = "";

	effort->knows_io = pread(effort->io_file, text, sizeof(text) - 1, 0) > 0 &&
			   parse_field(text, "rchar:", &effort->bytes_read) &&
			   parse_field(text, "wchar:", &effort->bytes_written);
}

void effort_end(struct effort *effort)
{
	if (effort->io_file >= 0)
		close(effort->io_file);
	effort->io_file = -1;
	take_times(effort);
}
