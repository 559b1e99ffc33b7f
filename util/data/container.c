// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/container.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/data/limits.h"

#define DEFAULT_PATH "perf.data"

int container_blame(const struct container *container, struct error *err)
{
	struct error cause = *err;

	return error_set(err, "%s %s", container->name, cause.text);
}

static struct source *add_source(struct container *container)
{
	struct source *source = vec_add(&container->sources);

	source->sure_until = UINT64_MAX;
	return source;
}

static struct source *begin(struct container *container, const struct reader_config *config,
			    const char *name)
{
	container->name = xstrdup(name);
	container->loader.name = container->name;
	container->loader.without_estimates = config->without_estimates;
	container->loader.notes = config->notes;
	return add_source(container);
}

static int read_memory(struct container *container, const u8 *data, size_t size, struct error *err)
{
	struct loader *loader = &container->loader;
	struct source *source = container->sources.v;

	if (loader_read_magic(loader, data, size, err) < 0)
		return container_blame(container, err);
	source->swapped = loader->header.swapped;
	if (loader->header.is_pipe)
		source->input = input_of_memory(data + PIPE_HEADER_SIZE, size - PIPE_HEADER_SIZE,
						PIPE_HEADER_SIZE);
	else if (loader_read_file(loader, data, size, source, err) < 0)
		return container_blame(container, err);
	return 0;
}

int container_open_memory(struct container *container, const struct reader_config *config,
			  const void *data, size_t size, struct error *err)
{
	begin(container, config, config->path ?: "the recording");
	return read_memory(container, data, size, err);
}

static int read_regular(struct container *container, int fd, struct error *err)
{
	struct file_map *map = &container->sources.v->map;

	if (file_map_fd(map, fd, err) < 0)
		return error_prefix(err, "%s", container->name);
	return read_memory(container, map->data, map->size, err);
}

/* A file keeps its features at the end, so one that comes through a pipe has to be stored first. */
static int read_by_way_of_file(struct container *container, struct input *input, struct error *err)
{
	int fd = file_open_temporary(err), ret;

	if (fd < 0)
		return -1;
	while ((ret = input_need(input, 1, err)) > 0) {
		if (file_write_all(fd, input->at, input->left) < 0) {
			ret = error_errno(err, "cannot write a temporary file (set TMPDIR)");
			break;
		}
		input_advance(input, input->left);
	}
	input_free(input);
	if (!ret)
		ret = read_regular(container, fd, err);
	close(fd);
	return ret;
}

static int read_stream(struct container *container, int fd, struct error *err)
{
	struct loader *loader = &container->loader;
	struct source *source = container->sources.v;
	struct input *input = &source->input;

	if (isatty(fd))
		return error_set(err, "%s is a terminal; name a recording with -i",
				 container->name);
	*input = input_of_fd(fd);
	if (input_need(input, PIPE_HEADER_SIZE, err) < 0)
		return error_prefix(err, "%s", container->name);
	if (loader_read_magic(loader, input->at, input->left, err) < 0)
		return container_blame(container, err);
	if (!loader->header.is_pipe)
		return read_by_way_of_file(container, input, err);
	source->swapped = loader->header.swapped;
	input_advance(input, PIPE_HEADER_SIZE);
	return 0;
}

static int is_data_file(const struct dirent *entry)
{
	return starts_with(entry->d_name, "data.");
}

static int add_data_file(struct container *container, const char *name, struct error *err)
{
	char *path = xasprintf("%s/%s", container->name, name);
	struct source *source = add_source(container);
	int ret = file_map(&source->map, path, err);

	source->swapped = container->loader.header.swapped;
	source->input = input_of_memory(source->map.data, source->map.size, 0);
	if (container->loader.header.features_lost)
		source->sure_until = 0;
	free(path);
	return ret;
}

/* perf record --threads: the header is in "data", and each thread has its own "data.N". */
static int read_directory(struct container *container, struct error *err)
{
	char *path = xasprintf("%s/data", container->name);
	struct file_map *map = &container->sources.v->map;
	int ret = file_map(map, path, err), nr;
	struct dirent **entries;

	free(path);
	if (ret < 0 && err->errnum == ENOENT)
		return error_set(err, "%s is a directory without a recording; name one with -i",
				 container->name);
	if (ret < 0 || read_memory(container, map->data, map->size, err) < 0)
		return -1;
	nr = scandir(container->name, &entries, is_data_file, versionsort);
	if (nr < 0)
		return error_errno(err, "cannot list %s", container->name);
	if (nr > MAX_DIRECTORY_FILES)
		ret = error_set(err, "%s has more than the limit of %d data files", container->name,
				MAX_DIRECTORY_FILES);
	for (int i = 0; i < nr; i++) {
		ret = ret ?: add_data_file(container, entries[i]->d_name, err);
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

static int open_path(struct container *container, const struct reader_config *config,
		     struct error *err)
{
	int fd = open(container->name, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0 && errno == ENOENT && !config->path)
		return error_set(err, "there is no " DEFAULT_PATH
				      " here; make one with 'brperf record', or name one with -i");
	if (fd < 0)
		return error_errno(err, "cannot open %s", container->name);
	container->fd = fd;
	container->owns_fd = true;
	return 0;
}

int container_open(struct container *container, const struct reader_config *config,
		   struct error *err)
{
	bool use_stdin = config->path ? !strcmp(config->path, "-") : stdin_is_pipe();
	struct stat st;

	begin(container, config, use_stdin ? "standard input" : config->path ?: DEFAULT_PATH);
	container->fd = STDIN_FILENO;
	if (!use_stdin && open_path(container, config, err) < 0)
		return -1;
	if (fstat(container->fd, &st) < 0)
		return error_errno(err, "cannot read %s", container->name);
	container->loader.header.modified = st.st_mtime;
	container->loader.header.world_readable = S_ISREG(st.st_mode) && st.st_mode & S_IROTH;
	if (!S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode))
		return read_stream(container, container->fd, err);
	if (!use_stdin && !config->force && st.st_uid && st.st_uid != geteuid())
		return error_set(err,
				 "%s belongs to neither you nor root; use -f to read it anyway",
				 container->name);
	if (S_ISDIR(st.st_mode))
		return read_directory(container, err);
	return read_regular(container, container->fd, err);
}

void container_close(struct container *container)
{
	loader_free(&container->loader);
	vec_for_each(source, &container->sources)
		source_free(source);
	vec_free(&container->sources);
	if (container->owns_fd)
		close(container->fd);
	free(container->name);
}
