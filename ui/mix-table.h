/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables of --mix: the instruction mix, and the footprint. */
#ifndef BRPERF_UI_MIX_TABLE_H
#define BRPERF_UI_MIX_TABLE_H

#include "ui/report.h"

int load_mix_tables(struct report *report, const struct report_options *options,
		    struct profile_config *config, struct error *err);

#endif
