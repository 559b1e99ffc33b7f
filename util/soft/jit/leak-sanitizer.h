/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Knows a program that will trace its own threads as it exits. */
#ifndef BRPERF_SOFT_JIT_LEAK_SANITIZER_H
#define BRPERF_SOFT_JIT_LEAK_SANITIZER_H

#include "util/soft/trace/code-map.h"

bool process_checks_leaks(const struct code_map *map);

#endif
