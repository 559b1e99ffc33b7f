/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The engine that records through perf_event_open(). */
#ifndef BRPERF_RECORD_HARDWARE_H
#define BRPERF_RECORD_HARDWARE_H

#include "util/base/out.h"
#include "util/record/request.h"

#define HARDWARE_REFUSED 1

/*
 * Gives 0, -1, or HARDWARE_REFUSED: this machine cannot do it, @err says why, and nothing has run
 * or been written. With @adapt it gives up branch counters and precision where they alone stand in
 * the way.
 */
int hardware_record(const struct record_request *request, bool adapt, struct record_result *result,
		    struct notes *notes, struct error *err);

/* Only opens and closes the events, on ourselves. @details gets what would be announced. */
int hardware_try(const struct record_request *request, struct out *details, struct error *err);
/* Whether the CPU has branch records, but they have no cycles. */
bool hardware_lacks_cycles(void);

#endif
