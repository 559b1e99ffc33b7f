// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>

#include "util/base/alloc.h"
#include "util/base/file.h"

/* It brings a dozen other libraries, which would slow the start of every command. */
#define LIBRARY "libarchive.so.13"
#define READ_SIZE 65536

/* clang-format off */
#define FUNCTIONS(X)										\
	X(entry_clear) X(entry_filetype) X(entry_free) X(entry_mtime) X(entry_mtime_nsec)	\
	X(entry_new) X(entry_pathname) X(entry_set_mode) X(entry_set_mtime)			\
	X(entry_set_pathname) X(entry_set_size) X(entry_set_symlink) X(error_string) X(free)	\
	X(read_data_into_fd) X(read_new) X(read_next_header2) X(read_open_fd)			\
	X(read_support_filter_bzip2) X(read_support_format_tar) X(write_add_filter_bzip2)	\
	X(write_close) X(write_data) X(write_header) X(write_new) X(write_open_fd)		\
	X(write_set_format_pax)
/* clang-format on */

#define DECLARE(name) typeof(archive_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define LOAD(name) tar->name = dlsym(library, "archive_" #name);

struct tar {
	FUNCTIONS(DECLARE)
	struct archive *archive;
	struct archive_entry *entry;
	bool writes;
};

static struct tar *tar_new(bool writes, struct error *err)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);
	struct tar *tar;

	if (!library) {
		error_format(err, "%s; install libarchive", dlerror());
		return NULL;
	}
	tar = xcalloc(1, sizeof(*tar));
	FUNCTIONS(LOAD)
	tar->writes = writes;
	tar->archive = writes ? tar->write_new() : tar->read_new();
	tar->entry = tar->entry_new();
	if (!tar->archive || !tar->entry)
		out_of_memory();
	return tar;
}

/* A warning is of a name that is not in the locale's encoding, and is kept as it is. */
static int check(const struct tar *tar, la_ssize_t status, struct error *err)
{
	if (status >= ARCHIVE_WARN)
		return 0;
	return error_set(err, "%s", tar->error_string(tar->archive) ?: "the archive is damaged");
}

static struct tar *opened(struct tar *tar, int status, struct error *err)
{
	if (check(tar, status, err) == 0)
		return tar;
	tar_close(tar, -1, NULL);
	return NULL;
}

struct tar *tar_create(int fd, struct error *err)
{
	struct tar *tar = tar_new(true, err);

	if (!tar)
		return NULL;
	tar->write_add_filter_bzip2(tar->archive);
	tar->write_set_format_pax(tar->archive);
	return opened(tar, tar->write_open_fd(tar->archive, fd), err);
}

struct tar *tar_open(int fd, struct error *err)
{
	struct tar *tar = tar_new(false, err);

	if (!tar)
		return NULL;
	tar->read_support_filter_bzip2(tar->archive);
	tar->read_support_format_tar(tar->archive);
	return opened(tar, tar->read_open_fd(tar->archive, fd, READ_SIZE), err);
}

int tar_close(struct tar *tar, int status, struct error *err)
{
	if (tar->writes && status == 0)
		status = check(tar, tar->write_close(tar->archive), err);
	tar->entry_free(tar->entry);
	(tar->free)(tar->archive);
	free(tar);
	return status;
}

static void begin_entry(struct tar *tar, const char *name, mode_t mode)
{
	tar->entry_clear(tar->entry);
	tar->entry_set_pathname(tar->entry, name);
	tar->entry_set_mode(tar->entry, mode);
}

int tar_add_file(struct tar *tar, const char *name, int fd, struct error *err)
{
	struct file_map map;
	struct stat st;
	int ret;

	if (fstat(fd, &st) < 0)
		return error_errno(err, "cannot read %s", name);
	if (file_map_fd(&map, fd, err) < 0)
		return -1;
	begin_entry(tar, name, S_IFREG | 0600);
	tar->entry_set_size(tar->entry, (la_int64_t)map.size);
	tar->entry_set_mtime(tar->entry, st.st_mtim.tv_sec, st.st_mtim.tv_nsec);
	ret = check(tar, tar->write_header(tar->archive, tar->entry), err);
	for (size_t at = 0; ret == 0 && at < map.size; at += READ_SIZE)
		ret = check(tar,
			    tar->write_data(tar->archive, map.data + at,
					    MIN(map.size - at, READ_SIZE)),
			    err);
	file_unmap(&map);
	return ret;
}

int tar_add_link(struct tar *tar, const char *name, const char *target, struct error *err)
{
	begin_entry(tar, name, S_IFLNK | 0777);
	tar->entry_set_symlink(tar->entry, target);
	tar->entry_set_mtime(tar->entry, time(NULL), 0);
	return check(tar, tar->write_header(tar->archive, tar->entry), err);
}

int tar_next_file(struct tar *tar, const char **name, struct error *err)
{
	do {
		int status = tar->read_next_header2(tar->archive, tar->entry);

		if (status == ARCHIVE_EOF)
			return 0;
		if (check(tar, status == ARCHIVE_RETRY ? ARCHIVE_FATAL : status, err) < 0)
			return -1;
		*name = tar->entry_pathname(tar->entry);
	} while (tar->entry_filetype(tar->entry) != AE_IFREG || !*name);
	return 1;
}

int tar_extract(struct tar *tar, int fd, struct error *err)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
					  { tar->entry_mtime(tar->entry),
					    tar->entry_mtime_nsec(tar->entry) } };

	if (check(tar, tar->read_data_into_fd(tar->archive, fd) ? ARCHIVE_FATAL : 0, err) < 0)
		return -1;
	futimens(fd, times);
	return 0;
}
