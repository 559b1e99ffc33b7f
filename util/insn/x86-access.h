/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether instructions read and write memory. A full decoder says so once for each form. */
#ifndef BRPERF_INSN_X86_ACCESS_H
#define BRPERF_INSN_X86_ACCESS_H

#include "util/insn/x86-scan.h"

#define X86_FORM_BITS 12

struct x86_access {
	bool loads, stores;
};

/* Zeroed is empty. */
struct x86_forms {
	struct x86_form {
		u64 head; /* the bytes up to the ModRM, the first in the highest place */
		struct x86_access access;
	} known[BIT(X86_FORM_BITS)];
};

struct x86_access x86_access(struct x86_forms *forms, const struct x86_insn *insn);

#endif
