// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/trace/cpu-load.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define QUICK_SLICE_NS 500000
#define WEIGHT_OF_LOOK 0.2

unsigned int own_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? CPU_SETSIZE : CPU_COUNT(&cpus);
}

void ask_for_quick_turns(bool wanted)
{
	/* A struct sched_attr, which only newer C libraries declare. */
	struct {
		u32 size, policy;
		u64 flags;
		s32 nice;
		u32 priority;
		u64 slice_ns, deadline, period;
	} attr = { 0 };

	if (syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0) < 0 || attr.policy != SCHED_OTHER)
		return;
	attr.slice_ns = wanted ? QUICK_SLICE_NS : 0;
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

void cpu_load_open(struct cpu_load *load)
{
	*load = (struct cpu_load){
		.crowding = 0.5,
		.nr_cpus = own_cpus(),
		.machine_cpus = sysconf(_SC_NPROCESSORS_ONLN),
		.loadavg = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
	};
}

void cpu_load_close(struct cpu_load *load)
{
	close(load->loadavg);
}

void cpu_load_look(struct cpu_load *load, unsigned int running)
{
	char text[128] = "";
	unsigned int ready = 0; /* with the recorder */

	if (pread(load->loadavg, text, sizeof(text) - 1, 0) > 0)
		sscanf(text, "%*s %*s %*s %u", &ready);
	load->ready += WEIGHT_OF_LOOK * (ready - 1.0 - load->ready);
	load->crowding +=
		WEIGHT_OF_LOOK *
		((ready > load->machine_cpus || running >= load->nr_cpus) - load->crowding);
}
