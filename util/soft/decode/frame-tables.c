// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/decode/frame-tables.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/record/hit-binaries.h"

#define MOST_FILES 1024
#define MOST_OBJECTS 16384

static struct frame_table *table_of_open_file(struct frame_tables *tables, int fd)
{
	size_t nr_before = tables->files.nr;
	struct table_of_file *file;
	struct stat status;
	char path[64];

	if (fstat(fd, &status))
		return NULL;
	file = hash_get(&tables->files,
			{ status.st_dev, status.st_ino, status.st_size, file_time_ns(&status) });
	if (tables->files.nr > nr_before) {
		snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", fd);
		file->table = frame_table_of_file(path);
	}
	return file->table;
}

static struct frame_table *open_table(struct frame_tables *tables, const struct code_map *map,
				      const struct proc_map *mapping, time_t began)
{
	const struct record_mmap mapped = { .pid = map->reader,
					    .start = mapping->start,
					    .len = mapping->end - mapping->start,
					    .ino = mapping->inode,
					    .path = mapping->path };
	struct frame_table *table;
	int fd;

	if (!strcmp(mapping->path, "[vdso]"))
		return tables->vdso = tables->vdso ?: frame_table_of_running_vdso();
	fd = open_mapped_file(&mapped, began);
	if (fd < 0)
		return NULL;
	table = table_of_open_file(tables, fd);
	close(fd);
	return table;
}

struct frame_table *frame_tables_find(struct frame_tables *tables, const struct code_map *map,
				      u64 version, const struct code_region *region)
{
	struct table_of_object *object = hash_find(&tables->objects, { version, region->object });
	struct frame_table *table;

	if (object)
		return object->table;
	if (tables->objects.nr == MOST_OBJECTS)
		hash_clear(&tables->objects);
	tables->began = tables->began ?: time(NULL);
	table = region->has_file ? open_table(tables, map, &region->mapping, tables->began) : NULL;
	hash_get(&tables->objects, { version, region->object })->table = table;
	return table;
}

bool frame_tables_are_many(const struct frame_tables *tables)
{
	return tables->files.nr >= MOST_FILES;
}

void frame_tables_free(struct frame_tables *tables)
{
	vec_for_each(file, &tables->files)
		frame_table_free(file->table);
	frame_table_free(tables->vdso);
	hash_free(&tables->files);
	hash_free(&tables->objects);
	tables->vdso = NULL;
}
