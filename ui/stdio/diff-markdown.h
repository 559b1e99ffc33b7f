/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A diff as a comment for a pull request. */
#ifndef BRPERF_UI_STDIO_DIFF_MARKDOWN_H
#define BRPERF_UI_STDIO_DIFF_MARKDOWN_H

#include "ui/diff.h"

void print_diff_markdown(const struct comparison *comparison, struct out *out);

#endif
