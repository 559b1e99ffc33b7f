// SPDX-License-Identifier: GPL-2.0-or-later
/* An archive is untrusted: only binaries and recordings come out of it, and no link or mode. */
#include <errno.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/staged-file.h"
#include "util/base/text.h"
#include "util/data/layout.h"
#include "util/export/archive.h"
#include "util/export/tar.h"
#include "util/sym/cache.h"

struct unpacker {
	struct notes *notes;
	struct error *err;
	int nr_binaries, nr_recording_files;
	bool is_inner;
	const char *folder; /* that was made for a recording of --threads */
	struct arena arena;
};

static int unpack_archive(struct unpacker *unpacker, int fd);

static bool parse_build_id(const char *text, struct build_id *id)
{
	size_t len = strlen(text);

	*id = (struct build_id){ .size = len / 2 };
	if (len < 4 || len % 2 || len >= BUILD_ID_TEXT_SIZE ||
	    strspn(text, "0123456789abcdef") < len)
		return false;
	for (size_t i = 0; i < id->size; i++)
		id->bytes[i] = strtoul((char[]){ text[2 * i], text[2 * i + 1], 0 }, NULL, 16);
	return true;
}

static bool is_cache_entry(const char *name)
{
	return !strcmp(name, "elf") || !strcmp(name, "debug") || !strcmp(name, "vdso") ||
	       !strcmp(name, "kallsyms");
}

/* Gives a nameless file, or -1. */
static int extract_temporary(struct tar *tar, struct error *err)
{
	int fd = file_open_temporary(err);

	if (fd < 0)
		return -1;
	if (tar_extract(tar, fd, err) == 0 && lseek(fd, 0, SEEK_SET) == 0)
		return fd;
	close(fd);
	return -1;
}

/* @path is NAME/BUILD-ID/ENTRY. */
static int take_binary(struct unpacker *unpacker, struct tar *tar, char *path)
{
	char *entry = strrchr(path, '/'), *id_text;
	struct build_id id;
	int fd, ret;

	*entry++ = '\0';
	id_text = strrchr(path, '/');
	if (!id_text || !parse_build_id(id_text + 1, &id))
		return 0;
	*id_text = '\0';
	fd = extract_temporary(tar, unpacker->err);
	if (fd < 0)
		return -1;
	ret = build_id_cache_import(path, &id, entry, fd, unpacker->err);
	unpacker->nr_binaries += strcmp(entry, "debug") != 0;
	close(fd);
	return ret;
}

static int take_inner_archive(struct unpacker *unpacker, struct tar *tar)
{
	int fd = extract_temporary(tar, unpacker->err), ret;

	if (fd < 0)
		return -1;
	unpacker->is_inner = true;
	ret = unpack_archive(unpacker, fd);
	unpacker->is_inner = false;
	close(fd);
	return ret;
}

static int refuse_to_replace(const char *name, struct error *err)
{
	if (errno == EEXIST)
		return error_set(err, "%s is here already; unpack in another folder", name);
	return error_errno(err, "cannot write %s", name);
}

static int enter_folder(struct unpacker *unpacker, const char *path)
{
	const char *folder = arena_strndup(&unpacker->arena, path, strcspn(path, "/"));

	if (unpacker->folder && !strcmp(unpacker->folder, folder))
		return 0;
	unpacker->folder = folder;
	return mkdir(folder, 0700) < 0 ? refuse_to_replace(folder, unpacker->err) : 0;
}

static bool is_recording(int fd)
{
	u64 magic;

	return pread(fd, &magic, sizeof(magic), 0) == sizeof(magic) &&
	       (magic == FILE_MAGIC || magic == __builtin_bswap64(FILE_MAGIC));
}

static int take_recording(struct unpacker *unpacker, struct tar *tar, const char *path)
{
	bool in_folder = strchr(path, '/');
	struct staged_file file;
	int ret;

	if (in_folder && enter_folder(unpacker, path) < 0)
		return -1;
	if (staged_file_open(&file, path, 0600) < 0)
		return error_errno(unpacker->err, "cannot write %s", path);
	ret = tar_extract(tar, file.fd, unpacker->err);
	if (ret == 0 && (in_folder || is_recording(file.fd))) {
		if (file_check_written(file.fd) < 0 || staged_file_link(&file, path) < 0)
			ret = refuse_to_replace(path, unpacker->err);
		else
			notes_add(unpacker->notes, "the recording is %.*s", (int)strcspn(path, "/"),
				  path);
		unpacker->nr_recording_files++;
	}
	staged_file_close(&file);
	return ret;
}

static int take_file(struct unpacker *unpacker, struct tar *tar, const char *path)
{
	const char *name, *slash;

	path += starts_with(path, "./") ? 2 : 0;
	name = path_basename(path);
	slash = strchr(path, '/');
	if (slash && is_cache_entry(name))
		return take_binary(unpacker, tar, arena_strdup(&unpacker->arena, path));
	if (unpacker->is_inner || *path == '.' || *path == '/')
		return 0;
	if (!strcmp(path, ARCHIVE_OF_BINARIES))
		return take_inner_archive(unpacker, tar);
	if (!slash || (slash + 1 == name && starts_with(name, "data")))
		return take_recording(unpacker, tar, path);
	return 0;
}

static int unpack_archive(struct unpacker *unpacker, int fd)
{
	struct tar *tar = tar_open(fd, unpacker->err);
	const char *path;
	int ret;

	if (!tar)
		return -1;
	do {
		ret = tar_next_file(tar, &path, unpacker->err);
	} while (ret > 0 && (ret = take_file(unpacker, tar, path)) == 0);
	return tar_close(tar, ret, unpacker->err);
}

int archive_unpack(const char *path, struct notes *notes, struct error *err)
{
	struct unpacker unpacker = { notes, .err = err };
	int fd = file_open_regular(path, err), ret;

	if (fd < 0)
		return -1;
	ret = unpack_archive(&unpacker, fd);
	close(fd);
	arena_free(&unpacker.arena);
	if (ret < 0)
		return error_prefix(err, "%s", path);
	if (!unpacker.nr_binaries && !unpacker.nr_recording_files)
		return error_set(err,
				 "%s holds no binary or recording; make it with 'brperf archive'",
				 path);
	return unpacker.nr_binaries;
}
