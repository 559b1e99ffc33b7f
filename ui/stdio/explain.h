/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints findings, as text or as JSON. */
#ifndef BRPERF_UI_STDIO_EXPLAIN_H
#define BRPERF_UI_STDIO_EXPLAIN_H

#include "ui/view.h"
#include "util/explain/explain.h"

struct explain_options {
	struct view_options view;
	struct explain_config config;
	bool json;
};

int stdio_explain(const struct explain_options *options, struct error *err);

#endif
