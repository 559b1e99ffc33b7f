/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the inlined calls at an instruction read, in tables and exports. */
#ifndef BRPERF_PROFILE_INLINED_CHAIN_H
#define BRPERF_PROFILE_INLINED_CHAIN_H

#include "util/base/out.h"
#include "util/profile/code-reader.h"

/* "box.h:9" */
void print_source_line(struct out *out, const struct source_line *line);
/* The name of an inlined function; unless @verbose, shortened and without its parameters. */
void print_frame_name(struct out *out, const struct source_frame *frame, bool verbose);
/*
 * From the function's own line inward: "main.cc:12 > std::find<...> stl_algo.h:3851 > operator==
 * box.h:9". False, and nothing, if the code was not inlined. It is safe for a terminal.
 */
bool print_inlined_chain(struct out *out, struct place place, bool verbose);
/* The instruction in a block whose chain stands for it: the last that was inlined, if any was. */
struct place inlined_place_of(const struct code_reader *code, struct range_key block);

#endif
