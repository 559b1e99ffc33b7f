/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --hierarchy: a table in which each sort key splits the rows of the key before it. */
#ifndef BRPERF_UI_HIERARCHY_TABLE_H
#define BRPERF_UI_HIERARCHY_TABLE_H

#include "ui/table.h"

/* The first of @levels has the first key, and each has one more. It takes them over. */
struct table *hierarchy_table_new(table_vec levels);

#endif
