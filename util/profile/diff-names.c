// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/diff-names.h"

#include <ctype.h>
#include <math.h>

#include "util/base/text.h"
#include "util/profile/code-reader.h"

/* A function has moved if its inlined part of itself differs by this much between the builds. */
#define MOVED_PART 0.5
#define LEAST_MOVED_SHARE 0.002

struct known_hash {
	u64 key;
};

/* How a binary stands to the other side. */
struct kinship {
	struct binary *key;
	bool same_build;
	const char *family; /* its label; or "" without a namesake, as for app.old and app.new */
};

struct function_key {
	const char *family, *name;
	u64 code; /* in place of the name, where that is only an address in one build */
};

/* Inlined code is known by its signature, so that is what is weighed. */
struct inlining {
	struct function_key key;
	double alone[NR_SIDES], inlined[NR_SIDES];
	const char *name; /* of the symbol, where it stands alone */
	struct {
		const char *name;
		double share;
	} holder[NR_SIDES]; /* of its hottest inlined code */
	bool has_moved;
};

struct named_function {
	struct function_key key;
	struct diff_function *function;
};

struct hashed_symbol {
	const struct symbol *key;
	u64 code;
};

struct named_place {
	struct place key;
	struct diff_function *function;
};

struct function_namer {
	struct diff *diff;
	struct {
		HASH(struct known_hash) builds, labels;
		HASH(struct kinship) kin;
		HASH(struct named_place) places;
	} sides[NR_SIDES];
	HASH(struct named_function) functions;
	HASH(struct inlining) inlinings;
	HASH(struct hashed_symbol) hashed;
	bool any_moved;
	struct strings names;
};

/* Old writers pad short build-ids with zeros. */
u64 build_hash(struct binary *binary)
{
	const struct build_id *id = binary ? binary_identity(binary) : NULL;
	const char *path = binary ? binary_path(binary) : "";
	size_t size = id ? id->size : 0;

	while (size && !id->bytes[size - 1])
		size--;
	return size ? hash_bytes(id->bytes, size) : hash_bytes(path, strlen(path));
}

static const char *label_of(struct function_namer *namer, const struct binary *binary)
{
	return strings_intern(&namer->names, binary_label(binary));
}

static void meet_binary(struct function_namer *namer, enum side side, struct binary *binary)
{
	if (hash_find(&namer->sides[side].kin, binary))
		return;
	hash_get(&namer->sides[side].kin, binary);
	hash_get(&namer->sides[side].builds, build_hash(binary));
	hash_get(&namer->sides[side].labels, (uintptr_t)label_of(namer, binary));
}

static const struct kinship *kinship_of(struct function_namer *namer, enum side side,
					struct binary *binary)
{
	struct kinship *kin = hash_get(&namer->sides[side].kin, binary);

	if (!kin->family) {
		const char *label = label_of(namer, binary);

		kin->same_build = hash_find(&namer->sides[!side].builds, build_hash(binary));
		kin->family = hash_find(&namer->sides[!side].labels, (uintptr_t)label) ?
				      label :
				      strings_intern(&namer->names, "");
	}
	return kin;
}

struct function_namer *namer_new(struct diff *diff)
{
	struct function_namer *namer = xcalloc(1, sizeof(*namer));

	namer->diff = diff;
	for (int side = 0; side < NR_SIDES; side++) {
		vec_for_each(tally, &diff->sides[side].event->costs)
			meet_binary(namer, side, tally->key.code.binary);
		vec_for_each(range, &diff->sides[side].event->ranges)
			meet_binary(namer, side, range->key.binary);
	}
	return namer;
}

void namer_free(struct function_namer *namer)
{
	if (!namer)
		return;
	for (int side = 0; side < NR_SIDES; side++) {
		hash_free(&namer->sides[side].builds);
		hash_free(&namer->sides[side].labels);
		hash_free(&namer->sides[side].kin);
		hash_free(&namer->sides[side].places);
	}
	hash_free(&namer->functions);
	hash_free(&namer->inlinings);
	hash_free(&namer->hashed);
	strings_free(&namer->names);
	free(namer);
}

bool namer_is_shared(struct function_namer *namer, enum side side, struct binary *binary)
{
	return !binary || kinship_of(namer, side, binary)->same_build;
}

/* A compiler's parts and clones of a function, such as f.cold, are that function. */
static const char *stem_of(struct function_namer *namer, const char *name)
{
	static const char *const suffixes[] = { ".constprop.", ".isra.", ".part.", ".lto_priv.",
						".llvm." };
	size_t length = symbol_name_stem(name);

	if (ends_with(name, ".cold"))
		length = MIN(length, strlen(name) - strlen(".cold"));
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *suffix = strstr(name, suffixes[i]);

		if (suffix && isdigit((unsigned char)suffix[strlen(suffixes[i])]))
			length = MIN(length, (size_t)(suffix - name));
	}
	return strings_intern_n(&namer->names, name, length);
}

static const char *name_at(struct function_namer *namer, struct place place)
{
	const struct symbol *symbol = place_symbol(place);

	return stem_of(namer, symbol ? symbol_name(place.binary, symbol) : "[unknown]");
}

static struct diff_function *function_named(struct function_namer *namer, struct function_key key,
					    const char *name, const char *binary)
{
	struct named_function *named = hash_get(&namer->functions, key);

	if (!named->function) {
		named->function = arena_alloc(&namer->diff->arena, sizeof(*named->function));
		*named->function = (struct diff_function){ .name = name, .binary = binary };
		vec_push(&namer->diff->functions, named->function);
	}
	return named->function;
}

struct diff_function *namer_special(struct function_namer *namer, const char *name)
{
	return function_named(namer, (struct function_key){ .name = stem_of(namer, name) }, name,
			      "");
}

/* The inlined functions at @place, innermost first. */
static size_t inlined_at(struct function_namer *namer, enum side side, struct place place,
			 struct function_key keys[MAX_SOURCE_FRAMES])
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t nr_frames = 0, nr = 0;

	if (!namer_is_shared(namer, side, place.binary) && place_symbol(place))
		nr_frames = place_frames(place, frames);
	for (size_t i = 0; i < nr_frames; i++) {
		if (frames[i].function)
			keys[nr++] = (struct function_key){
				.family = kinship_of(namer, side, place.binary)->family,
				.name = stem_of(namer, frames[i].function)
			};
	}
	return nr;
}

void namer_weigh_inlining(struct function_namer *namer, enum side side, struct place place,
			  double share)
{
	const struct symbol *symbol = place_symbol(place);
	struct function_key keys[MAX_SOURCE_FRAMES], own;
	struct inlining *inlining;
	size_t nr;

	if (!symbol || namer_is_shared(namer, side, place.binary))
		return;
	own = (struct function_key){ .family = kinship_of(namer, side, place.binary)->family,
				     .name = stem_of(namer,
						     symbol_signature(place.binary, symbol)) };
	inlining = hash_get(&namer->inlinings, own);
	inlining->alone[side] += share;
	inlining->name = name_at(namer, place);
	nr = inlined_at(namer, side, place, keys);
	for (size_t i = 0; i < nr; i++) {
		if (keys[i].name == own.name)
			continue;
		inlining = hash_get(&namer->inlinings, keys[i]);
		inlining->inlined[side] += share;
		if (share > inlining->holder[side].share) {
			inlining->holder[side].name = name_at(namer, place);
			inlining->holder[side].share = share;
		}
	}
}

void namer_settle_inlining(struct function_namer *namer)
{
	vec_for_each(inlining, &namer->inlinings) {
		double old = inlining->alone[OLD] + inlining->inlined[OLD];
		double new = inlining->alone[NEW] + inlining->inlined[NEW];

		inlining->has_moved = fmin(old, new) >= LEAST_MOVED_SHARE &&
				      fabs(inlining->inlined[NEW] / new -
					   inlining->inlined[OLD] / old) >= MOVED_PART;
		namer->any_moved |= inlining->has_moved;
	}
}

static const struct inlining *moved_at(struct function_namer *namer, enum side side,
				       struct place place)
{
	struct function_key keys[MAX_SOURCE_FRAMES];
	size_t nr = namer->any_moved ? inlined_at(namer, side, place, keys) : 0;

	for (size_t i = 0; i < nr; i++) {
		const struct inlining *inlining = hash_find(&namer->inlinings, keys[i]);

		if (inlining && inlining->has_moved)
			return inlining;
	}
	return NULL;
}

static u64 code_hash(struct function_namer *namer, enum side index, struct place place)
{
	const struct diff_side *side = &namer->diff->sides[index];
	const struct code_reader code = code_reader_of(side->profile, side->event, place.binary);
	struct hashed_symbol *hashed = hash_get(&namer->hashed, place_symbol(place));
	u64_vec hashes = { 0 };

	if (!hashed->code) {
		code_symbol_hashes(&code, hashed->key, &hashes);
		hashed->code = hashes.nr ? hash_bytes(hashes.v, hashes.nr * sizeof(u64)) :
					   (uintptr_t)hashed->key;
		vec_free(&hashes);
	}
	return hashed->code;
}

static struct diff_function *look_up(struct function_namer *namer, enum side side,
				     struct place place)
{
	const struct inlining *moved = moved_at(namer, side, place);
	const char *name = moved ? moved->name : name_at(namer, place);
	struct function_key key = { .family = kinship_of(namer, side, place.binary)->family };
	const struct symbol *symbol = place_symbol(place);
	struct diff_function *function;

	if (symbol && symbol->is_unnamed && !namer_is_shared(namer, side, place.binary))
		key.code = code_hash(namer, side, place);
	else
		key.name = name;
	function = function_named(namer, key, name, label_of(namer, place.binary));
	if (side == NEW) {
		function->name = name;
		function->binary = label_of(namer, place.binary);
	}
	if (moved && !function->move) {
		bool inlined = moved->inlined[NEW] * moved->alone[OLD] >
			       moved->inlined[OLD] * moved->alone[NEW];

		function->move = inlined ? MOVE_INLINED : MOVE_OUTLINED;
		function->other = moved->holder[inlined ? NEW : OLD].name;
	}
	return function;
}

struct diff_function *namer_function_at(struct function_namer *namer, enum side side,
					struct place place)
{
	struct named_place *named = hash_get(&namer->sides[side].places, place);
	struct diff_function *function = named->function ?: look_up(namer, side, place);

	while (function->merged_into)
		function = function->merged_into;
	return named->function = function;
}
