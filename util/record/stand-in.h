/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a descriptor that a program takes for one of ours, but whose other end we hold. */
#ifndef BRPERF_RECORD_STAND_IN_H
#define BRPERF_RECORD_STAND_IN_H

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>

#include "util/base/error.h"

enum stdio_kind {
	STDIO_CLOSED,
	STDIO_FILE,
	STDIO_PIPE,
	STDIO_SOCKET,
	STDIO_TERMINAL,
	STDIO_OTHER,
};

/* One of our descriptors, as it was before the first run. */
struct stdio_original {
	int fd;
	enum stdio_kind kind;
	int flags; /* as from F_GETFL */
	struct stat stat;
	off_t offset; /* -1 if it has none */
	int socket_type;
	struct termios modes;
	struct winsize window;
};

struct stand_in {
	int theirs, ours; /* -1 for none */
};

#define NO_STAND_IN ((struct stand_in){ -1, -1 })

void stdio_describe(struct stdio_original *original, int fd);
/* Opens the same file anew, with an offset of its own. Gives -1 with errno set. */
int stdio_reopen(int fd, int flags);
void close_and_forget(int *fd);

/* For a pipe, a socket or a terminal. Our end does not block. */
int stand_in_open(struct stand_in *stand_in, const struct stdio_original *original, bool they_write,
		  struct error *err);
void stand_in_close(struct stand_in *stand_in);

#endif
