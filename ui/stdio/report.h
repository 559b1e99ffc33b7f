/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints the tables of `report`. */
#ifndef BRPERF_UI_STDIO_REPORT_H
#define BRPERF_UI_STDIO_REPORT_H

#include "ui/report.h"

struct stdio_report_options {
	const char *separator;
	bool header, topology;
	bool threads;
	/* Each of these takes the place of the tables. */
	bool header_only, stats, dump;
};

int stdio_report(const struct report_options *options, const struct stdio_report_options *stdio,
		 struct error *err);

#endif
