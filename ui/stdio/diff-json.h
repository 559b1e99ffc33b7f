/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A diff as JSON. */
#ifndef BRPERF_UI_STDIO_DIFF_JSON_H
#define BRPERF_UI_STDIO_DIFF_JSON_H

#include "ui/diff.h"

void print_diff_json(const struct comparison *comparison, struct out *out);

#endif
