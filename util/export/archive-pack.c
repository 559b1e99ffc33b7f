// SPDX-License-Identifier: GPL-2.0-or-later
#include <dirent.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/staged-file.h"
#include "util/base/text.h"
#include "util/export/archive.h"
#include "util/export/tar.h"
#include "util/machine/inventory.h"
#include "util/sym/cache.h"

struct packed_id {
	struct build_id key;
	const char *folder;
};

struct packer {
	struct session *session;
	struct tar *tar;
	HASH(struct packed_id) packed;
	struct arena arena;
	struct error *err;
};

static int add_path(struct tar *tar, const char *name, const char *path, struct error *err)
{
	int fd = file_open_regular(path, err), ret;

	if (fd < 0)
		return -1;
	ret = tar_add_file(tar, name, fd, err);
	close(fd);
	return ret;
}

static int add_entry(struct packer *packer, const char *name, const struct build_id *id,
		     const char *entry, const char *path)
{
	struct packed_id *packed = hash_get(&packer->packed, *id);
	struct arena *arena = &packer->arena;
	char text[BUILD_ID_TEXT_SIZE];

	if (!packed->folder) {
		build_id_text(id, text);
		packed->folder = arena_printf(arena, "%s/%s", build_id_cache_folder(name), text);
		if (tar_add_link(packer->tar,
				 arena_printf(arena, ".build-id/%.2s/%s", text, text + 2),
				 arena_printf(arena, "../../%s", packed->folder), packer->err) < 0)
			return -1;
	}
	return add_path(packer->tar, arena_printf(arena, "%s/%s", packed->folder, entry), path,
			packer->err);
}

/* These give 1 if they packed the binary, and 0 if it is not to be had. */

static int add_file(struct packer *packer, const struct inventory_item *item)
{
	struct binary *binary = binaries_get(packer->session->binaries,
					     &(struct binary_ref){ BINARY_FILE, item->path,
								   .build_id = item->build_id });
	struct backing_file files[MAX_BACKING_FILES];
	size_t nr = binary_backing_files(binary, files);

	if (!nr)
		notes_add(&packer->session->notes, "%s", binary_problem(binary));
	for (size_t i = 0; i < nr; i++) {
		bool is_shared = !build_id_equal(files[i].id, &item->build_id);

		if (is_shared && hash_find(&packer->packed, *files[i].id))
			continue;
		if (add_entry(packer, is_shared ? files[i].path : item->path, files[i].id,
			      i ? "debug" : "elf", files[i].path) < 0)
			return -1;
	}
	return nr > 0;
}

/* The kernel's and the vDSO's, which no file holds. A module's symbols are in the kernel's list. */
static int add_cached(struct packer *packer, const struct inventory_item *item)
{
	static const char *const entries[] = { "vdso", "kallsyms", "elf" };
	struct build_id running;
	int ret = 0;

	if (build_id_of_running_vdso(&running) && build_id_equal(&running, &item->build_id))
		build_id_cache_add_vdso(NULL);
	if (build_id_of_running_kernel(&running) && build_id_equal(&running, &item->build_id))
		build_id_cache_add_kallsyms(NULL);
	for (size_t i = 0; i < ARRAY_SIZE(entries) && ret >= 0; i++) {
		char *path = build_id_cache_path(&item->build_id, entries[i]);

		if (path && !access(path, R_OK))
			ret = add_entry(packer, item->path, &item->build_id, entries[i], path) ?: 1;
		free(path);
	}
	if (!ret && (starts_with(item->path, "[kernel") || !strcmp(item->path, "[vdso]")))
		notes_add(
			&packer->session->notes,
			"%s is left out, as the build-id cache lacks it; run archive as the user who recorded",
			item->path);
	return ret;
}

static int add_binaries(struct packer *packer, const inventory *items)
{
	int nr = 0;

	vec_for_each(item, items) {
		int ret = 0;

		if (item->build_id.size < 2)
			notes_add(&packer->session->notes,
				  "%s has no build-id, and is left out; copy it yourself",
				  item->path);
		else if (!hash_find(&packer->packed, item->build_id))
			ret = (*item->path == '[' ? add_cached : add_file)(packer, item);
		if (ret < 0)
			return -1;
		nr += ret;
	}
	return nr;
}

/* They go by their content ids. A debug file has none that would tie it to the binary. */
static int add_files_without_build_id(struct packer *packer, const struct fact_names *names)
{
	int nr = 0;

	vec_for_each(file, &names->files) {
		const struct binary_ref ref = { .kind = BINARY_FILE,
						.path = file->path,
						.content_id = build_id_of(file->id,
									  file->id_size) };
		struct binary *binary = binaries_get(packer->session->binaries, &ref);

		if (ref.content_id.size < 2 || hash_find(&packer->packed, ref.content_id))
			continue;
		if (!binary_file(binary))
			notes_add(&packer->session->notes, "%s", binary_problem(binary));
		else if (add_entry(packer, file->path, &ref.content_id, "elf",
				   binary_file(binary)) < 0)
			return -1;
		else
			nr++;
	}
	return nr;
}

static bool has_content_id(const struct header *header, const char *path)
{
	for (size_t i = 0; header->names && i < header->names->files.nr; i++)
		if (!strcmp(header->names->files.v[i].path, path))
			return true;
	return false;
}

/* Recorders list only the binaries that have a build-id. */
static void note_unlisted(struct session *session, const inventory *listed)
{
	inventory hit = { 0 };

	inventory_take(&hit, session, true, NULL);
	vec_for_each(item, &hit) {
		size_t at = vec_bisect(listed, other, strcmp(other->path, item->path) < 0);

		if (*item->path == '/' && !access(item->path, F_OK) &&
		    !has_content_id(session->header, item->path) &&
		    (at == listed->nr || strcmp(listed->v[at].path, item->path) != 0))
			notes_add(&session->notes,
				  "%s has no build-id, and is left out; copy it yourself",
				  item->path);
	}
	vec_free(&hit);
}

static int pack_binaries(struct session *session, int fd, struct error *err)
{
	struct packer packer = { session, .err = err };
	inventory items = { 0 };
	int nr = -1, more = 0;

	if (inventory_take(&items, session, false, err) == 0)
		packer.tar = tar_create(fd, err);
	if (packer.tar) {
		nr = add_binaries(&packer, &items);
		if (nr >= 0 && session->header->names)
			more = add_files_without_build_id(&packer, session->header->names);
		nr = more < 0 ? -1 : nr + more;
		nr = tar_close(packer.tar, MIN(nr, 0), err) ?: nr;
		note_unlisted(session, &items);
	}
	vec_free(&items);
	hash_free(&packer.packed);
	arena_free(&packer.arena);
	return nr;
}

/* A recording of --threads is a folder. */
static int add_recording(struct tar *tar, const char *path, struct error *err)
{
	struct arena arena = { 0 };
	DIR *folder = opendir(path);
	string_vec parts = { 0 };
	const char *name;
	int ret = 0;

	text_split(&arena, path, "/", &parts);
	name = parts.nr && **vec_last(&parts) != '.' ? *vec_last(&parts) : "perf.data";
	if (!folder)
		ret = add_path(tar, name, path, err);
	for (struct dirent *file; folder && ret == 0 && (file = readdir(folder));) {
		if (starts_with(file->d_name, "data"))
			ret = add_path(tar, arena_printf(&arena, "%s/%s", name, file->d_name),
				       arena_printf(&arena, "%s/%s", path, file->d_name), err);
	}
	if (folder)
		closedir(folder);
	vec_free(&parts);
	arena_free(&arena);
	return ret;
}

static int pack_all(struct session *session, const char *recording, int fd, struct error *err)
{
	int inner = file_open_temporary(err), nr;
	struct tar *tar;

	if (inner < 0)
		return -1;
	nr = pack_binaries(session, inner, err);
	tar = nr < 0 ? NULL : tar_create(fd, err);
	if (!tar || tar_close(tar,
			      add_recording(tar, recording, err) ?:
				      tar_add_file(tar, ARCHIVE_OF_BINARIES, inner, err),
			      err) < 0)
		nr = -1;
	close(inner);
	return nr;
}

int archive_pack(struct session *session, const char *recording, const char *path,
		 struct error *err)
{
	struct staged_file file;
	int nr;

	if (staged_file_open(&file, path, 0600) < 0)
		return error_errno(err, "cannot write %s", path);
	nr = recording ? pack_all(session, recording, file.fd, err) :
			 pack_binaries(session, file.fd, err);
	if (!nr && !recording)
		nr = error_set(err, "none of the recording's binaries is here to be packed");
	if (nr >= 0 && (file_check_written(file.fd) < 0 || staged_file_replace(&file, path) < 0))
		nr = error_errno(err, "cannot write %s", path);
	staged_file_close(&file);
	return nr;
}
