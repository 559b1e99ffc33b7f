// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/recording-files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/data/limits.h"

#define DEFAULT_PATH "perf.data"

int recording_files_name_in_error(const struct recording_files *files, struct error *err)
{
	struct error cause = *err;

	return error_set(err, "%s %s", files->name, cause.text);
}

static struct record_iter *add_iter(struct recording_files *files)
{
	struct record_iter *iter = vec_add(&files->iters);

	iter->sure_until = UINT64_MAX;
	return iter;
}

static struct record_iter *begin(struct recording_files *files, const struct reader_config *config,
				 const char *name)
{
	files->name = xstrdup(name);
	files->parser.name = files->name;
	files->parser.without_estimates = config->without_estimates;
	files->parser.notes = config->notes;
	return add_iter(files);
}

static int read_memory(struct recording_files *files, const u8 *data, size_t size,
		       struct error *err)
{
	struct header_parser *parser = &files->parser;
	struct record_iter *iter = files->iters.v;

	if (header_parser_read_magic(parser, data, size, err) < 0)
		return recording_files_name_in_error(files, err);
	iter->swapped = parser->header.swapped;
	if (parser->header.is_pipe)
		iter->window = byte_window_of_memory(data + PIPE_HEADER_SIZE,
						     size - PIPE_HEADER_SIZE, PIPE_HEADER_SIZE);
	else if (header_parser_read_file(parser, data, size, iter, err) < 0)
		return recording_files_name_in_error(files, err);
	return 0;
}

int recording_files_open_memory(struct recording_files *files, const struct reader_config *config,
				const void *data, size_t size, struct error *err)
{
	begin(files, config, config->path ?: "the recording");
	return read_memory(files, data, size, err);
}

static int read_regular(struct recording_files *files, int fd, struct error *err)
{
	struct file_map *map = &files->iters.v->map;

	if (file_map_fd(map, fd, err) < 0)
		return error_prefix(err, "%s", files->name);
	return read_memory(files, map->data, map->size, err);
}

/* A file keeps its features at the end, so one that comes through a pipe has to be stored first. */
static int read_by_way_of_file(struct recording_files *files, struct byte_window *window,
			       struct error *err)
{
	int fd = file_open_temporary(err), ret;

	if (fd < 0)
		return -1;
	while ((ret = byte_window_need(window, 1, err)) > 0) {
		if (file_write_all(fd, window->at, window->left) < 0) {
			ret = error_errno(err, "cannot write a temporary file (set TMPDIR)");
			break;
		}
		byte_window_advance(window, window->left);
	}
	byte_window_free(window);
	if (!ret)
		ret = read_regular(files, fd, err);
	close(fd);
	return ret;
}

static int read_stream(struct recording_files *files, int fd, struct error *err)
{
	struct header_parser *parser = &files->parser;
	struct record_iter *iter = files->iters.v;
	struct byte_window *window = &iter->window;

	if (isatty(fd))
		return error_set(err, "%s is a terminal; name a recording with -i", files->name);
	*window = byte_window_of_fd(fd);
	if (byte_window_need(window, PIPE_HEADER_SIZE, err) < 0)
		return error_prefix(err, "%s", files->name);
	if (header_parser_read_magic(parser, window->at, window->left, err) < 0)
		return recording_files_name_in_error(files, err);
	if (!parser->header.is_pipe)
		return read_by_way_of_file(files, window, err);
	iter->swapped = parser->header.swapped;
	byte_window_advance(window, PIPE_HEADER_SIZE);
	return 0;
}

static int is_data_file(const struct dirent *entry)
{
	return starts_with(entry->d_name, "data.");
}

static int add_data_file(struct recording_files *files, const char *name, struct error *err)
{
	char *path = xasprintf("%s/%s", files->name, name);
	struct record_iter *iter = add_iter(files);
	int ret = file_map(&iter->map, path, err);

	iter->swapped = files->parser.header.swapped;
	iter->window = byte_window_of_memory(iter->map.data, iter->map.size, 0);
	if (files->parser.header.features_lost)
		iter->sure_until = 0;
	free(path);
	return ret;
}

/* perf record --threads: the header is in "data", and each thread has its own "data.N". */
static int read_directory(struct recording_files *files, struct error *err)
{
	char *path = xasprintf("%s/data", files->name);
	struct file_map *map = &files->iters.v->map;
	int ret = file_map(map, path, err), nr;
	struct dirent **entries;

	free(path);
	if (ret < 0 && err->errnum == ENOENT)
		return error_set(err, "%s is a directory without a recording; name one with -i",
				 files->name);
	if (ret < 0 || read_memory(files, map->data, map->size, err) < 0)
		return -1;
	nr = scandir(files->name, &entries, is_data_file, versionsort);
	if (nr < 0)
		return error_errno(err, "cannot list %s", files->name);
	if (nr > MAX_DIRECTORY_FILES)
		ret = error_set(err, "%s has more than the limit of %d data files", files->name,
				MAX_DIRECTORY_FILES);
	for (int i = 0; i < nr; i++) {
		ret = ret ?: add_data_file(files, entries[i]->d_name, err);
		free(entries[i]);
	}
	free(entries);
	return ret;
}

static bool stdin_is_pipe(void)
{
	struct stat st;

	return !fstat(STDIN_FILENO, &st) && S_ISFIFO(st.st_mode);
}

static int open_path(struct recording_files *files, const struct reader_config *config,
		     struct error *err)
{
	int fd = open(files->name, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0 && errno == ENOENT && !config->path)
		return error_set(err, "there is no " DEFAULT_PATH
				      " here; make one with 'brperf record', or name one with -i");
	if (fd < 0)
		return error_errno(err, "cannot open %s", files->name);
	files->fd = fd;
	files->owns_fd = true;
	return 0;
}

int recording_files_open(struct recording_files *files, const struct reader_config *config,
			 struct error *err)
{
	bool use_stdin = config->path ? !strcmp(config->path, "-") : stdin_is_pipe();
	struct stat st;

	begin(files, config, use_stdin ? "standard input" : config->path ?: DEFAULT_PATH);
	files->fd = STDIN_FILENO;
	if (!use_stdin && open_path(files, config, err) < 0)
		return -1;
	if (fstat(files->fd, &st) < 0)
		return error_errno(err, "cannot read %s", files->name);
	files->parser.header.modified = st.st_mtime;
	files->parser.header.world_readable = S_ISREG(st.st_mode) && st.st_mode & S_IROTH;
	if (!S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode))
		return read_stream(files, files->fd, err);
	if (!use_stdin && !config->force && st.st_uid && st.st_uid != geteuid())
		return error_set(err,
				 "%s belongs to neither you nor root; use -f to read it anyway",
				 files->name);
	if (S_ISDIR(st.st_mode))
		return read_directory(files, err);
	return read_regular(files, files->fd, err);
}

void recording_files_close(struct recording_files *files)
{
	header_parser_free(&files->parser);
	vec_for_each(iter, &files->iters)
		record_iter_free(iter);
	vec_free(&files->iters);
	if (files->owns_fd)
		close(files->fd);
	free(files->name);
}
