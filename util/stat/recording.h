/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums up a recording as counts. */
#ifndef BRPERF_STAT_RECORDING_H
#define BRPERF_STAT_RECORDING_H

#include "util/machine/session.h"
#include "util/stat/counts.h"

/* Reads the whole session. After -1, @counts has what preceded the fault. */
int stat_recording(struct session *session, struct counts *counts, struct error *err);

#endif
