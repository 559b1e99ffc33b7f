// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/spool.h"

#include <unistd.h>

#include "util/base/file.h"

int spool_open(struct out *spool, struct error *err)
{
	int fd = file_open_temporary(err);

	if (fd < 0)
		return -1;
	*spool = out_to_fd(fd);
	return 0;
}

void spool_close(struct out *spool)
{
	close(spool->fd);
	out_free(spool);
}

FILE *spool_read_back(struct out *spool, struct error *err)
{
	FILE *file;
	int fd;

	if (out_flush(spool) < 0) {
		error_errno(err, "cannot write a temporary file (set TMPDIR)");
		return NULL;
	}
	fd = dup(spool->fd);
	file = fd < 0 ? NULL : fdopen(fd, "r");
	if (file)
		rewind(file);
	else
		error_errno(err, "cannot read a temporary file");
	return file;
}
