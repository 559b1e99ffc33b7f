// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the file that holds a binary's code. */
#include <stdio.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/sym/cache.h"
#include "util/sym/internal.h"

#define DELETED " (deleted)"
#define WAY_OUT "name the recorded build with --binary, or its root with --symfs"

static char *format(const char *fmt, va_list args) PRINTF_LIKE(1, 0);

static char *format(const char *fmt, va_list args)
{
	char *text;

	if (vasprintf(&text, fmt, args) < 0)
		out_of_memory();
	return text;
}

void locate_set_problem(struct binary *binary, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	if (!binary->problem)
		binary->problem = format(fmt, args);
	va_end(args);
}

static void set_differs(struct binary *binary, const struct elf_file *file)
{
	char found[BUILD_ID_TEXT_SIZE], recorded[BUILD_ID_TEXT_SIZE];

	binary->state = BINARY_DIFFERS;
	locate_set_problem(binary,
			   "%s is not the build that was recorded (build-id %s, not %s): %s",
			   file->path,
			   file->build_id.size ? build_id_text(&file->build_id, found) : "none",
			   build_id_text(&binary->ref.build_id, recorded),
			   binary->ref.kind == BINARY_KERNEL ?
				   "name the recorded kernel with --vmlinux or --kallsyms" :
				   WAY_OUT);
}

static bool is_supplied(const struct binary *binary, const struct elf_file *file)
{
	vec_for_each(supplied, &binary->owner->supplied)
		if (!strcmp(supplied->path, file->path))
			return true;
	return false;
}

/* The user may know of a copy that was not stripped, so that of a --binary only the code counts. */
static bool has_recorded_contents(const struct binary *binary, const struct elf_file *file)
{
	struct build_id found = elf_content_id(file);

	return !memcmp(found.bytes, binary->ref.content_id.bytes,
		       is_supplied(binary, file) ? CONTENT_ID_HALF : found.size);
}

bool locate_try(struct binary *binary, const char *fmt, ...)
{
	const struct build_id *recorded = &binary->ref.build_id;
	struct elf_file *file;
	va_list args;
	char *path;

	va_start(args, fmt);
	path = format(fmt, args);
	va_end(args);
	file = elf_file_open(path, NULL);
	free(path);
	if (!file)
		return false;
	if (recorded->size && !build_id_equal(recorded, &file->build_id)) {
		set_differs(binary, file);
	} else if (binary->ref.content_id.size && !has_recorded_contents(binary, file)) {
		binary->state = BINARY_DIFFERS;
		locate_set_problem(
			binary, "%s is not the build that was recorded (its contents differ): %s",
			file->path, WAY_OUT);
	} else if (file->has_code) {
		binary->file = file;
		return true;
	}
	elf_file_close(file);
	return false;
}

static bool try_cache(struct binary *binary, struct build_id id)
{
	char *path = build_id_cache_path(&id, binary->ref.kind == BINARY_VDSO ? "vdso" : "elf");
	bool found = path && locate_try(binary, "%s", path);

	free(path);
	return found;
}

static bool locate_by_contents(struct binary *binary)
{
	vec_for_each(supplied, &binary->owner->supplied) {
		if (!supplied->build_id.size && locate_try(binary, "%s", supplied->path)) {
			supplied->matched = true;
			return true;
		}
	}
	return try_cache(binary, binary->ref.content_id);
}

static bool try_debuginfod(struct binary *binary)
{
	const struct debuginfod_query query = { DEBUGINFOD_EXECUTABLE, binary->ref.build_id,
						binary->ref.name };
	char *path = debuginfod_fetch(binary->owner, &query);
	bool found = path && locate_try(binary, "%s", path);

	free(path);
	return found;
}

static bool is_zero(const u8 *bytes, size_t size)
{
	while (size && !bytes[size - 1])
		size--;
	return !size;
}

bool locate_by_build_id(struct binary *binary)
{
	struct build_id id = binary->ref.build_id;
	char text[BUILD_ID_TEXT_SIZE];

	if (!id.size)
		return binary->ref.content_id.size && locate_by_contents(binary);
	vec_for_each(supplied, &binary->owner->supplied)
		if (build_id_equal(&supplied->build_id, &id) &&
		    locate_try(binary, "%s", supplied->path))
			return true;
	/* An old recording does not say how much of the 20 bytes is padding. */
	for (;; id.size -= 4) {
		build_id_text(&id, text);
		if (try_cache(binary, id) ||
		    locate_try(binary, "%s/usr/lib/debug/.build-id/%.2s/%s",
			       binary->owner->search.symfs, text, text + 2))
			return true;
		if (id.size <= 8 || !is_zero(id.bytes + id.size - 4, 4))
			return false;
	}
}

static char *path_without_mark(const struct binary *binary)
{
	const char *path = binary->ref.path;

	return xstrndup(path, strlen(path) - (ends_with(path, DELETED) ? strlen(DELETED) : 0));
}

bool locate_by_name(struct binary *binary)
{
	char *path = path_without_mark(binary);

	vec_for_each(supplied, &binary->owner->supplied)
		if (!binary->file && !strcmp(path_basename(supplied->path), path_basename(path)))
			locate_try(binary, "%s", supplied->path);
	free(path);
	return binary->file;
}

/* Places that may well hold another file by now, so that only an id can vouch for them. */
static bool try_doubtful_paths(struct binary *binary)
{
	char *path = path_without_mark(binary);
	bool found = locate_try(binary, "%s%s", binary->owner->search.symfs, path) ||
		     (binary->ref.pid &&
		      locate_try(binary, "/proc/%u/root%s", binary->ref.pid, path));

	free(path);
	return found;
}

static void explain_missing(struct binary *binary)
{
	char *path = xasprintf("%s%s", binary->owner->search.symfs, binary->ref.path);
	struct error err;
	struct elf_file *file = elf_file_open(path, &err);

	if (file)
		error_format(&err, "%s holds no code", path);
	locate_set_problem(binary, "%s; " WAY_OUT, err.text);
	elf_file_close(file);
	free(path);
}

/* Another tool's recording, or an old one, has nothing else to know such a file by. */
static void warn_if_newer(struct binary *binary)
{
	const struct binary_ref *ref = &binary->ref;

	if (!ref->build_id.size && !ref->content_id.size && !binary->file->build_id.size &&
	    !*binary->owner->search.symfs && ref->recorded_at &&
	    binary->file->modified / NSEC_PER_SEC > ref->recorded_at)
		binaries_note(
			binary->owner,
			"%s has no build-id and is newer than the recording, so its names may "
			"be wrong: %s",
			ref->path, WAY_OUT);
}

void locate_file(struct binary *binary)
{
	const char *path = binary->ref.path;

	if (locate_by_name(binary))
		return;
	if (*path != '[' &&
	    locate_try(binary, "%s%s%s", binary->owner->search.symfs,
		       *binary->owner->search.symfs && *path != '/' ? "/" : "", path)) {
		warn_if_newer(binary);
		return;
	}
	if (locate_by_build_id(binary) ||
	    ((binary->ref.build_id.size || binary->ref.content_id.size) &&
	     try_doubtful_paths(binary)) ||
	    try_debuginfod(binary))
		return;
	explain_missing(binary);
}
