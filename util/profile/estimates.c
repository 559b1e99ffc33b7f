// SPDX-License-Identifier: GPL-2.0-or-later
/* What the software recorder's facts add to a profile: estimates, and code that has no file. */
#include <math.h>

#include "util/profile/recordings.h"

/* The link of @binary after @link, which is NULL for the first. */
static const struct fact_link *next_link(const struct profile *profile, const struct binary *binary,
					 const struct fact_link *link)
{
	const struct profile_recordings *recordings = profile->recordings;
	size_t at = link ? (size_t)(link - recordings->links.v) + 1 :
			   vec_bisect(&recordings->links, item,
				      (uintptr_t)item->binary < (uintptr_t)binary);

	return at < recordings->links.nr && recordings->links.v[at].binary == binary ?
		       &recordings->links.v[at] :
		       NULL;
}

bool profile_estimate(const struct profile *profile, struct range_key range,
		      struct estimate *estimate)
{
	const struct fact_link *link = NULL;
	u64 start = range.start == NO_START ? range.end : range.start;
	double weights = 0;

	*estimate = (struct estimate){ 0 };
	while ((link = next_link(profile, range.binary, link))) {
		struct estimate one;
		double weight;

		if (!facts_estimate(link->facts, link->object, binary_offset(range.binary, start),
				    binary_offset(range.binary, range.end), &one))
			continue;
		weight = 1 / (one.error * one.error);
		weights += weight;
		estimate->cycles += one.cycles * weight;
		estimate->timer_samples += one.timer_samples;
		estimate->sure |= one.sure;
	}
	if (weights <= 0)
		return false;
	estimate->cycles /= weights;
	estimate->error = sqrt(1 / weights);
	return true;
}

static double estimate_part(const struct fact_link *link, u64 start, u64 end, u32 instructions)
{
	const struct facts *facts = link->facts;
	size_t i = vec_bisect(&facts->blocks, block,
			      block->object < link->object ||
				      (block->object == link->object && block->end < start));
	double cycles = 0;

	for (; i < facts->blocks.nr; i++) {
		const struct fact_block *block = &facts->blocks.v[i];
		bool whole = block->start >= start && block->end <= end;

		if (block->object != link->object || block->start > end)
			break;
		if (whole || instructions >= block->instructions)
			cycles += block->cycles;
		else
			cycles += block->cycles * instructions / block->instructions;
	}
	return cycles;
}

double profile_estimate_part(const struct profile *profile, struct range_key range,
			     u32 instructions)
{
	const struct fact_link *link = NULL;
	double cycles = 0;
	size_t nr = 0;

	while ((link = next_link(profile, range.binary, link))) {
		double one = estimate_part(link, binary_offset(range.binary, range.start),
					   binary_offset(range.binary, range.end), instructions);

		cycles += one;
		nr += one > 0;
	}
	return nr ? cycles / (double)nr : 0;
}

size_t profile_read_code(const struct profile *profile, struct place place, u8 *buf, size_t size)
{
	const struct fact_link *link = NULL;
	size_t found = 0;
	const u8 *code = place.binary ? binary_code(place.binary, place.address, &found) : NULL;

	if (code) {
		memcpy(buf, code, MIN(size, found));
		return MIN(size, found);
	}
	while (!found && (link = next_link(profile, place.binary, link))) {
		u32 pid = link->facts->objects.v[link->object].pid;

		if (pid)
			found = facts_read_code(link->facts, pid, place.address, UINT64_MAX, buf,
						size);
	}
	return found;
}
