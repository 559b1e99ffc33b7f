/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A flame graph as an SVG picture without scripts, so that it shows wherever pictures do. */
#ifndef BRPERF_EXPORT_FLAME_SVG_H
#define BRPERF_EXPORT_FLAME_SVG_H

#include "util/export/flame.h"

void flame_write_svg(const struct flame *flame, struct out *out);

#endif
