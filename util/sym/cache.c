// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The layout is perf's: the file is CACHE/NAME/BUILD-ID/ENTRY, and CACHE/.build-id/BU/ILD-ID is a
 * link to its folder.
 */
#include "util/sym/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/staged-file.h"
#include "util/base/text.h"
#include "util/sym/elf-file.h"
#include "util/sym/kallsyms.h"

static char *cache_root(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (chosen && *chosen)
		return xstrdup(chosen);
	return home && *home ? xasprintf("%s/.debug", home) : NULL;
}

char *build_id_cache_path(const struct build_id *id, const char *entry)
{
	char text[BUILD_ID_TEXT_SIZE];
	char *root = cache_root(), *path = NULL;

	build_id_text(id, text);
	if (root && id->size > 1)
		path = xasprintf("%s/.build-id/%.2s/%s/%s", root, text, text + 2, entry);
	free(root);
	return path;
}

static bool cache_has(const struct build_id *id, const char *entry)
{
	char *path = build_id_cache_path(id, entry);
	bool has = path && !access(path, R_OK);

	free(path);
	return has;
}

static int make_parents(char *path, mode_t mode)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		bool made;

		*slash = '\0';
		made = !mkdir(path, mode) || errno == EEXIST;
		*slash = '/';
		if (!made)
			return -1;
	}
	return 0;
}

struct contents {
	const void *data;
	size_t size;
	u64 modified; /* kept, as it tells whether the sources are newer; 0 for now */
};

/*
 * Always a copy: a hard link would change with a file that is overwritten in place. Only its owner
 * may read it, as the original may be private.
 */
static int write_whole(const char *path, const struct contents *contents)
{
	struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
				    { (time_t)(contents->modified / 1000000000),
				      (long)(contents->modified % 1000000000) } };

	if (file_write_whole(path, contents->data, contents->size, 0600) < 0)
		return -1;
	return contents->modified ? utimensat(AT_FDCWD, path, times, 0) : 0;
}

static int replace_link(const char *target, const char *link)
{
	unlink(link);
	return symlink(target, link) < 0 && errno != EEXIST ? -1 : 0;
}

const char *build_id_cache_folder(const char *name)
{
	name = strstr(name, "..") ? path_basename(name) : name + strspn(name, "/");
	return *name && strcmp(name, "..") != 0 ? name : "[unknown]";
}

static int store(const char *name, const struct build_id *id, const char *entry,
		 struct contents contents, struct error *err)
{
	char text[BUILD_ID_TEXT_SIZE];
	char *root = cache_root(), *path, *link, *target;
	int ret = 0;

	if (!root)
		return error_set(err, "there is no build-id cache: set HOME or PERF_BUILDID_DIR");
	build_id_text(id, text);
	name = build_id_cache_folder(name);
	path = xasprintf("%s/%s/%s/%s", root, name, text, entry);
	link = xasprintf("%s/.build-id/%.2s/%s", root, text, text + 2);
	target = xasprintf("../../%s/%s", name, text);
	if (make_parents(path, 0755) < 0 || write_whole(path, &contents) < 0 ||
	    make_parents(link, 0755) < 0 || replace_link(target, link) < 0)
		ret = error_errno(err, "cannot add to the build-id cache %s (set PERF_BUILDID_DIR)",
				  root);
	free(target);
	free(link);
	free(path);
	free(root);
	return ret;
}

int build_id_cache_add(const char *name, const char *path, const struct build_id *id,
		       struct error *err)
{
	struct elf_file *file;
	struct build_id found;
	int ret;

	if (id->size < 2 || cache_has(id, "elf"))
		return 0;
	file = elf_file_open(path, err);
	if (!file)
		return -1;
	found = file->build_id.size ? file->build_id : elf_content_id(file);
	if (build_id_equal(&found, id))
		ret = store(name, id, "elf",
			    (struct contents){ file->image, file->size, file->modified }, err);
	else
		ret = error_set(err, "%s was replaced before it could be kept", path);
	elf_file_close(file);
	return ret;
}

int build_id_cache_import(const char *name, const struct build_id *id, const char *entry, int fd,
			  struct error *err)
{
	struct file_map map;
	struct build_id found;
	char path[64];
	struct stat st;
	int ret;

	snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", fd);
	if (strcmp(entry, "kallsyms") != 0 &&
	    !((build_id_of_file(path, &found) || content_id_of_file(path, &found)) &&
	      build_id_equal(&found, id)))
		return error_set(err, "%s has not the build-id that it is filed under", name);
	if (cache_has(id, entry))
		return 0;
	if (fstat(fd, &st) < 0 || file_map_fd(&map, fd, NULL) < 0)
		return error_errno(err, "cannot read %s", name);
	ret = store(name, id, entry, (struct contents){ map.data, map.size, file_time_ns(&st) },
		    err);
	file_unmap(&map);
	return ret;
}

int build_id_cache_add_vdso(struct error *err)
{
	struct elf_file *vdso = elf_file_of_running_vdso();
	int ret = 0;

	if (vdso && vdso->build_id.size > 1 && !cache_has(&vdso->build_id, "vdso"))
		ret = store("[vdso]", &vdso->build_id, "vdso",
			    (struct contents){ vdso->image, vdso->size, 0 }, err);
	elf_file_close(vdso);
	return ret;
}

int build_id_cache_add_kallsyms(struct error *err)
{
	struct build_id id;
	char *text;
	int ret = 0;

	if (!build_id_of_running_kernel(&id) || cache_has(&id, "kallsyms"))
		return 0;
	text = kallsyms_read(RUNNING_KALLSYMS, NULL);
	if (text)
		ret = store("[kernel.kallsyms]", &id, "kallsyms",
			    (struct contents){ text, strlen(text), 0 }, err);
	free(text);
	return ret;
}
