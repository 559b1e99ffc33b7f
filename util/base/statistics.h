/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Means of small samples, and how far their differences can be trusted. */
#ifndef BRPERF_BASE_STATISTICS_H
#define BRPERF_BASE_STATISTICS_H

#include "util/base/types.h"

/* An estimated mean. */
struct mean {
	double value;
	double variance; /* of that estimate */
	double freedom; /* the degrees of freedom of the variance; INFINITY if it is given */
};

/* Of at least one value. One alone has a variance of 0. */
struct mean mean_of(const double *values, size_t nr);
/* Of independent means, with Welch's degrees of freedom. */
struct mean mean_difference(struct mean from, struct mean to);
/* The true value lies no further from the mean, except with @chance. */
double mean_margin(struct mean mean, double chance);

/* What Student's t exceeds, either way, with @chance. @freedom may be INFINITY. */
double student_threshold(double freedom, double chance);

#endif
