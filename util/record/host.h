/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording says of the machine that made it. */
#ifndef BRPERF_RECORD_HOST_H
#define BRPERF_RECORD_HOST_H

#include "util/data/writer.h"

/* Names, CPU and memory. */
void host_describe(struct header *header);
/* @with_cores: the core PMUs too, with their capabilities. */
void host_describe_pmus(struct header *header, bool with_cores);
/* The maps of the kernel and its modules; the latter are added to @modules as well. */
struct kernel_module {
	char name[64];
	u64 start, end;
};
typedef VEC(struct kernel_module) kernel_module_vec;
void host_write_kernel_maps(struct writer *writer, kernel_module_vec *modules, struct notes *notes);

bool host_is_virtual(void);

#endif
