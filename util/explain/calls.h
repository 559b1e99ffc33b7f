/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a function's calls cost, against the work that it does. */
#ifndef BRPERF_EXPLAIN_CALLS_H
#define BRPERF_EXPLAIN_CALLS_H

#include "util/explain/rule.h"

bool function_is_plt_stub(const struct hot_code *code, u32 function);
/* By calls and tail calls, from anywhere. */
double function_calls(const struct hot_code *code, u32 function);
/* Its own, for each call. 0 if it was not called, or its code is not at hand. */
double function_instructions(const struct hot_code *code, u32 function);
/* The block of the call, and the one that it returns to. */
void region_add_call_site(struct region *region, const struct hot_code *code, u32 node);
/* The time that @calls add to @region, where each has at least @cycles. */
double time_of_calls(const struct region *region, double calls, double cycles);

#endif
