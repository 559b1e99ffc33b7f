/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BRPERF_DATA_LOADER_H
#define BRPERF_DATA_LOADER_H

#include "util/data/source.h"

/* Fills a header from the sections of a file, or from the records of a stream. */
struct loader {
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
int loader_read_magic(struct loader *loader, const u8 *data, size_t size, struct error *err);
/* Points @source at the data. The bytes must outlive the loader. */
int loader_read_file(struct loader *loader, const u8 *data, size_t size, struct source *source,
		     struct error *err);

bool is_header_record(u32 type);
int loader_read_record(struct loader *loader, const struct raw_record *record, struct error *err);
/* Call it before the header is used, if needs_link is set. */
void loader_link(struct loader *loader);
void loader_free(struct loader *loader);

#endif
