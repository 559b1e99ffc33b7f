// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/exact/replay.h"

#include <fcntl.h>
#include <unistd.h>

static bool same_file(const struct stdio_original *a, const struct stdio_original *b)
{
	return a->kind == b->kind && a->stat.st_dev == b->stat.st_dev &&
	       a->stat.st_ino == b->stat.st_ino && !((a->flags ^ b->flags) & O_ACCMODE);
}

int replay_open(struct replay *replay, int stdout_fd, struct error *err)
{
	struct stdio_original errors;

	*replay = (struct replay){ 0 };
	if (replay_input_open(&replay->input, err) < 0 ||
	    replay_output_open(&replay->outputs[replay->nr_outputs++], stdout_fd, err) < 0)
		return -1;
	stdio_describe(&errors, STDERR_FILENO);
	if (same_file(&replay->outputs[0].original, &errors))
		return 0;
	return replay_output_open(&replay->outputs[replay->nr_outputs++], STDERR_FILENO, err);
}

int replay_begin(struct replay *replay, int stdio[3], struct error *err)
{
	const struct replay_output *output = &replay->outputs[0];

	for (size_t i = 0; i < replay->nr_outputs; i++) {
		if (replay_output_begin(&replay->outputs[i], replay->second, err) < 0)
			return -1;
	}
	if (replay_input_begin(&replay->input, replay->second, err) < 0)
		return -1;
	stdio[STDIN_FILENO] = replay->input.given;
	stdio[STDOUT_FILENO] = output->given;
	stdio[STDERR_FILENO] = replay->outputs[replay->nr_outputs - 1].given;
	if (output->given < 0 && output->original.kind != STDIO_CLOSED)
		stdio[STDOUT_FILENO] = output->original.fd;
	return 0;
}

int replay_end(struct replay *replay, u64 bytes_written, struct error *err)
{
	int ret = replay_input_end(&replay->input, err);

	for (size_t i = 0; i < replay->nr_outputs; i++)
		replay_output_end(&replay->outputs[i], replay->second, bytes_written);
	replay->second = true;
	return ret;
}

bool replay_outputs_differ(const struct replay *replay, bool wrote_less)
{
	for (size_t i = 0; i < replay->nr_outputs; i++) {
		if (replay_output_differs(&replay->outputs[i], wrote_less))
			return true;
	}
	return false;
}

bool replay_reader_left(const struct replay *replay)
{
	return replay->outputs[0].reports[0].reader_left ||
	       replay->outputs[1].reports[0].reader_left;
}

void replay_close(struct replay *replay)
{
	replay_input_close(&replay->input);
	for (size_t i = 0; i < replay->nr_outputs; i++)
		replay_output_close(&replay->outputs[i]);
}
