/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saves what the estimator is given, so that bench/replay can run it again. */
#ifndef BRPERF_SOFT_ESTIMATE_EVIDENCE_DUMP_H
#define BRPERF_SOFT_ESTIMATE_EVIDENCE_DUMP_H

#include "util/soft/estimate/bursts.h"
#include "util/soft/estimate/evidence.h"

/* The file is an image of memory, for the same build only. @bursts are loaded, or none. */
int evidence_dump(const struct evidence *evidence, const struct bursts *bursts, const char *path,
		  struct error *err);
/* Into zeroed evidence and opened bursts. */
int evidence_restore(struct evidence *evidence, struct bursts *bursts, const char *path,
		     struct error *err);

#endif
