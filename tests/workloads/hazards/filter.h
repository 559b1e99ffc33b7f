/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Installs seccomp filters for the hazard programs. */
#ifndef BRPERF_TESTS_FILTER_H
#define BRPERF_TESTS_FILTER_H

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

#include "hazard.h"

/* A seccomp filter with one verdict for up to 16 @calls, and another for the rest. */
static inline void filter_calls(const int *calls, int nr, uint32_t listed, uint32_t others)
{
	struct sock_filter code[16 + 3] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
	};
	struct sock_fprog program = { nr + 3, code };

	for (int i = 0; i < nr; i++)
		code[i + 1] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, calls[i], nr - i, 0);
	code[nr + 1] = (struct sock_filter)BPF_STMT(BPF_RET, others);
	code[nr + 2] = (struct sock_filter)BPF_STMT(BPF_RET, listed);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		_exit(UNSUPPORTED);
}

#endif
