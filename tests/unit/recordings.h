/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recordings for the tests of the reader and the writer. */
#ifndef BRPERF_TESTS_UNIT_RECORDINGS_H
#define BRPERF_TESTS_UNIT_RECORDINGS_H

#include "util/base/random.h"
#include "util/data/reader.h"
#include "util/data/writer.h"

/* A private folder, and in it the path of a recording. */
struct scratch {
	char *folder, *path;
};

/* For cmocka: the state is a struct scratch. */
int scratch_set_up(void **state);
int scratch_tear_down(void **state);
#define SCRATCH_TEST(function) \
	cmocka_unit_test_setup_teardown(function, scratch_set_up, scratch_tear_down)

/* A header, and the records that were written under it, in time order. */
struct random_recording {
	struct header header;
	VEC(struct record) records;
	struct writer_config config;
};

/* The seed picks the events, groups, fields, records, format, byte order and compression. */
void random_recording_write(struct random_recording *recording, u64 seed, const char *path);
void random_recording_free(struct random_recording *recording);

#endif
