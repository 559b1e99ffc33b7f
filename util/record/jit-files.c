// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/jit-files.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/record/proc.h"
#include "util/sym/jit-dump.h"
#include "util/sym/jit-map.h"

#define MAX_FILE_SIZE ((size_t)1 << 30)
/* A process's age and a file's time are both rounded. */
#define CLOCK_SLACK_NS (2 * NSEC_PER_SEC)
#define ANY_OWNER (-1)

struct tmp_folder {
	struct {
		u64 device, inode;
	} key;
	int fd;
};

struct jit_process {
	u32 key;
	u32 own_pid;
	long owner;
	u64 started;
	int folder; /* borrowed; -1 if it is out of reach */
	int early_map, dump; /* or -1 */
};

struct jit_files {
	HASH(struct jit_process) processes;
	HASH(struct tmp_folder) folders;
	u64 began;
};

struct jit_files *jit_files_new(void)
{
	struct jit_files *files = xcalloc(1, sizeof(*files));

	files->began = clock_ns(CLOCK_REALTIME);
	return files;
}

static void close_if_open(int fd)
{
	if (fd >= 0)
		close(fd);
}

void jit_files_free(struct jit_files *files)
{
	vec_for_each(process, &files->processes) {
		close_if_open(process->early_map);
		close_if_open(process->dump);
	}
	vec_for_each(folder, &files->folders)
		close_if_open(folder->fd);
	hash_free(&files->processes);
	hash_free(&files->folders);
	free(files);
}

/* One descriptor for all the processes that share it. */
static int hold_folder(struct jit_files *files, const char *path)
{
	size_t nr = files->folders.nr;
	struct tmp_folder *folder;
	struct stat status;

	if (stat(path, &status) < 0)
		return -1;
	folder = hash_get(&files->folders, { status.st_dev, status.st_ino });
	if (files->folders.nr > nr)
		folder->fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return folder->fd;
}

/* Anybody may leave a link or a file of this name in /tmp, and so may an earlier process. */
static int open_map(const struct jit_process *process)
{
	struct stat status;
	char path[64];
	int place, fd = -1;

	snprintf(path, sizeof(path), "perf-%u.map", process->own_pid);
	place = process->folder < 0 ?
			-1 :
			openat(process->folder, path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", place);
	if (place >= 0 && !fstat(place, &status) && S_ISREG(status.st_mode) &&
	    file_time_ns(&status) >= process->started &&
	    (process->owner == ANY_OWNER || status.st_uid == process->owner || !status.st_uid))
		fd = file_open_regular(path, NULL);
	close_if_open(place);
	return fd;
}

static struct jit_process *process_of(struct jit_files *files, u32 pid)
{
	struct jit_process *process = hash_get(&files->processes, pid);
	char path[64];
	int ours;

	if (process->own_pid)
		return process;
	snprintf(path, sizeof(path), "/proc/%u/root/tmp", pid);
	*process = (struct jit_process){
		.key = pid,
		.own_pid = jit_map_own_pid(pid),
		.owner = proc_status_number((pid_t)pid, "Uid"),
		.started = (proc_start_time((pid_t)pid) ?: files->began) - CLOCK_SLACK_NS,
		.folder = hold_folder(files, path),
		.early_map = -1,
		.dump = -1,
	};
	ours = hold_folder(files, "/tmp");
	if (process->folder < 0)
		process->folder = ours;
	/* A container's files may be removed as it ends. */
	if (process->folder != ours)
		process->early_map = open_map(process);
	return process;
}

void jit_files_add_process(struct jit_files *files, u32 pid)
{
	process_of(files, pid);
}

void jit_files_add_dump(struct jit_files *files, u32 pid, int fd)
{
	struct jit_process *process = process_of(files, pid);

	close_if_open(process->dump);
	process->dump = fd;
}

static void thin_dump(const char *bytes, size_t size, const u64_vec *pages, struct out *out)
{
	struct jit_dump dump = { 0 };

	jit_dump_read(&dump, bytes, size);
	jit_dump_thin(&dump, pages, out);
	jit_dump_free(&dump);
}

struct keeping {
	const u64_vec *pages;
	struct arena *arena;
	struct notes *notes;
	u32 pid;
};

/* Read, not mapped: if the program truncates the file, that must not cost the recording. */
static const u8 *keep(const struct keeping *keeping, int fd, const char *what,
		      typeof(thin_dump) *thin, u32 *kept_size)
{
	struct out thinned = { 0 };
	struct error err;
	const u8 *kept;
	size_t size;
	char *bytes = fd < 0 ? NULL : file_read_fd(fd, MAX_FILE_SIZE, &size, &err);

	if (bytes)
		thin(bytes, size, keeping->pages, &thinned);
	else if (fd >= 0)
		notes_add(
			keeping->notes,
			"the recording has no copy of the %s of process %u, so keep that file: %s",
			what, keeping->pid, err.text);
	*kept_size = thinned.len;
	kept = thinned.len ? arena_memdup(keeping->arena, thinned.buf, thinned.len) :
			     (const u8 *)"";
	out_free(&thinned);
	free(bytes);
	return kept;
}

void jit_files_finish(struct jit_files *files, const u64_vec *pages, struct fact_names *names,
		      struct arena *arena, struct notes *notes)
{
	vec_for_each(process, &files->processes) {
		const struct keeping keeping = { pages, arena, notes, process->key };
		struct fact_jit jit = { .pid = process->key, .started = process->started };
		int map = open_map(process);

		jit.map = keep(&keeping, map >= 0 ? map : process->early_map, "perf map",
			       jit_map_thin, &jit.map_size);
		jit.dump = keep(&keeping, process->dump, "jitdump", thin_dump, &jit.dump_size);
		vec_push(&names->jits, jit);
		close_if_open(map);
	}
}
