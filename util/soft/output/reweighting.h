/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Divides the timer's samples among the bursts. */
#ifndef BRPERF_SOFT_OUTPUT_REWEIGHTING_H
#define BRPERF_SOFT_OUTPUT_REWEIGHTING_H

#include "util/base/out.h"
#include "util/soft/decode/path.h"

/*
 * By chance, a phase of the program gets more or fewer bursts than is its share. The timer has many
 * more samples, so at the end each is divided anew among the bursts that ran its code. A burst
 * keeps its own speed, and only the time that it stands for changes.
 */

struct balance {
	struct out bursts; /* to a temporary file, as they would grow with the run */
	VEC(float) factors; /* on the weight of each burst, once fitted */
	double scale; /* of all their branches together */
	u32 nr;
};

int balance_open(struct balance *balance, struct error *err);
void balance_close(struct balance *balance);
/* Each visit of @path has added @per_branch to the evidence, and together they stand for @ns. */
void balance_add(struct balance *balance, const struct path *path, double per_branch, double ns);
/* Corrects the counts in @evidence, unless the file has found no room. */
void balance_fit(struct balance *balance, struct evidence *evidence);

static inline double balance_factor(const struct balance *balance, size_t burst)
{
	return burst < balance->factors.nr ? balance->factors.v[burst] : 1;
}

#endif
