// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/statistics.h"

#include <math.h>

#define NORMAL_FREEDOM 200 /* from here on t is normal, to about one percent */

struct mean mean_of(const double *values, size_t nr)
{
	struct mean mean = { .freedom = nr > 1 ? (double)nr - 1 : INFINITY };
	double excess = 0;

	/* So that equal values have exactly that mean, and no variance. */
	for (size_t i = 0; i < nr; i++)
		excess += values[i] - values[0];
	mean.value = values[0] + excess / (double)nr;
	for (size_t i = 0; i < nr; i++)
		mean.variance += pow(values[i] - mean.value, 2) / mean.freedom / (double)nr;
	return mean;
}

struct mean mean_difference(struct mean from, struct mean to)
{
	double variance = from.variance + to.variance;
	double doubt = pow(from.variance, 2) / from.freedom + pow(to.variance, 2) / to.freedom;

	return (struct mean){ to.value - from.value, variance,
			      doubt > 0 ? variance * variance / doubt : INFINITY };
}

double mean_margin(struct mean mean, double chance)
{
	if (mean.variance <= 0)
		return 0;
	return sqrt(mean.variance) * student_threshold(mean.freedom, chance);
}

/* The chance that |t| exceeds @t: Abramowitz and Stegun, 26.7.3 and 26.7.4. */
static double student_tail(double t, unsigned int freedom)
{
	double angle = atan(t / sqrt(freedom)), cosine = cos(angle);
	bool odd = freedom % 2;
	double term = odd ? cosine : 1, sum = 0;

	for (unsigned int power = odd; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return 1 - (odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum);
}

double student_threshold(double freedom, double chance)
{
	/* Rounding down errs on the safe side. */
	unsigned int whole = (unsigned int)CLAMP(freedom + 1e-9, 1, NORMAL_FREEDOM);
	double low = 0, high = 1e9;

	while (high - low > 1e-6) {
		double t = (low + high) / 2;
		double tail = whole < NORMAL_FREEDOM ? student_tail(t, whole) : erfc(t / M_SQRT2);

		*(tail > chance ? &low : &high) = t;
	}
	return high;
}
