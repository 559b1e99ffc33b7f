/* SPDX-License-Identifier: GPL-2.0-or-later */
/* JSON strings and numbers for an output buffer. */
#ifndef BRPERF_BASE_JSON_H
#define BRPERF_BASE_JSON_H

#include "util/base/out.h"

/* A quoted JSON string, or null for NULL. Each byte that is not UTF-8 becomes U+FFFD. */
void out_json_string(struct out *out, const char *text);
/* With @decimals digits after the point; null if it is not finite. */
void out_json_number(struct out *out, double value, int decimals);

#endif
