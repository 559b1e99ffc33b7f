/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPU makers' event names. */
#ifndef BRPERF_RECORD_VENDOR_H
#define BRPERF_RECORD_VENDOR_H

#include "util/base/types.h"

struct vendor_event {
	u32 type;
	u64 config, config1, config2;
};

/* An event under the CPU maker's name, such as br_inst_retired.near_taken, by way of libpfm4. */
bool vendor_event_lookup(const char *name, struct vendor_event *event);

#endif
