/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf's generic event names. */
#ifndef BRPERF_RECORD_EVENT_NAMES_H
#define BRPERF_RECORD_EVENT_NAMES_H

#include "util/base/vec.h"

/* The names that mean the same on every machine: hardware, cache and software events, and rNNNN. */
bool event_name_lookup(const char *name, u32 *type, u64 *config);
/* Appends the usual spellings, for suggestions. */
void event_names_list(string_vec *names);

#endif
