// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/estimate/bursts.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "util/base/spool.h"

int bursts_open(struct bursts *bursts, struct error *err)
{
	*bursts = (struct bursts){ 0 };
	return spool_open(&bursts->spool, err);
}

void bursts_add(struct bursts *bursts, const struct burst *burst)
{
	out_bytes(&bursts->spool, burst, sizeof(*burst));
	bursts->nr++;
}

void bursts_add_edge(struct bursts *bursts, struct edge_visits edge)
{
	out_bytes(&bursts->spool, &edge, sizeof(edge));
}

int bursts_load(struct bursts *bursts, struct error *err)
{
	FILE *file = bursts->nr ? spool_read_back(&bursts->spool, err) : NULL;
	const struct burst *burst = MAP_FAILED;
	struct stat st;

	if (!file)
		return bursts->nr ? -1 : 0;
	if (!fstat(fileno(file), &st))
		burst = mmap(NULL, st.st_size, PROT_READ, MAP_SHARED, fileno(file), 0);
	fclose(file);
	if (burst == MAP_FAILED)
		return error_errno(err, "cannot map a temporary file");
	bursts->file = (void *)burst;
	bursts->file_size = st.st_size;
	for (; bursts->all.nr < bursts->nr; burst = (const void *)(burst->edges + burst->nr_edges))
		vec_push(&bursts->all, burst);
	return 0;
}

void bursts_close(struct bursts *bursts)
{
	if (bursts->file)
		munmap(bursts->file, bursts->file_size);
	spool_close(&bursts->spool);
	vec_free(&bursts->windows);
	vec_free(&bursts->all);
}
