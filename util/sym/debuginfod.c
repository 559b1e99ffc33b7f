// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libdebuginfod brings in curl and 30 other libraries, which take longer to load than a small
 * report takes. So it is loaded for the first query. Without a server it ignores its cache, so that
 * is read here.
 */
#include "util/sym/debuginfod.h"

#include <ctype.h>
#include <dirent.h>
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/sym/internal.h"

#define SILENCE_SECONDS 15
#define FILE_SECONDS 300
#define HASH_DIGITS 8

struct debuginfod_library {
	debuginfod_client *client;
	typeof(debuginfod_begin) *begin;
	typeof(debuginfod_end) *end;
	typeof(debuginfod_set_progressfn) *set_progressfn;
	typeof(debuginfod_find_debuginfo) *find_debuginfo;
	typeof(debuginfod_find_executable) *find_executable;
	typeof(debuginfod_find_source) *find_source;
};

struct transfer {
	const struct binary_search *search;
	struct download download;
	u64 began, last_heard;
	bool timed_out, cancelled;
};

static _Thread_local struct transfer *current_transfer;

static const char *const entry_names[] = {
	[DEBUGINFOD_DEBUGINFO] = "debuginfo",
	[DEBUGINFOD_EXECUTABLE] = "executable",
	[DEBUGINFOD_SOURCE] = "source",
};

/* As debuginfod-client-config(7) has it. */
static char *cache_folder(const struct build_id *id)
{
	const char *chosen = getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR), *xdg = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME") ?: "";
	char *old = xasprintf("%s/.debuginfod_client_cache", home), *folder;
	char text[BUILD_ID_TEXT_SIZE];

	build_id_text(id, text);
	if (chosen || !access(old, F_OK))
		folder = xasprintf("%s/%s", chosen ?: old, text);
	else
		folder = xasprintf("%s%s/debuginfod_client/%s", xdg ?: home, xdg ? "" : "/.cache",
				   text);
	free(old);
	return folder;
}

static const char *skip_punctuation(const char *text)
{
	while (*text && !isalnum((u8)*text) && *text != '.')
		text++;
	return text;
}

/* Versions of the library escape a path in different ways, and the later put a hash before it. */
static bool is_entry_for(const char *entry, const struct debuginfod_query *query)
{
	const char *path = query->name;

	if (!starts_with(entry, entry_names[query->kind]))
		return false;
	entry += strlen(entry_names[query->kind]);
	if (query->kind != DEBUGINFOD_SOURCE)
		return !*entry;
	if (*entry == '-' && strspn(entry + 1, "0123456789abcdef") == HASH_DIGITS)
		entry += 1 + HASH_DIGITS;
	for (;; entry++, path++) {
		entry = skip_punctuation(entry);
		path = skip_punctuation(path);
		if (!*entry || *entry != *path)
			return *entry == *path;
	}
}

static char *cache_entry(const struct debuginfod_query *query, struct stat *status)
{
	char *folder = cache_folder(&query->id), *path = NULL;
	DIR *entries = query->id.size ? opendir(folder) : NULL;

	for (const struct dirent *entry; entries && !path && (entry = readdir(entries));)
		if (is_entry_for(entry->d_name, query) &&
		    !fstatat(dirfd(entries), entry->d_name, status, 0))
			path = xasprintf("%s/%s", folder, entry->d_name);
	if (entries)
		closedir(entries);
	free(folder);
	return path;
}

/* An empty file says that no server had it. */
char *debuginfod_cached(const struct debuginfod_query *query)
{
	struct stat status;
	char *path = cache_entry(query, &status);

	if (!path || status.st_size)
		return path;
	free(path);
	return NULL;
}

/* elfutils 0.188 takes a transfer that we ended for a miss, and would not ask again for a while. */
static void forget_miss(const struct debuginfod_query *query)
{
	struct stat status;
	char *path = cache_entry(query, &status);

	if (path && !status.st_size)
		unlink(path);
	free(path);
}

/* Where the user has set the library's own limit, that holds in place of ours. */
static bool is_over(u64 ns, u64 seconds, const char *variable)
{
	return ns > seconds * NSEC_PER_SEC && !getenv(variable);
}

static int on_progress(debuginfod_client *client, long done, long total)
{
	struct transfer *transfer = current_transfer;
	u64 now = monotonic_ns();

	/* Without a total, @done merely counts the calls. */
	if (total > 0 && (u64)done != transfer->download.done) {
		transfer->download.done = done;
		transfer->download.total = total;
		transfer->last_heard = now;
	} else if (total < 0 && done > 0) {
		transfer->last_heard = now;
	}
	transfer->download.ns = now - transfer->began;
	transfer->timed_out |=
		is_over(now - transfer->last_heard, SILENCE_SECONDS, DEBUGINFOD_TIMEOUT_ENV_VAR) ||
		is_over(now - transfer->began, FILE_SECONDS, DEBUGINFOD_MAXTIME_ENV_VAR);
	transfer->cancelled |= !transfer->search->on_download(&transfer->download);
	return transfer->timed_out || transfer->cancelled;
}

#define LOAD(library, handle, name) ((library).name = dlsym(handle, "debuginfod_" #name))

static struct debuginfod_library *load_library(void)
{
	void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY);
	struct debuginfod_library library;

	if (!handle || !LOAD(library, handle, begin) || !LOAD(library, handle, end) ||
	    !LOAD(library, handle, set_progressfn) || !LOAD(library, handle, find_debuginfo) ||
	    !LOAD(library, handle, find_executable) || !LOAD(library, handle, find_source) ||
	    !(library.client = library.begin()))
		return NULL;
	library.set_progressfn(library.client, on_progress);
	return xmemdup(&library, sizeof(library));
}

/* A descriptor, or a negated errno. */
static int ask(const struct debuginfod_library *library, const struct debuginfod_query *query,
	       char **path)
{
	const struct build_id *id = &query->id;

	if (query->kind == DEBUGINFOD_SOURCE)
		return library->find_source(library->client, id->bytes, id->size, query->name,
					    path);
	if (query->kind == DEBUGINFOD_EXECUTABLE)
		return library->find_executable(library->client, id->bytes, id->size, path);
	return library->find_debuginfo(library->client, id->bytes, id->size, path);
}

static char *download(struct binaries *binaries, const struct debuginfod_query *query)
{
	struct transfer transfer = { .search = &binaries->search,
				     .download = { .kind = entry_names[query->kind],
						   .name = query->name } };
	char *path = NULL;
	int fd;

	transfer.began = transfer.last_heard = monotonic_ns();
	current_transfer = &transfer;
	fd = ask(binaries->debuginfod.library, query, &path);
	current_transfer = NULL;
	binaries->search.on_download(NULL);
	if (fd >= 0) {
		close(fd);
		return path;
	}
	if (transfer.timed_out || transfer.cancelled)
		forget_miss(query);
	else if (fd == -ENOENT || fd == -EFBIG)
		return NULL;
	binaries->debuginfod.given_up = true;
	binaries_note(binaries,
		      "debuginfod gave no %s for %s (%s), and was not asked again; "
		      "DEBUGINFOD_URLS= turns it off, and DEBUGINFOD_TIMEOUT and "
		      "DEBUGINFOD_MAXTIME give it more seconds",
		      entry_names[query->kind], query->name,
		      transfer.cancelled ? "cancelled" :
					   strerror(transfer.timed_out ? ETIMEDOUT : -fd));
	return NULL;
}

char *debuginfod_fetch(struct binaries *binaries, const struct debuginfod_query *query)
{
	struct debuginfod *debuginfod = &binaries->debuginfod;
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR) ?: "";
	char *path = debuginfod_cached(query);

	if (path || !query->id.size || !urls[strspn(urls, " ")] || !binaries->search.on_download ||
	    (query->kind == DEBUGINFOD_SOURCE && *query->name != '/'))
		return path;
	pthread_mutex_lock(&debuginfod->lock);
	if (!debuginfod->given_up && !debuginfod->library &&
	    !(debuginfod->library = load_library())) {
		debuginfod->given_up = true;
		binaries_note(binaries, "DEBUGINFOD_URLS is set, but " DEBUGINFOD_SONAME
					" cannot be loaded: install libdebuginfod1");
	}
	if (!debuginfod->given_up)
		path = download(binaries, query);
	pthread_mutex_unlock(&debuginfod->lock);
	return path;
}

void debuginfod_close(struct debuginfod *debuginfod)
{
	if (debuginfod->library)
		debuginfod->library->end(debuginfod->library->client);
	free(debuginfod->library);
}
