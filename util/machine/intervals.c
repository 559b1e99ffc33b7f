// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/machine/intervals.h"

#include <ctype.h>
#include <math.h>

#include "util/base/text.h"

/* Up to @max_digits of them; gives how many there were. */
static int take_digits(const char **text, int max_digits, u64 *value)
{
	int nr = 0;

	for (*value = 0; nr < max_digits && isdigit((u8)(*text)[0]); nr++)
		*value = *value * 10 + (*(*text)++ - '0');
	return nr;
}

static bool take(const char **text, char c)
{
	bool found = **text == c;

	*text += found;
	return found;
}

int intervals_add_numbers(interval_vec *intervals, const char *item, struct error *err)
{
	struct interval interval;

	if (!parse_u64_range(item, &interval.first, &interval.last))
		return error_set(err, "'%s' is neither a number nor a range such as 2-5", item);
	vec_push(intervals, interval);
	return 0;
}

/* A decimal number, in billionths. */
static bool take_decimal(const char **text, u64 *value)
{
	int whole_digits = take_digits(text, 10, value), decimals = 0;
	u64 fraction = 0;

	if (take(text, '.'))
		decimals = take_digits(text, 9, &fraction);
	for (int i = decimals; i < 9; i++)
		fraction *= 10;
	*value = *value * NSEC_PER_SEC + fraction;
	return whole_digits || decimals;
}

/* "START,STOP" in seconds, where either may be left out. */
static int add_seconds(interval_vec *intervals, const char *item, struct error *err)
{
	const char *at = item;
	struct interval interval = { 0 };

	take_decimal(&at, &interval.first);
	if (take(&at, ','))
		take_decimal(&at, &interval.last);
	if (*at)
		return error_set(err, "'%s' is not START,STOP in seconds, such as 12.5,13", item);
	interval.last = interval.last ?: UINT64_MAX;
	if (interval.last < interval.first)
		return error_set(err, "'%s' ends before it starts", item);
	vec_push(intervals, interval);
	return 0;
}

static bool take_percent(const char **text, double *fraction)
{
	u64 value;
	bool good = take_decimal(text, &value) && take(text, '%');

	*fraction = (double)value / 1e11;
	return good;
}

/* "10%/2" is the second tenth, "10%" the first, and "10%-20%" the second again. */
static int add_percentages(interval_vec *intervals, const char *item, const struct header *header,
			   struct error *err)
{
	double length = (double)(header->last_sample_time - header->first_sample_time);
	const char *at = item;
	double from, to = 0;
	bool good = take_percent(&at, &from);
	u64 slice = 1, first, last;

	if (good && take(&at, '-')) {
		good = take_percent(&at, &to);
	} else if (good) {
		good = !take(&at, '/') || (take_digits(&at, 9, &slice) && slice);
		to = from * (double)slice;
		from *= (double)(slice - 1);
	}
	if (!good || *at || from > to || to > 1 + 1e-9)
		return error_set(err, "'%s' is not a part of the run, such as 10%%/2 or 0%%-10%%",
				 item);
	first = header->first_sample_time + (u64)round(from * length);
	last = header->first_sample_time + (u64)round(MIN(to, 1) * length);
	/* Neighbouring slices share no instant. */
	vec_push(intervals, { first, last - (last > first && last != header->last_sample_time) });
	return 0;
}

int intervals_add_times(interval_vec *intervals, const char *text, const struct header *header,
			struct error *err)
{
	bool relative = strchr(text, '%');
	struct arena arena = { 0 };
	string_vec items = { 0 };
	int ret = 0;

	if (relative && (!header->last_sample_time || header->last_sample_time > INT64_MAX ||
			 header->last_sample_time < header->first_sample_time))
		return error_set(
			err,
			"this recording does not state when its samples start and end; give the times in seconds");
	text_split(&arena, text, relative ? ", " : " ", &items);
	if (!items.nr)
		ret = error_set(err, "the list is empty");
	for (size_t i = 0; i < items.nr && !ret; i++)
		ret = relative ? add_percentages(intervals, items.v[i], header, err) :
				 add_seconds(intervals, items.v[i], err);
	vec_free(&items);
	arena_free(&arena);
	return ret;
}

static int compare_intervals(const void *a, const void *b)
{
	return COMPARE(((const struct interval *)a)->first, ((const struct interval *)b)->first);
}

void intervals_merge(interval_vec *intervals)
{
	size_t nr = 0;

	vec_sort(intervals, compare_intervals);
	vec_for_each(interval, intervals) {
		if (nr && interval->first <= intervals->v[nr - 1].last)
			intervals->v[nr - 1].last = MAX(intervals->v[nr - 1].last, interval->last);
		else
			intervals->v[nr++] = *interval;
	}
	intervals->nr = nr;
}

bool intervals_contain(const interval_vec *intervals, u64 value)
{
	size_t i = vec_bisect(intervals, interval, interval->last < value);

	return i < intervals->nr && intervals->v[i].first <= value;
}
