// SPDX-License-Identifier: GPL-2.0-or-later
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/record/moved-text.h"
#include "util/record/proc.h"

#define READ_SIZE 16384
#define MAX_STATUS_SIZE (1 << 20)

static int read_maps_text(struct proc_maps *maps, pid_t pid, struct error *err)
{
	char path[64];
	ssize_t got;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_errno(err, "cannot open %s", path);
	maps->text.nr = 0;
	do {
		vec_reserve(&maps->text, maps->text.nr + READ_SIZE + 1);
		got = TEMP_FAILURE_RETRY(read(fd, maps->text.v + maps->text.nr, READ_SIZE));
		maps->text.nr += MAX(got, 0);
	} while (got > 0);
	if (got < 0)
		error_format_errno(err, "cannot read %s", path);
	close(fd);
	maps->text.v[maps->text.nr] = '\0';
	return got < 0 ? -1 : 0;
}

/* Steps over the number and the one character after it. */
static u64 take_number(char **at, int base)
{
	u64 value = strtoull(*at, at, base);

	if (**at)
		++*at;
	return value;
}

/* The kernel writes a newline in a path as \012, and escapes nothing else. */
static void restore_newlines(char *path)
{
	while ((path = strstr(path, "\\012"))) {
		*path++ = '\n';
		memmove(path, path + 3, strlen(path + 3) + 1);
	}
}

static bool parse_map(char *line, struct proc_map *map)
{
	map->start = take_number(&line, 16);
	map->end = take_number(&line, 16);
	if (strnlen(line, 5) < 5)
		return false;
	map->prot = (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) |
		    (line[2] == 'x' ? PROT_EXEC : 0);
	map->shared = line[3] == 's';
	line += 5;
	map->offset = take_number(&line, 16);
	map->major = take_number(&line, 16);
	map->minor = take_number(&line, 16);
	map->inode = take_number(&line, 10);
	line += strspn(line, " ");
	restore_newlines(line);
	map->path = line;
	return true;
}

int proc_maps_read(struct proc_maps *maps, pid_t pid, struct error *err)
{
	maps->nr = 0;
	if (read_maps_text(maps, pid, err) < 0)
		return -1;
	for (char *rest = maps->text.v; rest;) {
		struct proc_map map = { 0 };

		if (!parse_map(strsep(&rest, "\n"), &map))
			continue;
		/* A map that changed between two reads is listed again; the later line is true. */
		while (maps->nr && vec_last(maps)->end > map.start)
			maps->nr--;
		vec_push(maps, map);
	}
	moved_text_restore(maps, pid);
	return 0;
}

void proc_maps_free(struct proc_maps *maps)
{
	vec_free(&maps->text);
	vec_free(maps);
}

static int list_numbered(const char *path, u32_vec *numbers, struct error *err)
{
	DIR *dir = opendir(path);
	u64 number;

	if (!dir)
		return error_errno(err, "cannot list %s", path);
	for (struct dirent *entry; (entry = readdir(dir));)
		if (parse_u64(entry->d_name, &number))
			vec_push(numbers, number);
	closedir(dir);
	return 0;
}

int proc_list_threads(pid_t pid, u32_vec *tids, struct error *err)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return list_numbered(path, tids, err);
}

int proc_list_processes(u32_vec *pids, struct error *err)
{
	return list_numbered("/proc", pids, err);
}

static char *read_thread_file(pid_t tid, const char *name, size_t *size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	return file_read(path, MAX_STATUS_SIZE, size, NULL);
}

bool proc_read_comm(pid_t tid, char comm[PROC_COMM_SIZE])
{
	size_t size;
	char *text = read_thread_file(tid, "comm", &size);

	memset(comm, 0, PROC_COMM_SIZE);
	if (!text)
		return false;
	if (size)
		memcpy(comm, text, MIN(size, (size_t)PROC_COMM_SIZE) - 1);
	free(text);
	return true;
}

long proc_status_number(pid_t tid, const char *field)
{
	char *text = read_thread_file(tid, "status", NULL);
	char *label = xasprintf("\n%s:", field);
	const char *line = text ? strstr(text, label) : NULL;
	long value = line ? strtol(line + strlen(label), NULL, 10) : -1;

	free(label);
	free(text);
	return value;
}

bool proc_is_alive(pid_t tid)
{
	char *text = read_thread_file(tid, "status", NULL);
	bool alive = text && (!strstr(text, "\nState:\tZ") || !strstr(text, "\nThreads:\t1\n"));

	free(text);
	return alive;
}

u64 proc_start_time(pid_t pid)
{
	char *text = read_thread_file(pid, "stat", NULL);
	const char *field = text ? strrchr(text, ')') : NULL;
	u64 time = 0;

	/* It is the 20th after the name, in ticks since the boot. */
	for (int i = 0; i < 20 && field; i++)
		field = strchr(field + 1, ' ');
	if (field)
		time = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) +
		       strtoull(field, NULL, 10) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
	free(text);
	return time;
}

static bool thread_is_stopped(pid_t tid)
{
	char *text = read_thread_file(tid, "status", NULL);
	const char *state = text ? strstr(text, "\nState:\t") : NULL;
	const char *pending = text ? strstr(text, "\nShdPnd:\t") : NULL;
	/* A tracee that is continued goes on waiting for its tracer, with the signal pending. */
	bool stopped = state && pending && strchr("Tt", state[strlen("\nState:\t")]) &&
		       !(strtoull(pending + strlen("\nShdPnd:\t"), NULL, 16) & BIT(SIGCONT - 1));

	free(text);
	return stopped;
}

bool proc_is_stopped(pid_t pid)
{
	u32_vec tids = { 0 };
	bool stopped = false;

	/* The first thread may have exited. */
	proc_list_threads(pid, &tids, NULL);
	vec_for_each(tid, &tids)
		stopped = stopped || thread_is_stopped((pid_t)*tid);
	vec_free(&tids);
	return stopped;
}

long proc_kernel_setting(const char *name, long fallback)
{
	char *path = xasprintf("/proc/sys/kernel/%s", name);
	char *text = file_read(path, 64, NULL, NULL);
	long value = text ? strtol(text, NULL, 10) : fallback;

	free(text);
	free(path);
	return value;
}
