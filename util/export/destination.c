// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/destination.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "util/base/alloc.h"
#include "util/base/file.h"
#include "util/base/staged-file.h"
#include "util/base/text.h"
#include "util/data/layout.h"

static bool is_regular(const char *path, struct stat *st)
{
	return !(path ? stat(path, st) : fstat(STDOUT_FILENO, st)) && S_ISREG(st->st_mode);
}

static bool is_data_file_in(const char *path, const struct stat *folder)
{
	char *parent = xasprintf("%.*s.", (int)(path_basename(path) - path), path);
	struct stat st;
	bool is = starts_with(path_basename(path), "data.") && !stat(parent, &st) &&
		  same_inode(&st, folder);

	free(parent);
	return is;
}

bool destination_is(const char *path, const char *input)
{
	struct stat to, from;

	if ((strcmp(input, "-") != 0 ? stat(input, &from) : fstat(STDIN_FILENO, &from)) < 0)
		return false;
	return (is_regular(path, &to) && same_inode(&to, &from)) ||
	       (path && is_data_file_in(path, &from));
}

const char *destination_holds(const char *path)
{
	int fd = file_open_regular(path ?: "/dev/stdout", NULL);
	u64 magic;
	bool has_magic = fd >= 0 && read(fd, &magic, sizeof(magic)) == sizeof(magic);

	if (fd >= 0)
		close(fd);
	if (has_magic && (magic == FILE_MAGIC || magic == __builtin_bswap64(FILE_MAGIC)))
		return "a recording";
	return has_magic && !memcmp(&magic, ELFMAG, SELFMAG) ? "a binary" : NULL;
}

static int write_in_place(int fd, const void *data, size_t size, mode_t mode)
{
	struct stat st;

	/* The shell has just made it, for this export. */
	if (!fstat(fd, &st) && S_ISREG(st.st_mode) && !st.st_size && st.st_mode & ~mode & 0666)
		fchmod(fd, st.st_mode & mode);
	return file_write_all(fd, data, size) ?: file_check_written(fd);
}

static int write_device(const char *path, const void *data, size_t size, mode_t mode)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, mode), ret;

	if (fd < 0)
		return -1;
	ret = write_in_place(fd, data, size, mode);
	close(fd);
	return ret;
}

/* A link stays a link. */
static int replace_regular(const char *path, const void *data, size_t size, mode_t mode)
{
	char *target = realpath(path, NULL);
	int ret;

	if (!target)
		return write_device(path, data, size, mode);
	ret = access(target, W_OK) ?: file_write_whole(target, data, size, mode);
	free(target);
	return ret;
}

int destination_write(const char *path, const void *data, size_t size, mode_t mode,
		      struct error *err)
{
	struct stat old, output;
	int ret;

	if (!path)
		ret = write_in_place(STDOUT_FILENO, data, size, mode);
	else if (lstat(path, &old) < 0)
		ret = file_write_whole(path, data, size, mode);
	else if (!is_regular(path, &old) ||
		 (is_regular(NULL, &output) && same_inode(&old, &output)))
		ret = write_device(path, data, size, mode);
	else
		ret = replace_regular(path, data, size, old.st_mode & mode);
	return ret < 0 ? error_errno(err, "cannot write %s", path ?: "the output") : 0;
}
