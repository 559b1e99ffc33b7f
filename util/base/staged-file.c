// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/staged-file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/alloc.h"
#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/text.h"

static char *path_beside(const char *path, const char *name)
{
	return xasprintf("%.*s%s", (int)(path_basename(path) - path), path, name);
}

static char *temporary_name_beside(const char *path)
{
	char name[48];

	snprintf(name, sizeof(name), ".brperf-%x-%" PRIx64, getpid(), monotonic_ns());
	return path_beside(path, name);
}

static void forget_temporary_name(struct staged_file *file)
{
	free(file->temporary_name);
	file->temporary_name = NULL;
}

int staged_file_open(struct staged_file *file, const char *path, mode_t mode)
{
	char *folder = path_beside(path, ".");

	*file = (struct staged_file){ .fd = -1 };
	/* A nameless file can be linked only by way of /proc. */
	if (!access("/proc/self/fd", F_OK))
		file->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
	free(folder);
	if (file->fd >= 0)
		return 0;
	file->temporary_name = temporary_name_beside(path);
	file->fd = open(file->temporary_name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
	if (file->fd >= 0)
		return 0;
	forget_temporary_name(file);
	return -1;
}

static int link_nameless(int fd, const char *path)
{
	char self[32];

	snprintf(self, sizeof(self), "/proc/self/fd/%d", fd);
	return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

int staged_file_link(struct staged_file *file, const char *path)
{
	struct stat st;

	if (!file->temporary_name)
		return link_nameless(file->fd, path);
	/* Such file systems may have neither hard links nor RENAME_NOREPLACE. */
	if (!lstat(path, &st)) {
		errno = EEXIST;
		return -1;
	}
	if (rename(file->temporary_name, path) < 0)
		return -1;
	forget_temporary_name(file);
	return 0;
}

int staged_file_replace(struct staged_file *file, const char *path)
{
	struct stat st;

	if (lstat(path, &st) < 0 && !staged_file_link(file, path))
		return 0;
	if (!file->temporary_name) {
		file->temporary_name = temporary_name_beside(path);
		if (link_nameless(file->fd, file->temporary_name) < 0)
			return -1;
	}
	/* After a plain rename over another file, ext4 would write ours out at once. */
	if (!lstat(path, &st) && S_ISREG(st.st_mode) &&
	    !renameat2(AT_FDCWD, file->temporary_name, AT_FDCWD, path, RENAME_EXCHANGE))
		unlink(file->temporary_name);
	else if (rename(file->temporary_name, path) < 0)
		return -1;
	forget_temporary_name(file);
	return 0;
}

void staged_file_close(struct staged_file *file)
{
	int cause = errno;

	if (file->fd >= 0)
		close(file->fd);
	file->fd = -1;
	if (file->temporary_name)
		unlink(file->temporary_name);
	forget_temporary_name(file);
	errno = cause;
}

int file_write_whole(const char *path, const void *data, size_t size, mode_t mode)
{
	struct staged_file file;
	int ret;

	if (staged_file_open(&file, path, mode) < 0)
		return -1;
	ret = file_write_all(file.fd, data, size) ?: file_check_written(file.fd);
	ret = ret ?: staged_file_replace(&file, path);
	staged_file_close(&file);
	return ret;
}
