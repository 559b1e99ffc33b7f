// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/machine/maps.h"

#include <sys/mman.h>

#include "util/base/text.h"
#include "util/sym/jit-dump.h"
#include "util/sym/jit.h"

#define KERNEL_NAME "[kernel.kallsyms]"

static struct build_id listed_build_id(struct map_maker *maker, const char *path)
{
	const struct header *header = maker->header;
	const struct recorded_build_id *id;
	const struct path_info *info;

	while (maker->nr_build_ids_seen < header->build_ids.nr) {
		id = &header->build_ids.v[maker->nr_build_ids_seen++];
		if (id->cpumode <= PERF_RECORD_MISC_USER)
			hash_get(&maker->paths, strings_intern(&maker->strings, id->path))
				->build_id = maker->nr_build_ids_seen;
	}
	info = hash_find(&maker->paths, strings_intern(&maker->strings, path));
	if (!info || !info->build_id)
		return (struct build_id){ 0 };
	id = &header->build_ids.v[info->build_id - 1];
	return build_id_of(id->bytes, id->size);
}

static struct build_id listed_content_id(struct map_maker *maker, const char *path)
{
	const struct path_info *info = hash_find(&maker->paths, path);

	return info ? info->content_id : (struct build_id){ 0 };
}

static void take_names(struct map_maker *maker, const struct fact_names *names)
{
	vec_for_each(file, &names->files)
		hash_get(&maker->paths, strings_intern(&maker->strings, file->path))->content_id =
			build_id_of(file->id, file->id_size);
	vec_for_each(jit, &names->jits)
		binaries_keep_jit(maker->binaries, jit->pid,
				  &(struct kept_jit){ jit->started,
						      { jit->map, jit->map_size },
						      { jit->dump, jit->dump_size } });
}

static int find_fact_object(const struct map_maker *maker, const struct map *map)
{
	const struct object_index *object = hash_find(&maker->objects, { map->path, map->pid });

	if (!object)
		object = hash_find(&maker->objects, { map->path, 0 });
	return object && !map->is_overwritten ? object->index : -1;
}

void map_maker_take_facts(struct map_maker *maker)
{
	const struct facts *facts = maker->header->facts;

	if ((!facts && !maker->header->names) || maker->has_facts)
		return;
	maker->has_facts = true;
	take_names(maker, facts ? &facts->names : maker->header->names);
	for (size_t i = facts ? facts->objects.nr : 0; i--;) {
		const struct fact_object *object = &facts->objects.v[i];
		const char *path = strings_intern(&maker->strings, object->path);

		hash_get(&maker->objects, { path, object->pid })->index = (int)i;
	}
	vec_for_each(map, &maker->maps)
		(*map)->fact_object = find_fact_object(maker, *map);
}

/* "/lib/modules/6.1/snd-pcm.ko.xz" is "[snd_pcm]". */
static char *module_name(const char *file, const char *suffix)
{
	char *name = xasprintf("[%.*s]", (int)(suffix - file), file);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static const char *short_name(struct map_maker *maker, const struct map *map)
{
	const char *name = path_basename(map->path), *suffix = strstr(name, ".ko");
	char *made = NULL;

	if (map->kind == MAP_KIND_ANONYMOUS && map->executable)
		made = xasprintf("[JIT] tid %d", (int)map->pid);
	else if (map->kind == MAP_KIND_MODULE && suffix)
		made = module_name(name, suffix);
	name = strings_intern(&maker->strings, made ?: name);
	free(made);
	return name;
}

static struct map *add_map(struct map_maker *maker, const struct record_mmap *mmap,
			   enum map_kind kind, struct binary_ref *ref)
{
	struct map *map = arena_alloc(&maker->arena, sizeof(*map));

	map->start = mmap->start;
	map->end = mmap->start + MIN(mmap->len, UINT64_MAX - mmap->start);
	map->pgoff = kind == MAP_KIND_FILE			      ? mmap->pgoff :
		     kind == MAP_KIND_VDSO || kind == MAP_KIND_MODULE ? 0 :
									mmap->start;
	map->kind = kind;
	map->executable = (mmap->prot & PROT_EXEC) || !mmap->prot;
	map->pid = mmap->pid;
	map->path = strings_intern(&maker->strings, mmap->path);
	map->name = short_name(maker, map);
	map->fact_object = find_fact_object(maker, map);

	ref->path = map->path;
	ref->name = map->name;
	ref->kernel_release = maker->header->os_release;
	if (mmap->build_id_size)
		ref->build_id = build_id_of(mmap->build_id, mmap->build_id_size);
	else if (ref->kind != BINARY_JIT)
		ref->build_id = listed_build_id(maker, ref->path);
	if (ref->kind == BINARY_FILE && !ref->build_id.size)
		ref->content_id = listed_content_id(maker, ref->path);
	ref->recorded_at = maker->header->is_pipe ? 0 : MAX(maker->header->modified, 0);
	map->binary = binaries_get(maker->binaries, ref);
	vec_push(&maker->maps, map);
	return map;
}

/* A JIT may map its code twice, to write and to run it. A program may be run from a memfd too. */
static bool is_generated(struct map_maker *maker, const struct record_mmap *mmap)
{
	const char *path = strings_intern(&maker->strings, mmap->path);
	struct build_id id;

	if (!mmap_may_be_anonymous(mmap) || !(mmap->prot & PROT_EXEC) || mmap->build_id_size ||
	    jit_dump_is_path(path))
		return false;
	if (hash_find(&maker->objects, { path, mmap->pid }))
		return true;
	return !hash_find(&maker->objects, { path, 0 }) && !listed_build_id(maker, path).size &&
	       !listed_content_id(maker, path).size && !content_id_of_file(path, &id);
}

struct map *make_user_map(struct map_maker *maker, const struct record *record)
{
	struct record_mmap mmap = record->mmap;
	struct binary_ref ref = { .kind = BINARY_FILE, .pid = mmap.pid };
	enum map_kind kind = MAP_KIND_FILE;
	bool is_data = record->misc & PERF_RECORD_MISC_MMAP_DATA;

	if (!mmap.len || mmap.start == UINT64_MAX)
		return NULL;
	if (is_data && !mmap.prot)
		mmap.prot = PROT_READ;
	if (jit_dump_is_path(mmap.path))
		binaries_name_jit_dump(maker->binaries, mmap.pid, mmap.path);
	if (mmap_is_anonymous(&mmap) || is_generated(maker, &mmap)) {
		kind = MAP_KIND_ANONYMOUS;
		ref.kind = is_data ? BINARY_FILE : BINARY_JIT;
	} else if (!strcmp(mmap.path, "[vdso]")) {
		kind = MAP_KIND_VDSO;
		ref.kind = BINARY_VDSO;
	}
	return add_map(maker, &mmap, kind, &ref);
}

struct map *make_jit_map(struct map_maker *maker, u32 pid, const struct jit_change *change)
{
	const struct record_mmap mmap = {
		.pid = pid,
		.start = change->start,
		.len = change->end - change->start,
		.path = "//anon",
	};
	struct binary_ref ref = { .kind = BINARY_JIT, .pid = pid, .version = change->version };
	struct map *map = add_map(maker, &mmap, MAP_KIND_ANONYMOUS, &ref);

	/* The facts do not tell versions apart, and count for the last. */
	map->is_overwritten = change->version;
	map->fact_object = find_fact_object(maker, map);
	return map;
}

struct map *make_kernel_map(struct map_maker *maker, const struct record *record)
{
	struct record_mmap mmap = record->mmap;
	struct binary_ref ref = { .kind = BINARY_MODULE };

	mmap.prot = PROT_EXEC;
	if (mmap.start == UINT64_MAX)
		return NULL;
	if (!starts_with(mmap.path, KERNEL_NAME)) {
		/* The rest are trampolines: the kernel's own text once more. */
		if (!mmap.len || (*mmap.path != '/' && *mmap.path != '['))
			return NULL;
		return add_map(maker, &mmap, MAP_KIND_MODULE, &ref);
	}
	ref.kind = BINARY_KERNEL;
	if (mmap.pgoff) {
		ref.anchor = mmap.path + strlen(KERNEL_NAME);
		ref.anchor_address = mmap.pgoff;
	}
	mmap.path = KERNEL_NAME;
	/* Where kptr_restrict hid the addresses, the record is all zeros. */
	if (!mmap.len)
		mmap.len = UINT64_MAX;
	/* Old tools started it at 0, but it must not claim a process's unmapped addresses. */
	if (!mmap.start && mmap.len > mmap.pgoff) {
		mmap.start = mmap.pgoff ?: mmap.len > UINT32_MAX ? BIT(63) : 0;
		mmap.len -= mmap.start;
	}
	return add_map(maker, &mmap, MAP_KIND_KERNEL, &ref);
}

struct map *make_ksymbol_map(struct map_maker *maker, const struct record_ksymbol *ksymbol)
{
	struct record_mmap mmap = {
		.pid = NO_PID,
		.start = ksymbol->addr,
		.len = ksymbol->len,
		.path = ksymbol->name,
	};
	struct binary_ref ref = { .kind = BINARY_MODULE, .program_size = ksymbol->len };

	if (!mmap.len || mmap.start == UINT64_MAX)
		return NULL;
	return add_map(maker, &mmap, MAP_KIND_MODULE, &ref);
}

void map_maker_free(struct map_maker *maker)
{
	strings_free(&maker->strings);
	arena_free(&maker->arena);
	vec_free(&maker->maps);
	hash_free(&maker->paths);
	hash_free(&maker->objects);
}

const char *map_name(const struct map *map)
{
	return binary_kind(map->binary) == BINARY_JIT ? binary_path(map->binary) : map->path;
}

void map_resolve(const struct map *map, u64 address, struct location *location)
{
	*location = (struct location){ .address = address, .map = map };
	if (!map)
		return;
	location->binary = map->binary;
	location->offset = map_offset(map, address);
	location->elf_address = binary_address(map->binary, location->offset);
	location->symbol = binary_named_symbol_at(map->binary, location->elf_address);
}
