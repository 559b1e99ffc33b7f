/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a thread cannot run translated code just now. */
#ifndef BRPERF_SOFT_JIT_SKIP_H
#define BRPERF_SOFT_JIT_SKIP_H

enum skip {
	SKIP_NONE,
	SKIP_IN_KERNEL,
	SKIP_UNTRANSLATABLE,
	SKIP_CODE_CHANGED,
	SKIP_USES_GS,
	SKIP_RESTARTABLE,
	SKIP_ODD_STATE,
	SKIP_32_BIT,
	SKIP_SECCOMP,
	SKIP_SYSCALL_DISPATCH,
	SKIP_SHADOW_STACK,
	SKIP_NO_CACHE,
	SKIP_UNTRACEABLE,
	SKIP_LEAK_SANITIZER,
	SKIP_SHUNS_TRACER,
	NR_SKIPS,
	/* It has died, or is in another stop, tracee.next_stop. Leave it alone. */
	SKIP_THREAD_LEFT,
};

#endif
