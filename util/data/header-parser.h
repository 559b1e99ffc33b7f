/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parses the header of a recording, from a file's sections or a stream's records. */
#ifndef BRPERF_DATA_HEADER_PARSER_H
#define BRPERF_DATA_HEADER_PARSER_H

#include "util/data/record-iter.h"

struct header_parser {
	struct header header;
	struct facts facts;
	const char *name;
	struct notes *notes;
	struct out pieces; /* of the feature being put together */
	u64 nr_ids, nr_links;
	bool without_estimates;
	bool needs_link;
	bool features_cut;
};

/* Errors are texts that go after the file's name. */

/* Gives the size of the header, which tells a file from a stream, or -1. */
int header_parser_read_magic(struct header_parser *parser, const u8 *data, size_t size,
			     struct error *err);
/* Points @iter at the data. The bytes must outlive the parser. */
int header_parser_read_file(struct header_parser *parser, const u8 *data, size_t size,
			    struct record_iter *iter, struct error *err);

bool is_header_record(u32 type);
int header_parser_read_record(struct header_parser *parser, const struct raw_record *record,
			      struct error *err);
/* Call it before the header is used, if needs_link is set. */
void header_parser_link(struct header_parser *parser);
void header_parser_free(struct header_parser *parser);

#endif
