// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/hit-binaries.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/record/jit-files.h"
#include "util/sym/cache.h"
#include "util/sym/jit-dump.h"
#include "util/sym/jit-map.h"

#define PAGE_BITS JIT_PAGE_BITS /* no map is aligned to less */
#define MAX_ANCESTORS 64
#define VDSO "[vdso]"

struct file {
	struct {
		u64 device, inode, path_hash;
	} key;
	const char *path;
	int fd; /* -1 if it was out of reach */
	bool has_samples;
};

struct file_mapping {
	u64 start, end;
	u32 file;
};

struct process {
	u32 key;
	u32 parent; /* 0 if unknown */
	VEC(struct file_mapping) mappings; /* all that it ever had */
};

struct page {
	struct {
		u64 pid, number;
	} key;
};

struct hit_binaries {
	HASH(struct file) files;
	HASH(struct process) processes;
	HASH(struct page) pages;
	struct page last_page;
	struct jit_files *jit_files;
	time_t began;
	struct arena arena;
};

struct hit_binaries *hit_binaries_new(void)
{
	struct hit_binaries *binaries = xcalloc(1, sizeof(*binaries));

	binaries->jit_files = jit_files_new();
	binaries->began = time(NULL);
	return binaries;
}

void hit_binaries_free(struct hit_binaries *binaries)
{
	vec_for_each(file, &binaries->files)
		if (file->fd >= 0)
			close(file->fd);
	vec_for_each(process, &binaries->processes)
		vec_free(&process->mappings);
	hash_free(&binaries->files);
	hash_free(&binaries->processes);
	hash_free(&binaries->pages);
	jit_files_free(binaries->jit_files);
	arena_free(&binaries->arena);
	free(binaries);
}

/* With @unchanged_since, age vouches for a file: some file systems map it under another inode. */
static int open_if_same(const char *path, u64 inode, time_t unchanged_since)
{
	int fd = file_open_regular(path, NULL);
	struct stat status;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &status) &&
	    (!inode || status.st_ino == inode || status.st_ctime < unchanged_since))
		return fd;
	close(fd);
	return -1;
}

int open_mapped_file(const struct record_mmap *map, time_t unchanged_since)
{
	char path[PATH_MAX + 64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/root%s", map->pid, map->path);
	fd = open_if_same(path, map->ino, unchanged_since);
	if (fd < 0)
		fd = open_if_same(map->path, map->ino, 0);
	if (fd >= 0)
		return fd;
	/* A deleted file: these are for root alone, and for the main program. */
	snprintf(path, sizeof(path), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, map->pid,
		 map->start, map->start + map->len);
	fd = open_if_same(path, map->ino, 0);
	snprintf(path, sizeof(path), "/proc/%u/exe", map->pid);
	return fd < 0 && map->ino ? open_if_same(path, map->ino, 0) : fd;
}

static void look_for_jit(struct hit_binaries *binaries, const struct record_mmap *map)
{
	int fd = jit_dump_is_path(map->path) ? open_mapped_file(map, binaries->began) : -1;

	if (fd >= 0)
		jit_files_add_dump(binaries->jit_files, map->pid, fd);
	else if (mmap_is_anonymous(map) || mmap_may_be_anonymous(map))
		jit_files_add_process(binaries->jit_files, map->pid);
}

void hit_binaries_add_map(struct hit_binaries *binaries, const struct record_mmap *map)
{
	/* A 32-bit program's vDSO is not the one that we have. */
	bool is_vdso = !strcmp(map->path, VDSO) && (map->start > UINT32_MAX || sizeof(long) == 4);
	bool is_file = map->path[0] == '/' && map->path[1] != '/';
	struct process *process;
	struct file *file;
	struct file_mapping mapping;

	if (map->prot & PROT_EXEC)
		look_for_jit(binaries, map);
	if (!(map->prot & PROT_EXEC) || (!is_vdso && !is_file))
		return;
	file = hash_get(&binaries->files, { (u64)map->maj << 32 | map->min, map->ino,
					    hash_bytes(map->path, strlen(map->path)) });
	if (!file->path) {
		file->path = arena_strdup(&binaries->arena, map->path);
		file->fd = -1;
	}
	if (is_file && file->fd < 0)
		file->fd = open_mapped_file(map, binaries->began);

	mapping = (struct file_mapping){ map->start, map->start + map->len,
					 file - binaries->files.v };
	process = hash_get(&binaries->processes, map->pid);
	vec_for_each(old, &process->mappings)
		if (old->start == mapping.start && old->end == mapping.end &&
		    old->file == mapping.file)
			return;
	vec_push(&process->mappings, mapping);
}

void hit_binaries_add_fork(struct hit_binaries *binaries, u32 pid, u32 parent)
{
	if (pid != parent)
		hash_get(&binaries->processes, pid)->parent = parent;
}

static bool is_kernel_address(u64 address)
{
	return (s64)address < 0;
}

void hit_binaries_add_address(struct hit_binaries *binaries, u32 pid, u64 address)
{
	struct page page = { { is_kernel_address(address) ? NO_PID : pid, address >> PAGE_BITS } };

	if (page.key.number != binaries->last_page.key.number ||
	    page.key.pid != binaries->last_page.key.pid)
		binaries->last_page = *hash_get(&binaries->pages, page.key);
}

void hit_binaries_add_sample(struct hit_binaries *binaries, const struct sample *sample)
{
	hit_binaries_add_address(binaries, sample->pid, sample->ip);
	for (u32 i = 0; i < sample->nr_callchain; i++)
		if (sample->callchain[i] < PERF_CONTEXT_MAX)
			hit_binaries_add_address(binaries, sample->pid, sample->callchain[i]);
	for (u32 i = 0; i < sample->nr_branches; i++) {
		hit_binaries_add_address(binaries, sample->pid, sample->branches[i].to);
		hit_binaries_add_address(binaries, sample->pid, sample->branches[i].from);
	}
}

/* A forked process has its ancestors' maps. */
static void mark_files_at(struct hit_binaries *binaries, u32 pid, u64 address)
{
	for (int depth = 0; depth < MAX_ANCESTORS; depth++) {
		const struct process *process = hash_find(&binaries->processes, pid);

		if (!process)
			return;
		vec_for_each(mapping, &process->mappings)
			if (address >= mapping->start && address < mapping->end)
				binaries->files.v[mapping->file].has_samples = true;
		pid = process->parent;
	}
}

struct harvest {
	struct header *header;
	bool cache;
	struct notes *notes;
	struct fact_names names;
};

static void add_build_id(struct harvest *harvest, const char *path, u8 cpumode,
			 const struct build_id *id)
{
	header_add_build_id(harvest->header, arena_strdup(&harvest->header->arena, path), cpumode,
			    id->bytes, id->size);
}

/* The cause is nearly always the cache itself, so once is enough. */
static void give_up_cache(struct harvest *harvest, const struct error *err)
{
	notes_add(harvest->notes, "the build-id cache is incomplete (-N skips it): %s", err->text);
	harvest->cache = false;
}

static bool still_at_path(const struct file *file)
{
	struct stat opened, named;

	return !fstat(file->fd, &opened) && !stat(file->path, &named) &&
	       opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

static void harvest_file(struct harvest *harvest, const struct file *file)
{
	const char *source = file->path;
	struct build_id id;
	struct error err;
	char by_fd[64];

	if (!strcmp(file->path, VDSO) && build_id_of_running_vdso(&id)) {
		add_build_id(harvest, VDSO, PERF_RECORD_MISC_USER, &id);
		if (harvest->cache && build_id_cache_add_vdso(&err) < 0)
			give_up_cache(harvest, &err);
	}
	if (file->fd < 0)
		return;
	snprintf(by_fd, sizeof(by_fd), "/proc/thread-self/fd/%d", file->fd);
	if (!still_at_path(file))
		source = by_fd;
	/* Among the build-ids, perf would take a content id for a sign of another build. */
	if (build_id_of_file(source, &id))
		add_build_id(harvest, file->path, PERF_RECORD_MISC_USER, &id);
	else if (content_id_of_file(source, &id))
		vec_push(&harvest->names.files,
			 { file->path, arena_memdup(&harvest->header->arena, id.bytes, id.size),
			   id.size });
	else
		return;
	if (harvest->cache && build_id_cache_add(file->path, source, &id, &err) < 0)
		give_up_cache(harvest, &err);
}

static bool kernel_has_samples(const struct hit_binaries *binaries, u64 start, u64 end)
{
	vec_for_each(page, &binaries->pages)
		if (page->key.pid == NO_PID && page->key.number >= start >> PAGE_BITS &&
		    page->key.number <= (end - 1) >> PAGE_BITS)
			return true;
	return false;
}

static void harvest_kernel(struct harvest *harvest, const struct hit_binaries *binaries,
			   const kernel_module_vec *modules)
{
	struct build_id id;
	struct error err;

	if (!kernel_has_samples(binaries, BIT(63), UINT64_MAX) || !build_id_of_running_kernel(&id))
		return;
	add_build_id(harvest, "[kernel.kallsyms]", PERF_RECORD_MISC_KERNEL, &id);
	if (harvest->cache && build_id_cache_add_kallsyms(&err) < 0)
		give_up_cache(harvest, &err);
	vec_for_each(module, modules)
		if (kernel_has_samples(binaries, module->start, module->end) &&
		    build_id_of_running_module(module->name, &id))
			add_build_id(harvest,
				     arena_printf(&harvest->header->arena, "[%s]", module->name),
				     PERF_RECORD_MISC_KERNEL, &id);
}

static u64 page_itself(const void *page, void *context)
{
	return *(const u64 *)page;
}

/* The pages of all processes, as a child runs its parent's code. */
static void harvest_jit_files(struct harvest *harvest, const struct hit_binaries *binaries)
{
	u64_vec pages = { 0 };

	vec_for_each(page, &binaries->pages)
		vec_push(&pages, page->key.number);
	vec_sort_by_key(&pages, .key = page_itself);
	jit_files_finish(binaries->jit_files, &pages, &harvest->names, &harvest->header->arena,
			 harvest->notes);
	vec_free(&pages);
}

static void store_names(struct header *header, struct fact_names *names)
{
	const struct raw_feature *feature = &header->features[FACTS_FEATURE_BIT];
	struct out facts = { 0 };

	if (!names->files.nr && !names->jits.nr)
		return;
	if (feature->size)
		out_bytes(&facts, feature->data, feature->size);
	facts_append_names(names, &facts);
	header_set_feature(header, FACTS_FEATURE_BIT, facts.buf, facts.len);
	out_free(&facts);
	vec_free(&names->files);
	vec_free(&names->jits);
}

void hit_binaries_finish(struct hit_binaries *binaries, const kernel_module_vec *modules,
			 struct header *header, bool cache, struct notes *notes)
{
	struct harvest harvest = { .header = header, .cache = cache, .notes = notes };

	vec_for_each(page, &binaries->pages)
		mark_files_at(binaries, page->key.pid, page->key.number << PAGE_BITS);
	vec_for_each(file, &binaries->files)
		if (file->has_samples)
			harvest_file(&harvest, file);
	harvest_kernel(&harvest, binaries, modules);
	harvest_jit_files(&harvest, binaries);
	store_names(header, &harvest.names);
}
