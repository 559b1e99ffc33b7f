/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loads capstone on demand. */
#ifndef BRPERF_INSN_CAPSTONE_H
#define BRPERF_INSN_CAPSTONE_H

#include <capstone/capstone.h>

#include "util/base/types.h"

/*
 * capstone is loaded only to print, since its relocations dirty 1.4 MB in any process that links
 * it. Zeroed is not loaded yet.
 */
struct capstone {
	typeof(cs_open) *open;
	typeof(cs_close) *close;
	typeof(cs_option) *option;
	typeof(cs_malloc) *allocate;
	typeof(cs_free) *release;
	typeof(cs_disasm_iter) *disassemble;
	bool tried, loaded;
};

/* False if it is not installed. Any thread may call it, for a struct of its own. */
bool capstone_load(struct capstone *capstone);

#endif
