// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/repeat.h"

#include <sys/wait.h>
#include <unistd.h>

#include "util/base/clock.h"

int repeats_open(struct repeats *repeats, const struct record_request *request, bool replays_input,
		 struct notes *notes, struct error *err)
{
	/* Someone at a terminal can answer each run. */
	*repeats = (struct repeats){
		.request = request,
		.notes = notes,
		.replays = replays_input && request->repeat > 1 && !isatty(STDIN_FILENO),
	};
	return repeats->replays ? replay_input_open(&repeats->input, err) : 0;
}

bool repeats_go_on(const struct repeats *repeats, const struct signals *signals)
{
	if (!repeats->runs.nr)
		return true;
	return repeats->runs.nr < repeats->request->repeat && !signals->stop &&
	       !vec_last(&repeats->runs)->flags;
}

int repeat_begin(struct repeats *repeats, u64 time, int stdio[3], struct error *err)
{
	vec_push(&repeats->runs, { .start_time = time });
	repeats->began_ns = monotonic_ns();
	if (!repeats->replays)
		return 0;
	if (replay_input_begin(&repeats->input, repeats->runs.nr > 1, err) < 0)
		return -1;
	stdio[STDIN_FILENO] = repeats->input.given;
	return 0;
}

int repeat_end(struct repeats *repeats, u64 user_ns, u64 kernel_ns, int wait_status,
	       struct error *err)
{
	struct fact_repeat *run = vec_last(&repeats->runs);

	run->wall_ns = monotonic_ns() - repeats->began_ns;
	run->user_ns = user_ns;
	run->kernel_ns = kernel_ns;
	if (repeats->runs.nr == 1)
		repeats->first_status = wait_status;
	if (repeats->request->repeat > 1 &&
	    (WIFSIGNALED(wait_status) || wait_status != repeats->first_status)) {
		run->flags |= REPEAT_ENDED_OTHERWISE;
		notes_add(repeats->notes, "run %zu of %u %s, so it was the last", repeats->runs.nr,
			  repeats->request->repeat,
			  WIFSIGNALED(wait_status) ? "was ended by a signal" :
						     "exited with another status than the first");
	}
	return repeats->replays ? replay_input_end(&repeats->input, err) : 0;
}

void repeats_close(struct repeats *repeats)
{
	if (repeats->replays)
		replay_input_close(&repeats->input);
	vec_free(&repeats->runs);
}
