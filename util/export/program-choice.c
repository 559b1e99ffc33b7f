// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/program-choice.h"

#include "util/base/file.h"
#include "util/base/text.h"

void program_choice_add(struct program_choice *choice, struct binary *binary, u64 weight)
{
	if (binary)
		hash_get(&choice->candidates, binary)->weight += weight;
}

static enum preference preference_of(struct binary *binary, const string_vec *supplied)
{
	const char *name = binary_label(binary);

	for (size_t i = 0; supplied && i < supplied->nr; i++) {
		if (binary_file(binary) && same_file(supplied->v[i], binary_file(binary)))
			return PREFER_SUPPLIED;
	}
	if (binary_kind(binary) != BINARY_FILE)
		return PREFER_ANY_CODE;
	return ends_with(name, ".so") || strstr(name, ".so.") ? PREFER_LIBRARY : PREFER_PROGRAM;
}

struct binary *program_choice_finish(struct program_choice *choice, const string_vec *supplied)
{
	struct program_candidate best = { 0 };

	vec_for_each(other, &choice->candidates) {
		enum preference preference = preference_of(other->key, supplied);

		if (best.key && preference < choice->preference)
			continue;
		choice->has_rivals = best.key && preference == choice->preference;
		if (!choice->has_rivals || other->weight > best.weight)
			best = *other;
		choice->preference = preference;
	}
	hash_free(&choice->candidates);
	return best.key;
}
