/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report of `record --check`. */
#ifndef BRPERF_RECORD_CHECK_H
#define BRPERF_RECORD_CHECK_H

#include "util/base/out.h"
#include "util/record/request.h"

/* The lines of `record --check` on the PMUs and the kernel. True if hardware can do @request. */
bool check_machine(const struct record_request *request, struct out *out);
void check_line(struct out *out, const char *label, const char *fmt, ...) PRINTF_LIKE(3, 4);

#endif
