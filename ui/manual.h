/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shows the manual pages. */
#ifndef BRPERF_UI_MANUAL_H
#define BRPERF_UI_MANUAL_H

#include <stdbool.h>

/*
 * Shows a page of section 1 through man. One that came with this very program, in its checkout or
 * under its prefix, goes before the system's. False if there is no man or no such page.
 */
bool manual_show(const char *page);

#endif
