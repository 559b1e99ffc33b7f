// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sym/source.h"

#include <md5.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/sym/internal.h"

#define MAX_SOURCE_SIZE ((size_t)256 << 20)

struct source_file {
	struct {
		struct binary *binary;
		const char *path; /* interned */
	} key;
	bool sought;
	string_vec lines;
};

struct sources {
	const char *prefix, *symfs;
	HASH(struct source_file) files;
	struct strings paths;
	struct arena text;
};

struct sources *sources_new(const char *prefix, const char *symfs)
{
	struct sources *sources = xcalloc(1, sizeof(*sources));

	sources->prefix = prefix ? arena_strdup(&sources->text, prefix) : NULL;
	sources->symfs = symfs ? arena_strdup(&sources->text, symfs) : NULL;
	return sources;
}

void sources_free(struct sources *sources)
{
	if (!sources)
		return;
	vec_for_each(file, &sources->files)
		vec_free(&file->lines);
	hash_free(&sources->files);
	strings_free(&sources->paths);
	arena_free(&sources->text);
	free(sources);
}

static void split_lines(struct sources *sources, struct source_file *file, const char *text,
			size_t size)
{
	for (size_t at = 0; at < size;) {
		const char *end = memchr(text + at, '\n', size - at) ?: text + size;
		size_t len = end - (text + at);

		vec_push(&file->lines,
			 arena_strndup(&sources->text, text + at, len - (len && end[-1] == '\r')));
		at += len + 1;
	}
}

/* The first file that was found, until one turns up that has the right sum. */
struct source_search {
	const u8 *md5; /* or NULL */
	char *path;
	struct file_map text;
	bool done, is_fetched;
};

static void forget_found(struct source_search *search)
{
	file_unmap(&search->text);
	free(search->path);
}

static bool has_md5(const struct file_map *text, const u8 *md5)
{
	u8 sum[MD5_DIGEST_LENGTH];
	MD5_CTX context;

	MD5Init(&context);
	MD5Update(&context, text->data, text->size);
	MD5Final(sum, &context);
	return !memcmp(sum, md5, sizeof(sum));
}

/* Mapped, not read: reading some files of procfs would block. */
static void try_path(struct source_search *search, const char *folder, const char *tail)
{
	char *path = folder ? xasprintf("%s/%s", folder, tail + (*tail == '/')) : xstrdup(tail);
	struct file_map text = { 0 };

	if (!search->done && !file_map(&text, path, NULL) && text.size &&
	    text.size <= MAX_SOURCE_SIZE) {
		search->done = !search->md5 || has_md5(&text, search->md5);
		if (search->done || !search->path) {
			forget_found(search);
			search->path = path;
			search->text = text;
			return;
		}
	}
	file_unmap(&text);
	free(path);
}

static void try_debuginfod(struct source_search *search, struct binary *binary, const char *path)
{
	const struct debuginfod_query query = { DEBUGINFOD_SOURCE, *binary_build_id(binary), path };
	char *fetched = debuginfod_fetch(binary->owner, &query);

	if (fetched)
		try_path(search, NULL, fetched);
	search->is_fetched = fetched && search->path && !strcmp(search->path, fetched);
	free(fetched);
}

static void note_difference(const struct source_search *search, struct binary *binary)
{
	u64 built = binary_build_time(binary);
	struct stat status;

	if (!search->done)
		binaries_note(binary->owner,
			      "%s is not the text that %s was compiled from (its MD5 sum differs): "
			      "rebuild, or name the old sources with 'annotate --prefix'",
			      search->path, binary->ref.name);
	else if (!search->md5 && !search->is_fetched && built && !stat(search->path, &status) &&
		 file_time_ns(&status) > built)
		binaries_note(binary->owner,
			      "%s is newer than %s, so it may not be the text that was compiled",
			      search->path, binary->ref.name);
}

static void seek(struct sources *sources, struct source_file *file)
{
	const char *path = file->key.path;
	struct source_search search = { .md5 = binary_source_md5(file->key.binary, path) };

	for (const char *tail = path; sources->prefix && *tail; tail = strchrnul(tail + 1, '/'))
		try_path(&search, sources->prefix, tail);
	if (sources->symfs)
		try_path(&search, sources->symfs, path);
	try_path(&search, NULL, path);
	if (!search.done)
		try_debuginfod(&search, file->key.binary, path);
	if (search.path)
		note_difference(&search, file->key.binary);
	split_lines(sources, file, (const char *)search.text.data, search.text.size);
	forget_found(&search);
}

const char *sources_line(struct sources *sources, struct binary *binary, const char *path,
			 u32 number)
{
	struct source_file *file = hash_get(&sources->files,
					    { binary, strings_intern(&sources->paths, path) });

	if (!file->sought)
		seek(sources, file);
	file->sought = true;
	return number && number <= file->lines.nr ? file->lines.v[number - 1] : NULL;
}
