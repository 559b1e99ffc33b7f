// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bench/counter.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/record/number-list.h"
#include "util/record/pmu.h"
#include "util/record/ring.h"

#define ROUNDS 8
#define ENOUGH_READINGS 101

struct count {
	u64 value, enabled, running;
};

/* On a hybrid CPU, keeps @pid on the kind of core that we are on, and gives its PMU's type. */
static u32 bind_to_one_pmu(pid_t pid)
{
	int cpu = sched_getcpu();
	struct pmus pmus;
	u32 type = 0;

	pmus_scan(&pmus);
	for_each_core_pmu(pmu, &pmus)
	{
		u32_vec served = { 0 };
		cpu_set_t cpus;

		if (pmus.nr_cores > 1 && pmu->cpus &&
		    !number_list_parse(pmu->cpus, MAX_CPU, &served, NULL) &&
		    number_list_has(&served, cpu) && !sched_getaffinity(0, sizeof(cpus), &cpus)) {
			for (int other = 0; other < CPU_SETSIZE; other++)
				if (!number_list_has(&served, other))
					CPU_CLR(other, &cpus);
			sched_setaffinity(pid, sizeof(cpus), &cpus);
			type = pmu->type;
		}
		vec_free(&served);
	}
	pmus_free(&pmus);
	return type;
}

int counter_open(const struct trial *trial, struct perf_event_attr *attr, struct error *err)
{
	const char *what = attr->branch_sample_type ? "branch stack" : "cycle counter";
	int fd;

	attr->type = PERF_TYPE_HARDWARE;
	attr->size = PERF_ATTR_SIZE_VER2;
	attr->config = PERF_COUNT_HW_CPU_CYCLES | (u64)bind_to_one_pmu(trial->sandbox.pid)
							  << PERF_PMU_TYPE_SHIFT;
	attr->exclude_kernel = 1;
	attr->exclude_hv = 1;
	fd = perf_event_open(attr, trial->sandbox.pid, -1, -1);
	if (fd >= 0)
		return fd;
	if (errno == EACCES || errno == EPERM)
		return error_set(err, "the %s is forbidden (see kernel.perf_event_paranoid)", what);
	return error_set(err, "this machine offers no %s (%s)", what, strerror(errno));
}

static int read_count(int fd, struct count *count, struct error *err)
{
	if (read(fd, count, sizeof(*count)) != sizeof(*count))
		return error_set(err, "cannot read the cycle counter");
	return 0;
}

static int count_runs(struct trial *trial, int fd, enum code_slot slot, u32 rounds, double *cycles,
		      struct error *err)
{
	struct count before, after;
	u64 enabled, running;

	if (read_count(fd, &before, err) < 0 ||
	    sandbox_run(&trial->sandbox, BIT(slot), rounds, err) < 0 ||
	    read_count(fd, &after, err) < 0)
		return -1;
	enabled = after.enabled - before.enabled;
	running = after.running - before.running;
	if (running < enabled)
		return error_set(err,
				 "the cycle counter was multiplexed and ran %.0f%% of the time",
				 100.0 * running / enabled);
	if (after.value <= before.value)
		return error_set(err, "the cycle counter does not count");
	*cycles = (double)(after.value - before.value) / rounds;
	return 0;
}

static int collect(struct trial *trial, int fd, double_vec *readings, struct error *err)
{
	u32 rounds = trial_rounds(trial, ROUNDS);
	u64 start = monotonic_ns();

	do {
		double shorter, longer;

		if (count_runs(trial, fd, SLOT_SHORT, rounds, &shorter, err) < 0 ||
		    count_runs(trial, fd, SLOT_LONG, rounds, &longer, err) < 0)
			return -1;
		vec_push(readings, (longer - shorter) / trial_extra_iterations(trial));
	} while (readings->nr < TRIAL_MIN_READINGS ||
		 (readings->nr < ENOUGH_READINGS && monotonic_ns() - start < TRIAL_BUDGET_NS));
	return 0;
}

int measure_pmu(struct trial *trial, struct error *err)
{
	struct perf_event_attr attr = {
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	int fd = counter_open(trial, &attr, err), ret;
	double_vec readings = { 0 };

	if (fd < 0)
		return -1;
	ret = trial_prepare(trial, UINT32_MAX, 1, err) < 0 ? -1 :
							     collect(trial, fd, &readings, err);
	if (!ret)
		trial_conclude(trial, &readings);
	vec_free(&readings);
	close(fd);
	return ret;
}
