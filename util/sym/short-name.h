/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shortens the template arguments in a function's name. */
#ifndef BRPERF_SYM_SHORT_NAME_H
#define BRPERF_SYM_SHORT_NAME_H

#include "util/base/out.h"

/*
 * "std::map<...>::find" for a name whose arguments are long; a few, as in "sum<float>", are kept.
 * What it appends is safe for a terminal.
 */
void print_short_name(struct out *out, const char *name);
/* With or without the mark of a clone. */
bool is_short_name_of(const char *name, const char *typed);

#endif
