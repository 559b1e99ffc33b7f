// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/number-list.h"

#include "util/base/text.h"

int number_list_parse(const char *text, u32 max, u32_vec *numbers, struct error *err)
{
	struct arena arena = { 0 };
	string_vec ranges = { 0 };
	bool valid;

	text_split(&arena, text, ",", &ranges);
	valid = ranges.nr;
	for (size_t i = 0; valid && i < ranges.nr; i++) {
		u64 first = 0, last = 0;

		valid = parse_u64_range(ranges.v[i], &first, &last) && last <= max;
		for (u64 number = first; valid && number <= last; number++) {
			size_t at = vec_bisect(numbers, item, *item < number);

			if (at == numbers->nr || numbers->v[at] != number)
				*vec_insert(numbers, at) = number;
		}
	}
	vec_free(&ranges);
	arena_free(&arena);
	return valid ? 0 :
		       error_set(err, "'%s' is not a list of numbers up to %u, such as 1,3", text,
				 max);
}

bool number_list_has(const u32_vec *numbers, u32 number)
{
	size_t at = vec_bisect(numbers, item, *item < number);

	return at < numbers->nr && numbers->v[at] == number;
}
