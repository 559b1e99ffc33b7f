// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/data/preamble.h"

#define PIECE_SIZE 61440
#define FEATURE_RECORD_HEADER_SIZE 16

static void emit_aligned(struct emitter *to, const void *data, size_t size)
{
	out_bytes(to->out, data, size);
	out_repeat(to->out, 0, (long)(-size % 8));
}

static void emit_pieces(struct emitter *to, unsigned int bit, const struct out *feature)
{
	size_t at = 0;

	do {
		size_t len = MIN(feature->len - at, PIECE_SIZE);

		emit_record_header(to, PERF_RECORD_HEADER_EVENT_TYPE, 0,
				   PIECE_HEADER_SIZE + ALIGN_UP(len, 8));
		emit_u64(to, PIECE_MAGIC);
		emit_u32(to, bit);
		emit_u32(to, feature->len);
		emit_u32(to, at);
		emit_u32(to, len);
		if (len)
			emit_aligned(to, feature->buf + at, len);
		at += len;
	} while (at < feature->len);
}

void emit_file_header(struct emitter *to, const struct file_outline *outline)
{
	const u64 fields[] = {
		FILE_MAGIC,
		FILE_HEADER_SIZE,
		outline->attr_size,
		outline->attrs_offset,
		outline->attrs_size,
		outline->data_offset,
		outline->data_size,
		0,
		0,
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		emit_u64(to, fields[i]);
	for (size_t i = 0; i < ARRAY_SIZE(outline->features.words); i++)
		emit_u64(to, outline->features.words[i]);
}

void emit_file_start(struct emitter *to, const struct header *header, struct file_outline *outline)
{
	struct out body = { 0 }, feature = { 0 };
	struct emitter to_body = { &body, to->swap }, to_feature = { &feature, to->swap };
	u32 attr_size = header_attr_size(header);
	u64 ids_offset = FILE_HEADER_SIZE;

	vec_for_each(event, &header->events) {
		vec_for_each(id, &(*event)->ids)
			emit_u64(&to_body, *id);
	}
	outline->attr_size = attr_size + SECTION_SIZE;
	outline->attrs_offset = FILE_HEADER_SIZE + body.len;
	outline->attrs_size = outline->attr_size * header->events.nr;
	vec_for_each(event, &header->events) {
		emit_attr(&to_body, *event, attr_size);
		emit_u64(&to_body, ids_offset);
		emit_u64(&to_body, (*event)->ids.nr * sizeof(u64));
		ids_offset += (*event)->ids.nr * sizeof(u64);
	}
	for (unsigned int bit = 0; bit < FEATURE_BITS; bit++, feature.len = 0) {
		if (emit_feature(&to_feature, header, bit))
			emit_pieces(&to_body, bit, &feature);
	}
	outline->data_offset = FILE_HEADER_SIZE + body.len;
	emit_file_header(to, outline);
	out_bytes(to->out, body.buf, body.len);
	out_free(&body);
	out_free(&feature);
}

/*
 * perf inject crashes on a feature that it does not know. So the facts follow the version string,
 * where perf does not look, and inject copies them along with it.
 */
static bool emit_file_feature(struct emitter *to, const struct header *header, unsigned int bit)
{
	bool present = bit != FACTS_FEATURE_BIT && emit_feature(to, header, bit);

	if (bit != FEATURE_VERSION || !header->features[FACTS_FEATURE_BIT].present)
		return present;
	if (!present)
		emit_string(to, "");
	out_str(to->out, FACTS_MAGIC);
	return emit_feature(to, header, FACTS_FEATURE_BIT);
}

void emit_file_end(struct emitter *to, const struct header *header, struct file_outline *outline)
{
	u64 offset = outline->data_offset + outline->data_size;
	struct out bodies = { 0 };
	struct emitter to_bodies = { &bodies, to->swap };
	u64_vec sizes = { 0 };

	for (unsigned int bit = 0; bit < FEATURE_BITS; bit++) {
		size_t start = bodies.len;

		if (emit_file_feature(&to_bodies, header, bit)) {
			feature_set_add(&outline->features, bit);
			vec_push(&sizes, bodies.len - start);
		}
	}
	offset += sizes.nr * SECTION_SIZE;
	vec_for_each(size, &sizes) {
		emit_u64(to, offset);
		emit_u64(to, *size);
		offset += *size;
	}
	out_bytes(to->out, bodies.buf, bodies.len);
	out_free(&bodies);
	vec_free(&sizes);
}

static void emit_feature_record(struct emitter *to, unsigned int bit, const struct out *feature)
{
	size_t size = FEATURE_RECORD_HEADER_SIZE + ALIGN_UP(feature->len, 8);

	if (bit == FEATURE_TRACING_DATA) {
		emit_record_header(to, PERF_RECORD_HEADER_TRACING_DATA, 0, 16);
		emit_u32(to, ALIGN_UP(feature->len, 8));
		emit_u32(to, 0);
		emit_aligned(to, feature->buf, feature->len);
	} else if (bit < FEATURE_LAST && size <= RECORD_MAX_SIZE) {
		emit_record_header(to, PERF_RECORD_HEADER_FEATURE, 0, size);
		emit_u64(to, bit);
		emit_aligned(to, feature->buf, feature->len);
	} else {
		emit_pieces(to, bit, feature);
	}
}

static void emit_new_features(struct emitter *to, const struct header *header,
			      struct stream_outline *outline, unsigned int first, unsigned int end)
{
	struct out feature = { 0 };
	struct emitter to_feature = { &feature, to->swap };

	for (unsigned int bit = first; bit < end; bit++, feature.len = 0) {
		if (!feature_set_has(&outline->features, bit) &&
		    emit_feature(&to_feature, header, bit)) {
			feature_set_add(&outline->features, bit);
			emit_feature_record(to, bit, &feature);
		}
	}
	out_free(&feature);
}

void emit_stream_unfinished(struct emitter *to)
{
	emit_pieces(to, UNFINISHED_FEATURE_BIT, &(struct out){ 0 });
}

void emit_stream_end(struct emitter *to, const struct header *header,
		     struct stream_outline *outline)
{
	emit_new_features(to, header, outline, FEATURE_HOSTNAME, FEATURE_BITS);
	emit_new_features(to, header, outline, FEATURE_TRACING_DATA, FEATURE_TRACING_DATA + 1);
	while (outline->nr_build_ids < header->build_ids.nr)
		emit_build_id(to, PERF_RECORD_HEADER_BUILD_ID,
			      &header->build_ids.v[outline->nr_build_ids++]);
}

int emit_stream_start(struct emitter *to, const struct header *header,
		      struct stream_outline *outline, struct error *err)
{
	/* perf reads a whole attribute of its own size here, and would take the ids for fields. */
	u32 attr_size = MAX(header_attr_size(header), PERF_ATTR_SIZE_VER7);

	emit_u64(to, FILE_MAGIC);
	emit_u64(to, PIPE_HEADER_SIZE);
	vec_for_each(event, &header->events) {
		size_t size = sizeof(struct perf_event_header) + attr_size + (*event)->ids.nr * 8;

		if (size > RECORD_MAX_SIZE)
			return error_set(
				err,
				"%s is open %zu times, more than the pipe format can tell; record to a file",
				(*event)->name, (*event)->ids.nr);
		emit_record_header(to, PERF_RECORD_HEADER_ATTR, 0, size);
		emit_attr(to, *event, attr_size);
		vec_for_each(id, &(*event)->ids)
			emit_u64(to, *id);
	}
	emit_new_features(to, header, outline, FEATURE_HOSTNAME, FEATURE_LAST);
	/* perf takes an empty feature past its last as the end of the header. */
	emit_record_header(to, PERF_RECORD_HEADER_FEATURE, 0, FEATURE_RECORD_HEADER_SIZE);
	emit_u64(to, FEATURE_LAST);
	emit_stream_end(to, header, outline);
	return 0;
}
