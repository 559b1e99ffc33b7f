/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Output that waits in a temporary file until it is read back. */
#ifndef BRPERF_BASE_SPOOL_H
#define BRPERF_BASE_SPOOL_H

#include <stdio.h>

#include "util/base/error.h"
#include "util/base/out.h"

int spool_open(struct out *spool, struct error *err);
void spool_close(struct out *spool);
/* From its start, after the last write; the caller closes it. NULL if any write has failed. */
FILE *spool_read_back(struct out *spool, struct error *err);

#endif
