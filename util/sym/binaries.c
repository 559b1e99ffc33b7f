// SPDX-License-Identifier: GPL-2.0-or-later
/* The set of a recording's binaries. */
#include <stdio.h>
#include <sys/stat.h>

#include "util/base/text.h"
#include "util/sym/go-table.h"
#include "util/sym/internal.h"
#include "util/sym/kallsyms.h"
#include "util/sym/lines.h"

static int check_elf_file(const char *option, const char *path, struct build_id *id,
			  struct error *err)
{
	struct elf_file *file = elf_file_open(path, err);

	if (!file)
		return error_prefix(err, "%s", option);
	*id = file->build_id;
	elf_file_close(file);
	return 0;
}

static int take_options(struct binaries *binaries, struct error *err)
{
	const struct binary_search *search = &binaries->search;
	struct build_id id;
	struct stat st;

	if (*search->symfs && (stat(search->symfs, &st) < 0 || !S_ISDIR(st.st_mode)))
		return error_set(err, "--symfs: %s is not a directory", search->symfs);
	if (search->vmlinux && check_elf_file("--vmlinux", search->vmlinux, &id, err) < 0)
		return -1;
	if (search->kallsyms && !(binaries->kallsyms = kallsyms_read(search->kallsyms, err)))
		return error_prefix(err, "--kallsyms");
	vec_for_each(path, &search->supplied) {
		if (check_elf_file("--binary", *path, &id, err) < 0)
			return -1;
		vec_push(&binaries->supplied, (struct supplied){ .path = *path, .build_id = id });
	}
	return 0;
}

struct binaries *binaries_new(const struct binary_search *search, struct error *err)
{
	struct binaries *binaries = xcalloc(1, sizeof(*binaries));

	if (search)
		binaries->search = *search;
	if (!binaries->search.symfs || !strcmp(binaries->search.symfs, "/"))
		binaries->search.symfs = "";
	pthread_mutex_init(&binaries->lock, NULL);
	pthread_mutex_init(&binaries->debuginfod.lock, NULL);
	if (take_options(binaries, err) < 0) {
		binaries_free(binaries);
		return NULL;
	}
	return binaries;
}

static void binary_free(struct binary *binary)
{
	lines_free(binary->lines);
	free(binary->shown_names[0]);
	free(binary->shown_names[1]);
	symtab_free(&binary->symtab);
	symtab_free(&binary->unnamed);
	go_table_free(binary->go_table);
	elf_file_close(binary->mini_debug);
	elf_file_close(binary->shared_debug);
	elf_file_close(binary->downloaded);
	elf_file_close(binary->debug);
	jit_code_free(binary->jit);
	elf_file_close(binary->file);
	free(binary->problem);
	free(binary);
}

void binaries_free(struct binaries *binaries)
{
	if (!binaries)
		return;
	vec_for_each(entry, &binaries->table)
		binary_free(entry->binary);
	hash_free(&binaries->table);
	hash_free(&binaries->jit_sources);
	debuginfod_close(&binaries->debuginfod);
	vec_free(&binaries->supplied);
	strings_free(&binaries->strings);
	notes_free(&binaries->notes);
	free(binaries->kallsyms);
	free(binaries);
}

static const char *keep(struct binaries *binaries, const char *text)
{
	return text ? strings_intern(&binaries->strings, text) : NULL;
}

static struct binary *binary_new(struct binaries *binaries, const struct binary_ref *ref,
				 const struct binary_key *key)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));

	binary->owner = binaries;
	binary->ref = *ref;
	binary->ref.path = key->path;
	binary->ref.name = keep(binaries, ref->name ?: path_basename(key->path));
	binary->ref.build_id = key->build_id;
	binary->ref.kernel_release = keep(binaries, ref->kernel_release);
	binary->ref.anchor = keep(binaries, ref->anchor);
	binary->state = BINARY_MISSING;
	pthread_mutex_init(&binary->lock, NULL);
	if (ref->kind == BINARY_KERNEL)
		binaries->kernel_build_id = key->build_id;
	vec_for_each(supplied, &binaries->supplied)
		if (build_id_equal(&supplied->build_id, &key->build_id) ||
		    starts_with(path_basename(key->path), path_basename(supplied->path)))
			supplied->matched = true;
	return binary;
}

struct binary *binaries_get(struct binaries *binaries, const struct binary_ref *ref)
{
	struct binary_key key = { .kind = ref->kind, .version = ref->version };
	struct binary_entry *entry;
	struct binary *binary;
	char jit_map[32];

	snprintf(jit_map, sizeof(jit_map), "/tmp/perf-%d.map", (int)ref->pid);
	key.build_id = build_id_of(ref->build_id.bytes, ref->build_id.size);
	pthread_mutex_lock(&binaries->lock);
	key.path = keep(binaries, ref->kind == BINARY_JIT ? jit_map : ref->path ?: "");
	entry = hash_get(&binaries->table, key);
	if (!entry->binary)
		entry->binary = binary_new(binaries, ref, &key);
	binary = entry->binary;
	pthread_mutex_unlock(&binaries->lock);
	return binary;
}

void binaries_note(struct binaries *binaries, const char *fmt, ...)
{
	struct out text = { 0 };
	va_list args;

	va_start(args, fmt);
	out_vprintf(&text, fmt, args);
	va_end(args);
	pthread_mutex_lock(&binaries->lock);
	notes_add(&binaries->notes, "%s", out_string(&text));
	pthread_mutex_unlock(&binaries->lock);
	out_free(&text);
}

void binaries_add_notes(struct binaries *binaries, struct notes *notes)
{
	pthread_mutex_lock(&binaries->lock);
	vec_for_each(entry, &binaries->table)
		if (entry->binary->located && entry->binary->state == BINARY_DIFFERS &&
		    !entry->is_told) {
			notes_add(notes, "%s", entry->binary->problem);
			entry->is_told = true;
		}
	for (size_t i = 0; i < binaries->notes.nr; i++)
		notes_add(notes, "%s", binaries->notes.lines[i]);
	notes_free(&binaries->notes);
	vec_for_each(supplied, &binaries->supplied)
		if (!atomic_exchange(&supplied->matched, true))
			notes_add(
				notes,
				"--binary %s has neither the build-id nor the name of a binary in "
				"use; 'brperf buildid-list' shows them",
				supplied->path);
	pthread_mutex_unlock(&binaries->lock);
}
