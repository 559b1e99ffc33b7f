// SPDX-License-Identifier: GPL-2.0-or-later
/* The facts as bytes: a version, then sections with a tag and a size. */
#include <endian.h>

#include "util/data/facts-codec.h"

/* Version 1 is the first few of these, in this order, without tags or sizes. */
#define NR_VERSION_1_SECTIONS 5

static const struct facts_section *const sections[] = {
	&facts_run_section, /* a file must have it, unless it has only names */
	&facts_objects_section,
	&facts_blocks_section,
	&facts_edges_section,
	&facts_code_section,
	/* New since version 1: */
	&facts_time_section,
	&facts_region_section,
	&facts_errors_section,
	&facts_waits_section,
	&facts_files_section,
	&facts_jits_section,
	&facts_repeats_section,
};

static void write_section(const struct facts_section *section, struct facts *facts, struct out *out)
{
	size_t start;
	u64 size = 0;

	out_bytes(out, section->tag, FACTS_TAG_SIZE);
	out_bytes(out, &size, sizeof(size));
	start = out->len;
	section->code(&(struct facts_codec){ .out = out }, facts);
	size = htole64(out->len - start);
	memcpy(out->buf + start - sizeof(size), &size, sizeof(size));
}

void facts_encode(const struct facts *facts, struct out *out)
{
	struct facts shallow_copy = *facts;
	u32 version = FACTS_VERSION;

	code_u32(&(struct facts_codec){ .out = out }, &version);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (!sections[i]->is_empty || !sections[i]->is_empty(facts))
			write_section(sections[i], &shallow_copy, out);
	}
}

void facts_append_names(const struct fact_names *names, struct out *out)
{
	struct facts facts = { .names = *names };
	u32 version = FACTS_VERSION;

	if (!out->len)
		code_u32(&(struct facts_codec){ .out = out }, &version);
	if (names->files.nr)
		write_section(&facts_files_section, &facts, out);
	if (names->jits.nr)
		write_section(&facts_jits_section, &facts, out);
}

void facts_append_repeats(const fact_repeat_vec *repeats, struct out *out)
{
	u32 version = FACTS_VERSION;

	if (!out->len)
		code_u32(&(struct facts_codec){ .out = out }, &version);
	write_section(&facts_repeats_section, &(struct facts){ .repeats = *repeats }, out);
}

static bool read_version_1(struct facts *facts, struct cursor in)
{
	struct facts_codec codec = { .in = in, .arena = &facts->arena };

	for (size_t i = 0; i < NR_VERSION_1_SECTIONS; i++)
		sections[i]->code(&codec, facts);
	return !codec.in.overrun;
}

static bool read_sections(struct facts *facts, struct cursor in)
{
	bool seen[ARRAY_SIZE(sections)] = { 0 };

	while (in.left) {
		const char *tag = cursor_take(&in, FACTS_TAG_SIZE);
		u64 size = cursor_u64(&in);
		struct facts_codec codec = { .in = cursor_split(&in, size),
					     .arena = &facts->arena };

		if (in.overrun)
			return false;
		for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
			if (memcmp(tag, sections[i]->tag, FACTS_TAG_SIZE) != 0)
				continue;
			if (seen[i])
				return false;
			seen[i] = true;
			sections[i]->code(&codec, facts);
		}
		if (codec.in.overrun)
			return false;
	}
	facts->has_only_names = !seen[0];
	return seen[0] || facts->names.files.nr || facts->names.jits.nr || facts->repeats.nr;
}

static bool consistent(const struct facts *facts)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (sections[i]->is_consistent && !sections[i]->is_consistent(facts))
			return false;
	}
	return true;
}

int facts_decode(struct facts *facts, const void *data, size_t size, struct error *err)
{
	struct cursor in = cursor_of(data, size, __BYTE_ORDER == __BIG_ENDIAN);
	u32 version = cursor_u32(&in);
	bool whole;

	*facts = (struct facts){ 0 };
	if (version > FACTS_VERSION)
		return error_set(
			err,
			"the software recorder's estimates are in format %u, and this brperf reads up to %d; upgrade it",
			version, FACTS_VERSION);
	whole = version == 1 ? read_version_1(facts, in) : read_sections(facts, in);
	if (!whole || !version || !consistent(facts))
		return error_set(err,
				 "the software recorder's estimates are damaged; record again");
	return 0;
}

void facts_free(struct facts *facts)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (sections[i]->free)
			sections[i]->free(facts);
	}
	arena_free(&facts->arena);
}
