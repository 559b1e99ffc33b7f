/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How script shows an address: its symbol, binary and source; and call chains. */
#ifndef BRPERF_UI_SCRIPT_PLACE_H
#define BRPERF_UI_SCRIPT_PLACE_H

#include "ui/script/state.h"

void script_print_symbol(struct out *out, const struct location *at, bool with_offset);
void script_print_dso(struct script *script, struct out *out, const struct map *map, u64 address);
/* Nothing, not even @prefix, for an address that is not mapped. */
void script_print_srcline(struct script *script, struct out *out, const char *prefix,
			  const struct location *at);
struct source_line script_source_of(const struct location *at);
/* The text of the line, unless it is the one that this thread showed last. */
void script_print_srccode(struct script *script, const struct location *at);
void script_print_addr(struct script *script);
/* The sample's address, or its call chain. */
void script_print_ip(struct script *script, bool as_call_chain);

#endif
