// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/html/timeline.h"

#include "ui/html/json.h"
#include "util/base/sort.h"
#include "util/base/text.h"

#define NR_SLICES 1000
#define MOST_TRACKS 100 /* the threads with less time share one more */

struct track {
	const struct thread *key; /* NULL for those that share */
	u64 samples, weight;
};

struct piece {
	struct piece_key {
		const struct thread *thread;
		u32 slice, node;
	} key;
	u64 weight;
};

struct known_node {
	struct known_node_key {
		const char *comm;
		u64 stack;
	} key;
	u32 node; /* plus one */
};

struct slicer {
	HASH(struct track) tracks;
	HASH(struct piece) pieces;
	u64 start, slice_time;
};

static u64 weight_of_track(const void *track, void *context)
{
	return ~((const struct track *)track)->weight;
}

/* The heaviest first. */
static void choose_tracks(struct slicer *slicer, const struct profile_event *event)
{
	HASH(struct track) all = { 0 };
	u64 end = 0;

	slicer->start = UINT64_MAX;
	vec_for_each(sample, &event->timeline) {
		hash_get(&all, sample->thread)->weight += sample->period;
		slicer->start = MIN(slicer->start, sample->time);
		end = MAX(end, sample->time);
	}
	slicer->slice_time = (end - slicer->start) / NR_SLICES + 1;
	vec_sort_by_key(&all, .key = weight_of_track);
	for (size_t i = 0; i < MIN(all.nr, MOST_TRACKS); i++)
		hash_get(&slicer->tracks, all.v[i].key);
	hash_free(&all);
}

static void cut_pieces(struct slicer *slicer, struct flame *flame, const u32 *nodes)
{
	HASH(struct known_node) known = { 0 };

	vec_for_each(sample, &flame->stacks->event->timeline) {
		const struct thread *thread = sample->thread;
		u32 slice = (sample->time - slicer->start) / slicer->slice_time;
		struct known_node *end;

		if (!weighed_stacks_want(flame->stacks, sample->stack))
			continue;
		if (!hash_find(&slicer->tracks, thread))
			thread = NULL;
		hash_get(&slicer->tracks, thread)->samples++;
		end = hash_get(&known, { sample->comm, sample->stack });
		if (!end->node)
			end->node = nodes[flame_node(flame, sample->comm, sample->stack)] + 1;
		hash_get(&slicer->pieces, { thread, slice, end->node - 1 })->weight +=
			sample->period;
	}
	hash_free(&known);
}

static void write_track(struct out *out, const struct slicer *slicer, const struct track *track)
{
	struct out name = { 0 };

	if (track->key) {
		out_text(&name, track->key->comm ?: "");
		out_printf(&name, " %d", (int)track->key->tid);
	} else {
		out_str(&name, "other threads");
	}
	json_open(out, NULL, '{');
	json_printed(out, "name", &name);
	json_number(out, "samples", (double)track->samples);
	json_open(out, "pieces", '[');
	vec_for_each(piece, &slicer->pieces) {
		if (piece->key.thread != track->key)
			continue;
		json_open(out, NULL, '[');
		json_number(out, NULL, piece->key.slice);
		json_number(out, NULL, piece->key.node);
		json_number(out, NULL, (double)piece->weight);
		out_char(out, ']');
	}
	out_str(out, "]}");
	out_free(&name);
}

void html_add_timeline(struct html_page *page, struct flame *flame, const u32 *nodes)
{
	struct slicer slicer = { 0 };
	struct out *out;

	if (!flame->stacks->event || !flame->stacks->event->timeline.nr ||
	    !(flame->stacks->event->event->attr.sample_type & PERF_SAMPLE_TIME))
		return;
	choose_tracks(&slicer, flame->stacks->event);
	cut_pieces(&slicer, flame, nodes);
	out = html_page_add_part(page, "timeline");
	json_open(out, NULL, '{');
	json_number(out, "slices", NR_SLICES);
	json_number(out, "sliceTime", (double)slicer.slice_time);
	json_open(out, "tracks", '[');
	vec_for_each(track, &slicer.tracks) {
		if (track->samples)
			write_track(out, &slicer, track);
	}
	out_str(out, "]}");
	hash_free(&slicer.tracks);
	hash_free(&slicer.pieces);
}
