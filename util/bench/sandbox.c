// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bench/sandbox.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/clock.h"

#define POLL_MS 20

static void *map_shared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

/* Gives its wait status. */
static int reap(struct sandbox *sandbox)
{
	int status = 0;

	while (waitpid(sandbox->pid, &status, 0) < 0 && errno == EINTR)
		;
	sandbox->pid = 0;
	return status;
}

static int explain_end(struct sandbox *sandbox, struct error *err)
{
	const struct mailbox *mailbox = sandbox->mailbox;
	int status = reap(sandbox);

	if (mailbox->fault.signo)
		return sandbox_explain_fault(sandbox, err);
	if (WIFSIGNALED(status))
		return error_set(err, "killed by signal %d (%s), at an unknown instruction",
				 WTERMSIG(status), strsignal(WTERMSIG(status)));
	errno = mailbox->start_errno;
	return error_errno(err, "cannot %s", mailbox->start_step ?: "go on with the snippet");
}

static double cpu_seconds(pid_t pid)
{
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock))
		clock = CLOCK_MONOTONIC;
	return (double)clock_ns(clock) / NSEC_PER_SEC;
}

/* The limit is on CPU time, so that a busy machine fails no snippet. The child cannot sleep. */
static int await_reply(struct sandbox *sandbox, double timeout, struct error *err)
{
	struct pollfd channel = { .fd = sandbox->channel, .events = POLLIN };
	double start = cpu_seconds(sandbox->pid);
	bool alarmed = false;
	char byte;

	while (poll(&channel, 1, POLL_MS) <= 0) {
		double used = cpu_seconds(sandbox->pid) - start;

		if (used < timeout)
			continue;
		kill(sandbox->pid, alarmed && used > timeout + 1 ? SIGKILL : SIGALRM);
		alarmed = true;
	}
	if (recv(sandbox->channel, &byte, 1, 0) == 1 && !alarmed)
		return 0;
	return explain_end(sandbox, err);
}

int sandbox_start(struct sandbox *sandbox, struct error *err)
{
	int ends[2];

	sandbox->channel = -1;
	memset(sandbox->programs, 0, sizeof(sandbox->programs));
	sandbox->mailbox = map_shared(sizeof(*sandbox->mailbox));
	sandbox->code = map_shared(CODE_SIZE);
	if (!sandbox->mailbox || !sandbox->code ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot prepare a process for the snippet");

	sandbox->channel = ends[0];
	sandbox->pid = fork();
	if (!sandbox->pid) {
		close(ends[0]);
		child_main(&(struct child_config){
			.channel = ends[1],
			.mailbox = sandbox->mailbox,
			.code = sandbox->code,
			.snippet = sandbox->snippet,
			.setup = sandbox->setup,
			.extra_regions = sandbox->extra_regions.v,
			.nr_extra_regions = sandbox->extra_regions.nr,
		});
	}
	close(ends[1]);
	if (sandbox->pid < 0) {
		sandbox->pid = 0;
		return error_errno(err, "cannot start a process for the snippet");
	}
	return await_reply(sandbox, MAX(sandbox->timeout, 10), err);
}

void sandbox_stop(struct sandbox *sandbox)
{
	if (sandbox->pid) {
		kill(sandbox->pid, SIGKILL);
		reap(sandbox);
	}
	if (sandbox->channel >= 0)
		close(sandbox->channel);
	if (sandbox->mailbox)
		munmap(sandbox->mailbox, sizeof(*sandbox->mailbox));
	if (sandbox->code)
		munmap(sandbox->code, CODE_SIZE);
}

void sandbox_load(struct sandbox *sandbox, enum code_slot slot, const struct program *program,
		  u32 loops)
{
	sandbox->programs[slot] = *program;
	sandbox->back_edges[slot] = program_write(program, sandbox->code, slot);
	sandbox->mailbox->loops[slot] = loops;
}

int sandbox_run(struct sandbox *sandbox, u32 slots, u32 rounds, struct error *err)
{
	sandbox->mailbox->slots = slots;
	sandbox->mailbox->rounds = rounds;
	/* If the child is gone, the reply says why. */
	send(sandbox->channel, "", 1, MSG_NOSIGNAL);
	return await_reply(sandbox, sandbox->timeout, err);
}

void sandbox_move(struct sandbox *sandbox)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) < 0)
		return;
	do
		sandbox->cpu = (sandbox->cpu + 1) % CPU_SETSIZE;
	while (!CPU_ISSET(sandbox->cpu, &cpus));
	CPU_ZERO(&cpus);
	CPU_SET(sandbox->cpu, &cpus);
	sched_setaffinity(sandbox->pid, sizeof(cpus), &cpus);
}

bool sandbox_add_missing_memory(struct sandbox *sandbox)
{
	u64_vec *regions = &sandbox->extra_regions;
	const struct fault *fault;
	u64 region;

	if (!sandbox->snippet->is_excerpt || !sandbox->mailbox || regions->nr == MAX_EXTRA_REGIONS)
		return false;
	fault = &sandbox->mailbox->fault;
	region = ALIGN_DOWN(fault->address, EXTRA_REGION_SIZE);
	if (fault->signo != SIGSEGV || fault->code != SEGV_MAPERR ||
	    (regions->nr && *vec_last(regions) == region))
		return false;
	vec_push(regions, region);
	return true;
}
