/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the writer puts around the records. */
#ifndef BRPERF_DATA_PREAMBLE_H
#define BRPERF_DATA_PREAMBLE_H

#include "util/data/layout.h"

#define FACTS_MAGIC "BRPFACTS" /* between the version string and the facts */

struct feature_set {
	u64 words[FEATURE_BITS / 64];
};

static inline bool feature_set_has(const struct feature_set *set, unsigned int bit)
{
	return set->words[bit / 64] & BIT(bit % 64);
}

static inline void feature_set_add(struct feature_set *set, unsigned int bit)
{
	set->words[bit / 64] |= BIT(bit % 64);
}

struct file_outline {
	u64 attr_size, attrs_offset, attrs_size;
	u64 data_offset, data_size;
	struct feature_set features;
};

void emit_file_header(struct emitter *to, const struct file_outline *outline);
/* All that precedes the data, with an early copy of the features in case they never get written. */
void emit_file_start(struct emitter *to, const struct header *header, struct file_outline *outline);
/* All that follows the data. */
void emit_file_end(struct emitter *to, const struct header *header, struct file_outline *outline);

/* What a stream has told so far. Zeroed is nothing. */
struct stream_outline {
	struct feature_set features;
	size_t nr_build_ids;
};

int emit_stream_start(struct emitter *to, const struct header *header,
		      struct stream_outline *outline, struct error *err);
/* Marks a stream that is sent only in place of the finished one. */
#define UNFINISHED_FEATURE_BIT 251
void emit_stream_unfinished(struct emitter *to);
/* The features and build-ids that were added since. */
void emit_stream_end(struct emitter *to, const struct header *header,
		     struct stream_outline *outline);

#endif
