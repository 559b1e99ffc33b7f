/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Events under the CPU maker's names, such as br_inst_retired.near_call. */
#ifndef BRPERF_RECORD_VENDOR_H
#define BRPERF_RECORD_VENDOR_H

#include "util/record/events.h"
#include "util/record/pmu.h"

struct vendor_event {
	u32 type;
	u64 config, config1, config2;
};

/* With a core @pmu, only an event of that one; with NULL, whichever libpfm4 finds first. */
bool vendor_event_lookup(const char *name, const struct pmu *pmu, struct vendor_event *event);
/* Whether it is one of the makers' names for taken branches, which the guides to PGO use. */
bool vendor_event_is_taken_branches(const struct event_spec *spec);

#endif
