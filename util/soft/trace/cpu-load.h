/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether the recorder has a CPU to itself, or takes its time from the program. */
#ifndef BRPERF_SOFT_TRACE_CPU_LOAD_H
#define BRPERF_SOFT_TRACE_CPU_LOAD_H

#include "util/base/types.h"

/* How many the recorder may use. */
unsigned int own_cpus(void);

/* Since Linux 6.12, a thread with a short time slice is quicker to get a busy CPU. */
void ask_for_quick_turns(bool wanted);

struct cpu_load {
	double crowding; /* the share of recent looks that found no CPU to spare */
	double ready; /* threads on the whole machine but for the recorder, of late */
	unsigned int nr_cpus, machine_cpus;
	int loadavg;
};

void cpu_load_open(struct cpu_load *load);
void cpu_load_close(struct cpu_load *load);
/* The program has had @running threads at work of late. */
void cpu_load_look(struct cpu_load *load, unsigned int running);

static inline bool cpu_load_is_high(const struct cpu_load *load)
{
	return load->crowding > 0.5;
}

/* How much of the recorder's CPU time the scheduler takes from @running threads of the program. */
static inline double cpu_load_loss(const struct cpu_load *load, unsigned int running)
{
	double rivals = load->nr_cpus < load->machine_cpus ? running : MAX(load->ready, running);

	return running && cpu_load_is_high(load) ? running / MAX(rivals, load->nr_cpus) : 0;
}

#endif
