/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses anchors from what a burst has seen. */
#ifndef BRPERF_SOFT_ANCHOR_CHOICE_H
#define BRPERF_SOFT_ANCHOR_CHOICE_H

#include "util/soft/anchor/anchoring.h"
#include "util/soft/decode/path.h"

/* A burst that @is_timed needs no anchor that costs much. */
void anchoring_choose(struct anchored_process process, const struct path *path, bool is_timed);

#endif
