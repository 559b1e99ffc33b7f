/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process that sends the early version of a recording down its stream, if we are killed. */
#ifndef BRPERF_DATA_STANDBY_H
#define BRPERF_DATA_STANDBY_H

#include "util/base/error.h"

/*
 * What went into a stream cannot be taken back, so records that are to be rewritten wait in the
 * file @early. The process is no child of ours. Gives a descriptor, or -1. Once that is closed,
 * by us or by our death, all of @early is copied to @stream.
 */
int standby_start(int early, int stream, struct error *err);
/* Ends the process, which sends nothing, and closes the descriptor. */
void standby_dismiss(int standby);

#endif
