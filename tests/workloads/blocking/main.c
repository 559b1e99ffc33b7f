// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: blocking plain|fresh|masked|thread ROUNDS [PART-OF-A-NAME]
 *
 * Worker processes go through the trials, while this one sends them signals that they ignore.
 * Prints a line for each trial, and fails if a result or a waiting time is wrong.
 */
#include <stdarg.h>
#include <sys/prctl.h>

#include "blocking.h"

#define MOST_TRIALS 512
#define WORKERS 8
#define SIGNAL_EVERY_US 1000
#define MOST_STEPS 400000 /* of computing before a call */
#define SOME_ROUNDS 5
#define PATIENCE (10 * SECOND) /* for a call to end, and for a timeout to be punctual */

struct worker {
	pid_t pid, tid;
	int trial;
	volatile long began; /* the timed call; 0 before it */
	volatile long alive;
	long scratch[PAGE / sizeof(long)];
};

static struct board {
	int next_trial;
	struct worker workers[WORKERS];
	char verdicts[MOST_TRIALS][80];
} * board;

static struct trial trials[MOST_TRIALS];
static int nr_trials, rounds;
static const char *setting, *wanted;
char *buffer;

/* Of this worker. */
static struct worker *self;
static pid_t partner;
static bool computes;
static unsigned int seed;
static long began_by_ticks, ended;

static bool setting_is(const char *name)
{
	return !strcmp(setting, name);
}

static long now_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

void add_trial(struct trial trial, const char *name, ...)
{
	va_list arguments;

	va_start(arguments, name);
	vsnprintf(trial.name, sizeof(trial.name), name, arguments);
	va_end(arguments);
	CHECK(nr_trials < MOST_TRIALS);
	if (strstr(trial.name, wanted))
		trials[nr_trials++] = trial;
}

void before_call(void)
{
	if (computes)
		churn(rand_r(&seed) % MOST_STEPS);
	began_by_ticks = now_on(CLOCK_MONOTONIC_COARSE);
	self->began = now_on(CLOCK_MONOTONIC);
}

long after_call(long result)
{
	if (result == -1)
		result = errno == ENOSYS ? UNAVAILABLE : -errno;
	ended = now_on(CLOCK_MONOTONIC);
	return result;
}

static pid_t fork_dependant(void)
{
	pid_t parent = getpid(), child = fork();

	CHECK(child >= 0);
	if (!child && (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent))
		_exit(1);
	return child;
}

pid_t fork_partner(void)
{
	return partner = fork_dependant();
}

void await_turn(void)
{
	while (!self->began || now_on(CLOCK_MONOTONIC) < self->began + WAIT_MS * MS)
		usleep(WAIT_MS * 1000 / 4);
}

void *shared_page(void)
{
	return self->scratch;
}

struct timespec *deadline_on(clockid_t clock)
{
	static struct timespec deadline;
	long ns = now_on(clock) + WAIT_MS * MS;

	deadline = (struct timespec){ ns / SECOND, ns % SECOND };
	return &deadline;
}

int awaited_pipe(const struct trial *trial)
{
	int ends[2];

	CHECK(!pipe(ends));
	if (trial->ending == BY_PARTNER)
		PARTNER(CHECK(write(ends[1], "", 1) == 1));
	return ends[0];
}

int scratch_file(long size)
{
	char name[] = "scratch-XXXXXX";
	int fd = mkstemp(name);

	CHECK(fd >= 0 && !unlink(name) && !ftruncate(fd, size));
	return fd;
}

static long run_once(const struct trial *trial)
{
	long result;

	self->began = partner = 0;
	self->alive = now_on(CLOCK_MONOTONIC);
	memset(self->scratch, 0, sizeof(self->scratch));
	result = trial->run(trial);
	if (partner && !waitpid(partner, NULL, WNOHANG)) {
		kill(partner, SIGKILL);
		status_of(partner, 0);
	}
	for (int fd = 3; fd < LASTING_FD; fd++)
		close(fd);
	return result;
}

/* Load can make any one wait late, so a timeout has only to be punctual once in many rounds. */
static void judge(const struct trial *trial, char *verdict)
{
	bool punctual = trial->ending != BY_TIMEOUT && trial->ending != BY_TICKS;
	/* Some fresh processes must live long enough to have their first burst. */
	int planned = setting_is("fresh") && self->trial % 16 == 0 ? 8 * rounds : rounds;
	long start = now_on(CLOCK_MONOTONIC);
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	for (int round = 0; round < planned || !punctual; round++) {
		long result, waited;

		computes = round || !setting_is("fresh");
		result = run_once(trial);
		waited = ended - (trial->ending == BY_TICKS ? began_by_ticks : self->began);
		punctual |= ended - self->began <
			    WAIT_MS * MS * 3 / 2 + (trial->ending == BY_TICKS) * 2 * tick.tv_nsec;
		if (result == UNAVAILABLE)
			sprintf(verdict, "unavailable");
		else if (result != trial->expected)
			sprintf(verdict, "WRONG: gave %ld, not %ld", result, trial->expected);
		else if (trial->ending != AT_ONCE && waited < WAIT_MS * MS)
			sprintf(verdict, "WRONG: waited only %ld ns", waited);
		else if (!punctual && round >= SOME_ROUNDS && ended > start + PATIENCE)
			sprintf(verdict, "WRONG: always late, as by %ld ns", waited - WAIT_MS * MS);
		if (*verdict)
			return;
	}
	sprintf(verdict, "ok");
}

static void *work(void *start)
{
	/* pthread_create() blocks all signals for a moment, and then even ignored ones interrupt.
	 */
	if (start)
		pthread_barrier_wait(start);
	self->tid = gettid();
	do {
		int next = __atomic_fetch_add(&board->next_trial, 1, __ATOMIC_SEQ_CST);

		if (next >= nr_trials)
			break;
		seed = self->trial = next;
		judge(&trials[next], board->verdicts[next]);
	} while (!setting_is("fresh"));
	_exit(0);
}

static void start_worker(struct worker *worker)
{
	pthread_barrier_t start;
	sigset_t all;
	pid_t pid;

	worker->tid = 0;
	worker->alive = now_on(CLOCK_MONOTONIC);
	pid = fork_dependant();
	if (pid) {
		worker->pid = pid;
		return;
	}
	self = worker;
	sigfillset(&all);
	if (setting_is("masked"))
		sigprocmask(SIG_BLOCK, &all, NULL);
	if (!setting_is("thread"))
		work(NULL);
	pthread_barrier_init(&start, NULL, 2);
	start_thread(work, &start);
	pthread_barrier_wait(&start);
	for (;;)
		pause();
}

/* Tells whether it still runs. */
static bool pester(struct worker *worker, unsigned int turn)
{
	static const int ignored[] = { SIGWINCH, SIGUSR1, SIGCHLD, SIGALRM, SIGURG };
	int signal = ignored[turn % COUNT(ignored)], status;

	if (waitpid(worker->pid, &status, WNOHANG)) {
		if (status && !*board->verdicts[worker->trial])
			sprintf(board->verdicts[worker->trial], "WRONG: wait status %#x", status);
		worker->pid = 0;
		return false;
	}
	if (now_on(CLOCK_MONOTONIC) > worker->alive + PATIENCE) {
		sprintf(board->verdicts[worker->trial], "WRONG: it does not end");
		signal = SIGKILL;
	}
	if (turn % 2 && worker->tid)
		tgkill(worker->pid, worker->tid, signal);
	else
		kill(worker->pid, signal);
	return true;
}

static void supervise(void)
{
	bool busy = true;

	for (unsigned int turn = 0; busy; turn++) {
		busy = false;
		for (struct worker *worker = board->workers; worker < board->workers + WORKERS;
		     worker++) {
			if (!worker->pid && board->next_trial < nr_trials)
				start_worker(worker);
			busy |= worker->pid && pester(worker, turn);
		}
		busy |= board->next_trial < nr_trials;
		usleep(SIGNAL_EVERY_US);
	}
}

int main(int argc, char **argv)
{
	int wrong = 0;

	CHECK(argc >= 3);
	setting = argv[1];
	rounds = atoi(argv[2]);
	wanted = argc > 3 ? argv[3] : "";
	CHECK(setting_is("plain") || setting_is("fresh") || setting_is("masked") ||
	      setting_is("thread"));
	closefrom(3);
	signal(SIGUSR1, SIG_IGN);
	signal(SIGALRM, SIG_IGN);
	board = map_pages(sizeof(*board) / PAGE + 1, PROT_READ | PROT_WRITE, MAP_SHARED);
	buffer = map_pages(BUFFER_SIZE / PAGE, PROT_READ | PROT_WRITE, MAP_SHARED);
	add_transfers();
	add_waits();
	add_asynchronous();
	supervise();
	for (int i = 0; i < nr_trials; i++) {
		const char *verdict = *board->verdicts[i] ? board->verdicts[i] : "WRONG: not run";

		printf("%s: %s\n", trials[i].name, verdict);
		wrong += !!strstr(verdict, "WRONG");
	}
	return wrong || !nr_trials;
}
