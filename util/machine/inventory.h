/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The binaries that a recording names, with their build-ids. */
#ifndef BRPERF_MACHINE_INVENTORY_H
#define BRPERF_MACHINE_INVENTORY_H

#include "util/machine/session.h"

struct inventory_item {
	const char *path;
	struct build_id build_id; /* may be none */
};

typedef VEC(struct inventory_item) inventory;

/*
 * Those in the header, by path. With @only_hit, or if the header lists none, those that samples
 * fell in: then it reads a freshly opened session to its end, and gives -1 as session_next() does.
 */
int inventory_take(inventory *items, struct session *session, bool only_hit, struct error *err);

#endif
