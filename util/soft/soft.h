/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Branch stacks without LBR. Documentation/recording-without-lbr.md tells how. */
#ifndef BRPERF_SOFT_SOFT_H
#define BRPERF_SOFT_SOFT_H

#include "util/record/request.h"

#define SHORTEST_BURST 2
#define LONGEST_BURST 100000

int soft_check_machine(struct error *err);
/* Whether this engine can serve the request; if not, why. */
int soft_check(const struct record_request *request, struct error *err);
int soft_record(const struct record_request *request, struct record_result *result,
		struct notes *notes, struct error *err);

#endif
