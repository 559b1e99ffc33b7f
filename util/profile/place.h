/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A place in the code: a binary, and an ELF address in it. */
#ifndef BRPERF_PROFILE_PLACE_H
#define BRPERF_PROFILE_PLACE_H

#include "util/sym/binary.h"

/* Without a binary, the address was not mapped and is the run-time one. */
struct place {
	struct binary *binary;
	u64 address;
};

#endif
