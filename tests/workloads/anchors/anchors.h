/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a program sees that it has an anchor, without the recorder taking fright. */
#ifndef BRPERF_TESTS_ANCHORS_H
#define BRPERF_TESTS_ANCHORS_H

#include "../hazards/hazard.h"

#define WATCHED_BYTES 256
#define PATIENCE_MS 20000

struct watch {
	const void *code;
	char before[WATCHED_BYTES];
};

static inline void read_code(const void *code, char bytes[WATCHED_BYTES])
{
	int memory = open("/proc/self/mem", O_RDONLY);

	CHECK(pread(memory, bytes, WATCHED_BYTES, (off_t)code) == WATCHED_BYTES && !close(memory));
}

static inline struct watch watch_code(const void *code)
{
	struct watch watch = { code };

	read_code(code, watch.before);
	return watch;
}

static inline bool has_changed(const struct watch *watch)
{
	char now[WATCHED_BYTES];

	read_code(watch->code, now);
	return memcmp(now, watch->before, sizeof(now));
}

static inline void work_until_anchored(const struct watch *watch, void (*work)(void))
{
	while (!has_changed(watch)) {
		work();
		CHECK(milliseconds(CLOCK_PROCESS_CPUTIME_ID) < PATIENCE_MS);
	}
}

static inline void work_for(long ms, void (*work)(void))
{
	for (ms += milliseconds(CLOCK_PROCESS_CPUTIME_ID);
	     milliseconds(CLOCK_PROCESS_CPUTIME_ID) < ms;)
		work();
}

static inline void work_without_anchor(const struct watch *watch, void (*work)(void))
{
	for (int i = 0; i < 100; i++) {
		work_for(3, work);
		CHECK(!has_changed(watch));
	}
}

/* Calls, so that a timing cannot tell their speed, which is far from a usual one. */
static OUT_OF_LINE uint64_t slow_step(uint64_t value)
{
	for (int i = 0; i < 100; i++)
		__asm__ volatile("imul %0, %0\nimul %0, %0\nimul %0, %0" : "+r"(value));
	return value;
}

static OUT_OF_LINE void thousand_steps(void)
{
	for (int i = 0; i < 1000; i++)
		slow_step(i);
}

#endif
