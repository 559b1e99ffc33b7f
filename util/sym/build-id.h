/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Build-ids: reading, comparing and printing them. */
#ifndef BRPERF_SYM_BUILD_ID_H
#define BRPERF_SYM_BUILD_ID_H

#include "util/base/error.h"

#define BUILD_ID_MAX 20 /* all that a recording can hold; a longer one is cut */
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MAX + 1)

/* Zeroed is "none". */
struct build_id {
	u8 size;
	u8 bytes[BUILD_ID_MAX];
};

struct build_id build_id_of(const u8 *bytes, size_t size);
/* Ignores the zeros that old writers pad short ones with. "None" equals nothing. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
/* Writes it in hex, and gives @text. */
const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);

/* These read only headers and notes. False, and "none", if there is no build-id to be had. */
bool build_id_of_file(const char *path, struct build_id *id);
bool build_id_of_running_kernel(struct build_id *id);
bool build_id_of_running_module(const char *name, struct build_id *id);
bool build_id_of_running_vdso(struct build_id *id);

/*
 * For an ELF file without a build-id: a checksum of its code and then one of the whole file, or
 * twice that of the id that Go gives it. Recordings hold these, so they must not change.
 */
#define CONTENT_ID_HALF 8
bool content_id_of_file(const char *path, struct build_id *id);

#endif
