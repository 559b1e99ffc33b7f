// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/live/live.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/soft/trace/task-status.h"

static void live_free(struct live *live)
{
	if (live->state != MAP_FAILED)
		munmap(live->state, sizeof(*live->state));
	rmdir(live->folder);
	free(live->folder);
}

int live_start(struct live *live, const struct live_config *config, struct error *err)
{
	pid_t viewer = getpid();

	*live = (struct live){
		.config = config,
		.folder = xasprintf("%s/brperf-top-XXXXXX", getenv("TMPDIR") ?: "/tmp"),
		.state = mmap(NULL, sizeof(*live->state), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0),
	};
	if (!mkdtemp(live->folder))
		error_format_errno(err, "cannot make a temporary folder (set TMPDIR)");
	else if (live->state == MAP_FAILED || (live->recorder = fork()) < 0)
		error_format_errno(err, "cannot start the recorder");
	else if (!live->recorder)
		live_record(config, live->state, live->folder, viewer);
	else
		return 0;
	live_free(live);
	return -1;
}

static void close_recordings(struct live *live)
{
	vec_for_each(fd, &live->descriptors)
		close(*fd);
	vec_free(&live->descriptors);
	vec_free(&live->paths);
	arena_free(&live->arena);
	live->arena = (struct arena){ 0 };
}

static void take_notes(struct live *live, struct notes *notes)
{
	string_vec lines = { 0 };

	text_split(&live->arena, live->state->notes, "\n", &lines);
	vec_for_each(line, &lines)
		notes_add(notes, "%s", *line);
	vec_free(&lines);
}

bool live_advance(struct live *live, struct notes *notes)
{
	u64 end = live->state->nr_finished;

	if (end == live->nr_seen)
		return false;
	close_recordings(live);
	if (!live->nr_seen)
		take_notes(live, notes);
	live->nr_seen = end;
	for (u64 number = end - MIN(end, live->config->nr_slices); number < end; number++) {
		char *path = live_slice_path(live->folder, number);
		int fd = open(path, O_RDONLY | O_CLOEXEC);

		if (fd >= 0) {
			vec_push(&live->descriptors, fd);
			vec_push(&live->paths, arena_printf(&live->arena, "/proc/self/fd/%d", fd));
		}
		free(path);
	}
	return live->paths.nr;
}

bool live_is_over(const struct live *live)
{
	return (live->state->has_ended || !task_lives(live->recorder)) &&
	       live->state->nr_finished == live->nr_seen;
}

int live_stop(struct live *live, struct error *err)
{
	int status = 0, ret = 0;

	live->state->should_end = true;
	if (task_lives(live->recorder)) {
		kill(live->recorder, SIGTERM);
		kill(live->recorder, SIGCONT);
	}
	TEMP_FAILURE_RETRY(waitpid(live->recorder, &status, 0));
	if (WIFSIGNALED(status)) {
		ret = error_set(err, "the recorder was ended by signal %d", WTERMSIG(status));
		live_remove_slices(live->folder, live->state->nr_finished, live->config->nr_slices);
	} else if (*live->state->failure.text) {
		*err = live->state->failure;
		ret = -1;
	}
	close_recordings(live);
	live_free(live);
	return ret;
}
