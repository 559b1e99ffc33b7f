// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/estimate/evidence-dump.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

struct dump_head {
	u64 edge_size; /* by which another build's dump is refused, as a rule */
	double cycles_per_ns, user_ns;
	u64 timer_samples, is_exact;
	u64 nr_objects, nr_edges, nr_times, nr_starts, nr_windows, nr_bursts;
};

#define dump_table(table, file) \
	((table)->nr && fwrite((table)->v, vec_item_size(table), (table)->nr, file))

int evidence_dump(const struct evidence *evidence, const struct bursts *bursts, const char *path,
		  struct error *err)
{
	const struct dump_head head = {
		sizeof(struct range_edge),
		evidence->facts.cycles_per_ns,
		evidence->user_ns,
		evidence->timer_samples,
		evidence->facts.exact,
		evidence->objects.table.nr,
		evidence->edges.nr,
		evidence->times.nr,
		evidence->starts.nr,
		bursts->windows.nr,
		bursts->nr,
	};
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

	if (!file)
		return error_errno(err, "cannot create %s", path);
	fwrite(&head, sizeof(head), 1, file);
	vec_for_each(object, &evidence->objects.table) {
		fwrite(&object->key.pid, sizeof(object->key.pid), 1, file);
		fwrite(object->key.path, strlen(object->key.path) + 1, 1, file);
	}
	(void)dump_table(&evidence->edges, file);
	(void)dump_table(&evidence->times, file);
	(void)dump_table(&evidence->starts, file);
	(void)dump_table(&bursts->windows, file);
	if (bursts->file)
		fwrite(bursts->file, bursts->file_size, 1, file);
	return (ferror(file) | fclose(file)) ? error_errno(err, "cannot write %s", path) : 0;
}

#define restore(value, file) (fread(value, sizeof(*(value)), 1, file) == 1)

#define restore_hash(table, wanted, file)                                \
	({                                                               \
		typeof(*(table)->v) entry_;                              \
		while ((table)->nr < (wanted) && restore(&entry_, file)) \
			*hash_get(table, entry_.key) = entry_;           \
	})

static void restore_objects(struct objects *objects, u64 nr, FILE *file)
{
	char *path = NULL;
	size_t size = 0;
	u64 pid;

	while (nr-- && restore(&pid, file) && getdelim(&path, &size, '\0', file) > 0)
		objects_number(objects, path, pid);
	free(path);
}

static bool restore_bursts(struct bursts *bursts, const struct dump_head *head, FILE *file)
{
	struct anchor_window window;
	struct edge_visits edge;
	struct burst burst;

	while (bursts->windows.nr < head->nr_windows && restore(&window, file))
		vec_push(&bursts->windows, window);
	while (bursts->nr < head->nr_bursts && restore(&burst, file)) {
		bursts_add(bursts, &burst);
		for (u32 i = 0; i < burst.nr_edges; i++) {
			if (!restore(&edge, file) || edge.edge >= head->nr_edges)
				return false;
			bursts_add_edge(bursts, edge);
		}
	}
	return !feof(file);
}

int evidence_restore(struct evidence *evidence, struct bursts *bursts, const char *path,
		     struct error *err)
{
	FILE *file = fopen(path, "re");
	struct dump_head head;
	bool is_whole;

	if (!file)
		return error_errno(err, "cannot open %s", path);
	is_whole = restore(&head, file) && head.edge_size == sizeof(struct range_edge);
	if (is_whole) {
		evidence->facts.cycles_per_ns = head.cycles_per_ns;
		evidence->facts.exact = head.is_exact;
		evidence->facts.bursts = head.nr_bursts;
		evidence->user_ns = head.user_ns;
		evidence->timer_samples = head.timer_samples;
		restore_objects(&evidence->objects, head.nr_objects, file);
		restore_hash(&evidence->edges, head.nr_edges, file);
		restore_hash(&evidence->times, head.nr_times, file);
		restore_hash(&evidence->starts, head.nr_starts, file);
		is_whole = restore_bursts(bursts, &head, file) &&
			   evidence->edges.nr == head.nr_edges;
	}
	fclose(file);
	if (!is_whole)
		return error_set(err, "%s is not from this build's --dump-evidence", path);
	return bursts_load(bursts, err);
}
