// SPDX-License-Identifier: GPL-2.0-or-later
/* Preloaded, kills the recorder when it has begun the second version of its file. */
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int fd, const void *buf, size_t n)
{
	static int versions;
	ssize_t wrote = syscall(SYS_write, fd, buf, n);

	if (n >= 8 && !memcmp(buf, "PERFILE2", 8) && ++versions == 2)
		raise(SIGKILL);
	return wrote;
}
