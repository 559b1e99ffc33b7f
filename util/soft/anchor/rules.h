/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which files and branches may have anchors. In doubt, they may not. */
#ifndef BRPERF_SOFT_ANCHOR_RULES_H
#define BRPERF_SOFT_ANCHOR_RULES_H

#include "util/soft/trace/code-map.h"
#include "util/soft/x86/anchor-stub.h"
#include "util/sym/elf-file.h"

struct anchored_file {
	u32 key; /* the object */
	struct elf_file *elf; /* NULL if it may have none */
	bool moves_heap; /* it calls brk() or sbrk() itself */
};

struct site_verdict {
	location_t key;
	bool is_fit;
};

/* For all processes. Zeroed is empty. */
struct anchor_rules {
	HASH(struct anchored_file) files;
	HASH(struct site_verdict) sites;
};

void anchor_rules_free(struct anchor_rules *rules);

/* NULL unless @region is read-only text from a file that gives no sign of reading that text. */
const struct anchored_file *anchor_rules_file(struct anchor_rules *rules,
					      const struct code_map *map,
					      const struct code_region *region);
/* Gives the branch at @site as its file has it, if a stub cannot change what that does. */
bool anchor_rules_allow(struct anchor_rules *rules, const struct code_map *map, u64 site,
			struct long_branch *branch);
/* If a thread that has stopped with @registers is reading some text, that file loses its right. */
bool anchor_rules_catch_reader(struct anchor_rules *rules, const struct code_map *map,
			       const struct registers *registers);

#endif
