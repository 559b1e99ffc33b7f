// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/live/recorder.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "ui/live/command.h"
#include "util/base/clock.h"
#include "util/record/number-list.h"
#include "util/record/proc.h"
#include "util/soft/trace/task-status.h"

/* A process may end, or become one that we may not record, just as we attach. */
#define MOST_FAILURES_IN_A_ROW 5
#define PAUSE_AFTER_FAILURE_US 20000

struct recorder {
	const struct live_config *config;
	struct live_state *state;
	const char *folder;
	pid_t viewer;
	timer_t timer; /* ends a recording as a user would */
	struct live_command command;
	u32_vec pids, tids; /* the targets that are left */
	bool adds_descendants;
};

char *live_slice_path(const char *folder, u64 number)
{
	return xasprintf("%s/%" PRIu64 ".data", folder, number);
}

static void remove_slice(const char *folder, u64 number)
{
	char *path = live_slice_path(folder, number);

	unlink(path);
	free(path);
}

void live_remove_slices(const char *folder, u64 nr_finished, unsigned int nr_shown)
{
	for (u64 back = 0; back <= MIN(nr_shown + 2, nr_finished); back++)
		remove_slice(folder, nr_finished - back);
	rmdir(folder);
}

static bool should_end(const struct recorder *recorder)
{
	return recorder->state->should_end || getppid() != recorder->viewer;
}

/* Its first thread may have left before the others. */
static bool process_lives(pid_t pid)
{
	return task_lives(pid) || (task_state(pid) == 'Z' && task_has_siblings(pid));
}

static void drop_ended(u32_vec *ids, bool (*lives)(pid_t))
{
	for (size_t i = ids->nr; i--;)
		if (!lives((pid_t)ids->v[i]))
			vec_remove(ids, i);
}

static void add_in_order(u32_vec *pids, u32 pid)
{
	size_t at = vec_bisect(pids, known, *known < pid);

	if (!number_list_has(pids, pid))
		*vec_insert(pids, at) = pid;
}

/* A recording follows only the children that start during it. We may be among them ourselves. */
static void add_family(const struct recorder *recorder, u32 pid, u32_vec *pids)
{
	u32_vec tids = { 0 }, children = { 0 };

	add_in_order(pids, pid);
	if (recorder->adds_descendants)
		proc_list_threads(pid, &tids, NULL);
	vec_for_each(tid, &tids)
		task_list_children((pid_t)*tid, &children);
	vec_for_each(child, &children) {
		if ((pid_t)*child != recorder->viewer && process_lives((pid_t)*child))
			add_family(recorder, *child, pids);
	}
	vec_free(&children);
	vec_free(&tids);
}

static void set_timer(const struct recorder *recorder, u64 ns)
{
	timer_settime(recorder->timer, 0, &(struct itimerspec){ .it_value = timespec_of(ns) },
		      NULL);
}

static void share_notes(struct live_state *state, const struct notes *notes)
{
	for (size_t i = 0; i < notes->nr; i++) {
		size_t len = strlen(state->notes);

		snprintf(state->notes + len, sizeof(state->notes) - len, "%s\n", notes->lines[i]);
	}
}

static int record_slice(struct recorder *recorder, struct error *err)
{
	const struct live_config *config = recorder->config;
	u64 number = recorder->state->nr_finished;
	char *path = live_slice_path(recorder->folder, number);
	struct record_request request = config->request;
	struct notes notes = { 0 };
	int ret;

	request.argv = NULL;
	request.output = path;
	request.tids = recorder->tids;
	request.pids = (u32_vec){ 0 };
	vec_for_each(pid, &recorder->pids)
		add_family(recorder, *pid, &request.pids);
	set_timer(recorder, config->slice_ms * NSEC_PER_MSEC);
	ret = record_silently(&request, config->engine, &notes, err);
	set_timer(recorder, 0);
	if (!ret && !number)
		share_notes(recorder->state, &notes);
	if (ret)
		unlink(path);
	else
		recorder->state->nr_finished++;
	/* One more than are shown, for a viewer that is just opening them. */
	if (!ret && number > config->nr_slices)
		remove_slice(recorder->folder, number - config->nr_slices - 1);
	notes_free(&notes);
	vec_free(&request.pids);
	free(path);
	return ret;
}

static bool has_target(struct recorder *recorder)
{
	const struct record_request *request = &recorder->config->request;

	if (request->argv && !process_lives(recorder->command.pid))
		return false;
	drop_ended(&recorder->pids, process_lives);
	drop_ended(&recorder->tids, task_lives);
	return request_watches_cpus(request) || recorder->pids.nr || recorder->tids.nr;
}

static int record_slices(struct recorder *recorder, struct error *err)
{
	int failures = 0;

	do {
		recorder->adds_descendants = !failures && !recorder->config->request.no_inherit;
		failures = record_slice(recorder, err) < 0 ? failures + 1 : 0;
		if (failures == MOST_FAILURES_IN_A_ROW)
			return -1;
		if (failures)
			usleep(PAUSE_AFTER_FAILURE_US);
	} while (!should_end(recorder) && has_target(recorder));
	/* A -p that never named a process is an error, and a command that was quick is none. */
	return failures && !recorder->state->nr_finished && !recorder->command.pid ? -1 : 0;
}

static int start(struct recorder *recorder, const sigset_t *user_mask, struct error *err)
{
	const struct record_request *request = &recorder->config->request;
	struct sigevent expiry = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGTERM };

	if (timer_create(CLOCK_MONOTONIC, &expiry, &recorder->timer) < 0)
		return error_errno(err, "cannot make a timer");
	vec_for_each(pid, &request->pids)
		vec_push(&recorder->pids, *pid);
	vec_for_each(tid, &request->tids)
		vec_push(&recorder->tids, *tid);
	if (!request->argv)
		return 0;
	if (live_command_start(&recorder->command, request->argv, user_mask,
			       recorder->config->owns_terminal, err) < 0)
		return -1;
	if (!request_attaches(request) && !request_watches_cpus(request))
		vec_push(&recorder->pids, recorder->command.pid);
	return 0;
}

void live_record(const struct live_config *config, struct live_state *state, const char *folder,
		 pid_t viewer)
{
	struct recorder recorder = { config, state, folder, viewer, .adds_descendants = true };
	sigset_t all, user_mask;
	struct error err;

	/* Between two recordings too, no signal may end us while we are in the program. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &user_mask);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (start(&recorder, &user_mask, &err) < 0 || record_slices(&recorder, &err) < 0)
		state->failure = err;
	state->has_ended = true;
	while (!should_end(&recorder))
		sigtimedwait(&all, NULL, &(struct timespec){ .tv_sec = 1 });
	live_remove_slices(folder, state->nr_finished, config->nr_slices);
	live_command_end(&recorder.command);
	_exit(0);
}
