// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/terminal-readers.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "util/base/file.h"

#define MOST_POLLED 256
#define LONGEST_TASK_FILE (1 << 20)

/* A reader holds the terminal's lock while it sleeps, and even an empty read needs that. */
bool terminal_is_being_read(int terminal)
{
	char nothing;

	return read(terminal, &nothing, 0) < 0 && errno == EAGAIN;
}

/* The caller frees it. */
static char *read_task_file(pid_t tid, const char *name)
{
	char path[96];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", tid, tid, name);
	return file_read(path, LONGEST_TASK_FILE, NULL, NULL);
}

static bool peek(pid_t tid, u64 address, void *buf, size_t size)
{
	return process_vm_readv(tid, &(struct iovec){ buf, size }, 1,
				&(struct iovec){ (void *)(uintptr_t)address, size }, 1,
				0) == (ssize_t)size;
}

static bool poll_has_stdin(pid_t tid, u64 address, u64 count)
{
	struct pollfd fds[MOST_POLLED];
	size_t nr = MIN(count, ARRAY_SIZE(fds));

	if (!peek(tid, address, fds, nr * sizeof(*fds)))
		return false;
	for (size_t i = 0; i < nr; i++) {
		if (fds[i].fd == STDIN_FILENO && (fds[i].events & POLLIN))
			return true;
	}
	return false;
}

static bool select_has_stdin(pid_t tid, u64 count, u64 address)
{
	u8 lowest;

	return count && peek(tid, address, &lowest, 1) && (lowest & 1);
}

static bool epoll_has_stdin(pid_t tid, int epoll)
{
	char name[32], *info;
	bool found;

	snprintf(name, sizeof(name), "fdinfo/%d", epoll);
	info = read_task_file(tid, name);
	found = info && strstr(info, " 0 events:");
	free(info);
	return found;
}

static bool polls_stdin(pid_t tid)
{
	char *line = read_task_file(tid, "syscall"), *rest;
	u64 first, second;
	long call;

	if (!line)
		return false;
	call = strtol(line, &rest, 10);
	first = strtoull(rest, &rest, 16);
	second = strtoull(rest, &rest, 16);
	free(line);
	switch (call) {
#ifdef SYS_poll
	case SYS_poll:
#endif
	case SYS_ppoll:
		return poll_has_stdin(tid, first, second);
#ifdef SYS_select
	case SYS_select:
#endif
	case SYS_pselect6:
		return select_has_stdin(tid, first, second);
#ifdef SYS_epoll_wait
	case SYS_epoll_wait:
#endif
	case SYS_epoll_pwait:
	case SYS_epoll_pwait2:
		return epoll_has_stdin(tid, (int)first);
	default:
		return false;
	}
}

static bool has_as_stdin(pid_t pid, dev_t terminal)
{
	struct stat input;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/fd/0", pid);
	return !stat(path, &input) && input.st_rdev == terminal;
}

static bool family_polls(pid_t pid, dev_t terminal);

static bool children_poll(pid_t tid, dev_t terminal)
{
	char *children = read_task_file(tid, "children"), *rest = children;
	bool found = false;
	long child;

	while (rest && !found && (child = strtol(rest, &rest, 10)))
		found = family_polls((pid_t)child, terminal);
	free(children);
	return found;
}

static bool family_polls(pid_t pid, dev_t terminal)
{
	bool has_terminal = has_as_stdin(pid, terminal), found = false;
	const struct dirent *entry;
	char path[32];
	DIR *tasks;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	tasks = opendir(path);
	if (!tasks)
		return false;
	while (!found && (entry = readdir(tasks))) {
		pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);

		found = tid && ((has_terminal && polls_stdin(tid)) || children_poll(tid, terminal));
	}
	closedir(tasks);
	return found;
}

bool terminal_is_being_polled(int terminal)
{
	struct stat device;

	return !fstat(terminal, &device) && family_polls(getpid(), device.st_rdev);
}
