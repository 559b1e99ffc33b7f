// SPDX-License-Identifier: GPL-2.0-or-later
/* A process's generated code as a binary, from its perf map and its jitdump. */
#include "util/sym/jit.h"

#include <unistd.h>

#include "util/base/sort.h"
#include "util/sym/internal.h"
#include "util/sym/jit-dump.h"
#include "util/sym/jit-map.h"

struct jit_code {
	struct file_map file; /* of the dump, unless the recording holds it */
	struct jit_dump own_dump;
	const struct jit_dump *dump; /* that of version 0 */
	VEC(const struct jit_function *) functions; /* by address; none overlap */
	VEC(struct jit_change) changes;
};

void binaries_keep_jit(struct binaries *binaries, u32 pid, const struct kept_jit *kept)
{
	pthread_mutex_lock(&binaries->lock);
	hash_get(&binaries->jit_sources, pid)->kept = *kept;
	pthread_mutex_unlock(&binaries->lock);
}

void binaries_name_jit_dump(struct binaries *binaries, u32 pid, const char *path)
{
	pthread_mutex_lock(&binaries->lock);
	hash_get(&binaries->jit_sources, pid)->dump_path = strings_intern(&binaries->strings, path);
	pthread_mutex_unlock(&binaries->lock);
}

static struct jit_source source_of(struct binaries *binaries, u32 pid)
{
	const struct jit_source *found;
	struct jit_source source;

	pthread_mutex_lock(&binaries->lock);
	found = hash_find(&binaries->jit_sources, pid);
	source = found ? *found : (struct jit_source){ .key = pid };
	pthread_mutex_unlock(&binaries->lock);
	return source;
}

bool binaries_have_jit_dump(struct binaries *binaries, u32 pid)
{
	struct jit_source source = source_of(binaries, pid);

	return source.dump_path || source.kept.dump.size;
}

/* Unless @map is filled already. Frees @path. */
static void try_file(struct file_map *map, const struct jit_source *source, char *path)
{
	struct stat status;

	if (!map->size && !stat(path, &status) && file_time_ns(&status) >= source->kept.started)
		file_map(map, path, NULL);
	free(path);
}

static void add_map_drafts(struct binary *binary, const struct jit_source *source)
{
	struct file_map file = { 0 };
	const struct file_map *text = source->kept.map.size ? &source->kept.map : &file;
	u32 pid = binary->ref.pid;

	if (text == &file) {
		try_file(&file, source,
			 xasprintf("%s%s", binary->owner->search.symfs, binary->ref.path));
		try_file(&file, source, xstrdup(binary->ref.path));
		try_file(&file, source,
			 xasprintf("/proc/%u/root/tmp/perf-%u.map", pid, jit_map_own_pid(pid)));
	}
	jit_map_add_drafts(&binary->symtab, (const char *)text->data, text->size);
	file_unmap(&file);
}

static void read_dump(struct binary *binary, const struct jit_source *source)
{
	struct jit_code *jit = binary->jit;
	const struct file_map *bytes = source->kept.dump.size ? &source->kept.dump : &jit->file;
	const char *path = source->dump_path;

	if (bytes == &jit->file && path) {
		try_file(&jit->file, source, xasprintf("%s%s", binary->owner->search.symfs, path));
		try_file(&jit->file, source, xstrdup(path));
		try_file(&jit->file, source, xasprintf("/proc/%u/root%s", binary->ref.pid, path));
	}
	jit_dump_read(&jit->own_dump, bytes->data, bytes->size);
	jit->dump = &jit->own_dump;
}

static struct symbol_draft draft_of(const struct jit_function *function)
{
	return (struct symbol_draft){ .start = function->start,
				      .size = function->size,
				      .name = function->name,
				      .binding = STB_GLOBAL,
				      .is_code = true };
}

/* The stretches between all starts and ends, each of which goes to the first draft that asks. */
struct claims {
	u64_vec bounds;
	size_t *onward; /* from a stretch that is claimed to a later one; else to itself */
};

static u64 bound_itself(const void *bound, void *context)
{
	return *(const u64 *)bound;
}

static void claims_begin(struct claims *claims, const struct symbol_draft *drafts, size_t nr)
{
	u64_vec *bounds = &claims->bounds;
	size_t kept = 0;

	*claims = (struct claims){ 0 };
	for (size_t i = 0; i < nr; i++) {
		vec_push(bounds, drafts[i].start);
		vec_push(bounds, drafts[i].start + drafts[i].size);
	}
	vec_sort_by_key(bounds, .key = bound_itself);
	vec_for_each(bound, bounds)
		if (!kept || bounds->v[kept - 1] != *bound)
			bounds->v[kept++] = *bound;
	bounds->nr = kept;
	claims->onward = xcalloc(kept + 1, sizeof(*claims->onward));
	for (size_t i = 0; i <= kept; i++)
		claims->onward[i] = i;
}

static void claims_end(struct claims *claims)
{
	free(claims->onward);
	vec_free(&claims->bounds);
}

static size_t first_unclaimed(size_t *onward, size_t at)
{
	while (onward[at] != at)
		at = onward[at] = onward[onward[at]];
	return at;
}

/* Narrows @draft to reach from the first byte that it gets to the last. True if it got them all. */
static bool claim(struct claims *claims, struct symbol_draft *draft)
{
	const u64 *bounds = claims->bounds.v;
	size_t at = first_unclaimed(claims->onward,
				    vec_bisect(&claims->bounds, bound, *bound < draft->start));
	u64 end = draft->start + draft->size, last = bounds[at], lacking = draft->size;

	draft->start = last;
	for (; bounds[at] < end; at = first_unclaimed(claims->onward, at)) {
		claims->onward[at] = at + 1;
		last = bounds[at + 1];
		lacking -= last - bounds[at];
	}
	draft->size = last - draft->start;
	return !lacking;
}

static u64 start_of_function(const void *function, void *context)
{
	return (*(const struct jit_function *const *)function)->start;
}

/*
 * A JIT reuses its memory, and the later entry holds. An earlier one is made to start at its first
 * byte that is left, since of nested symbols the innermost counts. The dump's drafts are the last.
 */
static void settle_overlaps(struct symtab *symtab, struct jit_code *jit)
{
	const struct jit_function *functions = jit->dump->functions.v;
	size_t nr = jit->dump->functions.nr, first = symtab->drafts.nr - nr;
	bool *lasts = xcalloc(symtab->drafts.nr + 1, sizeof(*lasts));
	struct claims backwards, forwards;

	claims_begin(&backwards, symtab->drafts.v, symtab->drafts.nr);
	claims_begin(&forwards, nr ? symtab->drafts.v + first : NULL, nr);
	for (size_t i = symtab->drafts.nr; i--;)
		lasts[i] = claim(&backwards, &symtab->drafts.v[i]);
	for (size_t i = 0; i < nr; i++) {
		struct symbol_draft draft = draft_of(&functions[i]);

		if (lasts[first + i])
			vec_push(&jit->functions, &functions[i]);
		if (!claim(&forwards, &draft) || !lasts[first + i])
			vec_push(&jit->changes, { functions[i].time, functions[i].start,
						  functions[i].start + functions[i].size,
						  lasts[first + i] ? 0 : i + 1 });
	}
	vec_sort_by_key(&jit->functions, .key = start_of_function);
	claims_end(&backwards);
	claims_end(&forwards);
	free(lasts);
}

static void load_latest(struct binary *binary)
{
	struct jit_source source = source_of(binary->owner, binary->ref.pid);

	add_map_drafts(binary, &source);
	read_dump(binary, &source);
	vec_for_each(function, &binary->jit->dump->functions)
		symtab_add(&binary->symtab, draft_of(function));
	settle_overlaps(&binary->symtab, binary->jit);
}

/* Each function that was overwritten is a binary of its own. */
static void load_overwritten(struct binary *binary)
{
	struct binary_ref ref = binary->ref;
	const struct jit_function *function;
	struct binary *latest;

	ref.version = 0;
	latest = binaries_get(binary->owner, &ref);
	binary_state(latest);
	binary->jit->dump = latest->jit->dump;
	function = &latest->jit->dump->functions.v[binary->ref.version - 1];
	vec_push(&binary->jit->functions, function);
	symtab_add(&binary->symtab, draft_of(function));
}

void locate_jit(struct binary *binary)
{
	binary->jit = xcalloc(1, sizeof(*binary->jit));
	if (binary->ref.version)
		load_overwritten(binary);
	else
		load_latest(binary);
	symtab_commit(&binary->symtab, false);
	locate_set_problem(binary,
			   "process %u made this code at run time, and no file holds it; "
			   "the software recorder keeps a copy of such code, as does a jitdump",
			   binary->ref.pid);
}

void jit_code_free(struct jit_code *jit)
{
	if (!jit)
		return;
	jit_dump_free(&jit->own_dump);
	file_unmap(&jit->file);
	vec_free(&jit->functions);
	vec_free(&jit->changes);
	free(jit);
}

const struct jit_change *binary_jit_changes(struct binary *binary, size_t *nr, bool *is_timed)
{
	binary_state(binary);
	*nr = binary->jit->changes.nr;
	*is_timed = binary->jit->dump->is_timed;
	return binary->jit->changes.v;
}

static const struct jit_function *function_at(const struct jit_code *jit, u64 address)
{
	size_t at = vec_bisect(&jit->functions, function, (*function)->start <= address);
	const struct jit_function *function = at ? jit->functions.v[at - 1] : NULL;

	return function && address - function->start < function->size ? function : NULL;
}

struct cursor jit_code_bytes(const struct jit_code *jit, u64 address)
{
	const struct jit_function *function = function_at(jit, address);

	if (!function)
		return (struct cursor){ 0 };
	return cursor_from(cursor_of(function->code, function->size, false),
			   address - function->start);
}

bool jit_code_line(const struct jit_code *jit, u64 address, struct source_line *line)
{
	const struct jit_function *function = function_at(jit, address);

	return function && jit_dump_line(jit->dump, function, address, line);
}
