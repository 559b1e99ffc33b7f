// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/output-file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/alloc.h"
#include "util/base/file.h"
#include "util/base/text.h"

#define PRIVATE 0600

static bool is_at(int fd, const char *path)
{
	struct stat opened, named;

	return !fstat(fd, &opened) && !stat(path, &named) && same_inode(&opened, &named);
}

/* False only if somebody else has the lock: not every file system has locks. */
static bool lock(int fd)
{
	return !flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK;
}

static void set_path(struct output_file *file, char *path)
{
	free(file->path);
	file->path = path;
}

static void follow_links(struct output_file *file)
{
	struct stat st;
	char *target;

	if (!lstat(file->path, &st) && S_ISLNK(st.st_mode) && (target = realpath(file->path, NULL)))
		set_path(file, target);
}

static int wait_beside_earlier(struct output_file *file, struct error *err)
{
	/* A link becomes PATH.old itself, unless it is the system's, such as /dev/stdout. */
	if (starts_with(file->path, "/dev/") || starts_with(file->path, "/proc/"))
		follow_links(file);
	if (staged_file_open(&file->staged, file->path, PRIVATE) < 0)
		return error_errno(err, "cannot create %s", file->path);
	lock(file->staged.fd);
	return 0;
}

/* Opens and locks what is at the path. It may be another user's, so that @earlier_fd stays -1. */
static int lock_path(struct output_file *file, struct error *err)
{
	int fd = open(file->path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, PRIVATE);

	file->earlier_fd = fd;
	/* Its holder may have moved it aside just before letting go. */
	if (fd >= 0 && !(lock(fd) && is_at(fd, file->path)))
		return error_set(err, "another recorder is writing %s; give -o another name",
				 file->path);
	return 0;
}

int output_file_open(struct output_file *file, const char *path, struct error *err)
{
	bool existed = !access(path, F_OK);
	struct stat st;
	int cause;

	*file = (struct output_file){
		.path = xstrdup(path), .staged.fd = -1, .state = OUTPUT_WAITING, .earlier_fd = -1
	};
	if (lock_path(file, err) < 0)
		return -1;
	cause = errno;
	if (!stat(path, &st) && st.st_size)
		return wait_beside_earlier(file, err);
	errno = cause;
	if (file->earlier_fd < 0)
		return error_errno(err, "cannot create %s", path);
	file->state = existed ? OUTPUT_REUSED : OUTPUT_CREATED;
	file->staged.fd = file->earlier_fd;
	file->earlier_fd = -1;
	follow_links(file);
	/* Not every file system has modes. */
	fchmod(file->staged.fd, PRIVATE);
	return 0;
}

/* Never over another file: at the path if that is free, or else at the first free PATH.N. */
static int link_at_free_name(struct output_file *file, struct staged_file *staged,
			     struct error *err)
{
	char *name = xstrdup(file->path);

	for (unsigned int number = 1; staged_file_link(staged, name) < 0; number++) {
		free(name);
		if (errno != EEXIST)
			return error_errno(err, "cannot create %s", file->path);
		if (!*file->displaced.text)
			error_format(&file->displaced, "another program has replaced %s",
				     file->path);
		name = xasprintf("%s.%u", file->path, number);
	}
	set_path(file, name);
	return 0;
}

static void keep_earlier(struct output_file *file)
{
	char *old;

	if (access(file->path, F_OK) < 0)
		return;
	old = xasprintf("%s.old", file->path);
	/* ext4 would write the file out at once, if it took the place of another. */
	unlink(old);
	if (rename(file->path, old) < 0)
		error_format_errno(&file->displaced, "cannot keep %s as %s", file->path, old);
	free(old);
}

static void release_earlier(struct output_file *file)
{
	if (file->earlier_fd >= 0)
		close(file->earlier_fd);
	file->earlier_fd = -1;
}

int output_file_commit(struct output_file *file, struct error *err)
{
	if (file->state == OUTPUT_WAITING) {
		keep_earlier(file);
		if (link_at_free_name(file, &file->staged, err) < 0)
			return -1;
		release_earlier(file);
	}
	file->state = OUTPUT_COMMITTED;
	return 0;
}

void output_file_discard(struct output_file *file)
{
	if (file->state == OUTPUT_CREATED && is_at(file->staged.fd, file->path))
		unlink(file->path);
	else if (file->state == OUTPUT_REUSED && !ftruncate(file->staged.fd, 0))
		staged_file_close(&file->staged);
}

void output_file_close(struct output_file *file)
{
	staged_file_close(&file->staged);
	release_earlier(file);
	set_path(file, NULL);
}

int output_file_stage(const struct output_file *file, struct staged_file *next, struct error *err)
{
	/* The file may be writable although its folder is not. */
	if (staged_file_open(next, file->path, PRIVATE) < 0)
		next->fd = file_open_temporary(err);
	if (next->fd < 0)
		return -1;
	lock(next->fd);
	return 0;
}

/* For a file whose name cannot be given to another, such as one that is mounted on its own. */
static int overwrite(struct output_file *file, int from, struct error *err)
{
	int to = file->staged.fd;

	if (ftruncate(to, 0) < 0 || lseek(to, 0, SEEK_SET) < 0 || file_copy(from, to) < 0)
		return error_errno(err, "cannot write %s", file->path);
	return 0;
}

int output_file_replace(struct output_file *file, struct staged_file *next, struct error *err)
{
	struct staged_file replaced = file->staged;
	struct stat st;

	if (file_check_written(next->fd) < 0)
		return error_errno(err, "cannot write %s", file->path);
	if (!is_at(replaced.fd, file->path)) {
		if (link_at_free_name(file, next, err) < 0)
			return -1;
	} else if (lstat(file->path, &st) < 0 || !S_ISREG(st.st_mode) ||
		   staged_file_replace(next, file->path) < 0) {
		return overwrite(file, next->fd, err);
	}
	file->staged = *next;
	*next = replaced;
	return 0;
}

static int bring_back(struct output_file *file, struct error *err)
{
	struct staged_file copy;
	int ret;

	if (staged_file_open(&copy, file->path, PRIVATE) < 0 ||
	    file_copy(file->staged.fd, copy.fd) < 0)
		ret = error_errno(err, "%s was removed, and cannot be written again", file->path);
	else
		ret = output_file_replace(file, &copy, err);
	staged_file_close(&copy);
	return ret;
}

int output_file_finish(struct output_file *file, struct error *err)
{
	if (file_check_written(file->staged.fd) < 0)
		return error_errno(err, "cannot write %s", file->path);
	if (!is_at(file->staged.fd, file->path) && bring_back(file, err) < 0)
		return -1;
	if (*file->displaced.text)
		return error_set(err, "%s; the recording is in %s", file->displaced.text,
				 file->path);
	return 0;
}
