// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/moved-text.h"

#include <sys/mman.h>

#include "util/base/text.h"
#include "util/sym/elf-file.h"

static bool is_nameless(const struct proc_map *map)
{
	return !*map->path || starts_with(map->path, "[anon:") ||
	       starts_with(map->path, "/anon_hugepage");
}

/* @image maps the file's start. Huge pages may reach beyond the text at either end. */
static void restore_if_text(struct proc_map *map, const struct proc_map *image,
			    const struct elf_file *file)
{
	u64 start = map->start - image->start + file->segments.v->address -
		    file->segments.v->offset;
	u64 end = start + (map->end - map->start);

	vec_for_each(segment, &file->segments) {
		if (segment->is_code && start < segment->address + segment->size &&
		    segment->address < end && start + segment->offset >= segment->address) {
			map->path = image->path;
			map->offset = start + segment->offset - segment->address;
			map->inode = 0;
			map->is_moved_text = true;
		}
	}
}

static void restore_between(struct proc_map *first, const struct proc_map *end,
			    const struct proc_map *image, pid_t pid)
{
	for (struct proc_map *map = first; map < end; map++) {
		struct elf_file *file;
		char *path;

		if (!(map->prot & PROT_EXEC) || !is_nameless(map))
			continue;
		path = xasprintf("/proc/%d/root%s", pid, image->path);
		file = elf_file_open(path, NULL);
		if (file && file->segments.nr)
			restore_if_text(map, image, file);
		elf_file_close(file);
		free(path);
	}
}

/* Only what lies between two mappings of one file is looked into, which a JIT's memory does not. */
void moved_text_restore(struct proc_maps *maps, pid_t pid)
{
	struct proc_map *image = NULL, *previous = NULL;

	vec_for_each(map, maps) {
		if (is_nameless(map) || !map->inode)
			continue;
		if (!map->offset && (!image || map->inode != image->inode))
			image = map;
		else if (image && map->inode == image->inode && previous->inode == image->inode)
			restore_between(previous + 1, map, image, pid);
		previous = map;
	}
}
