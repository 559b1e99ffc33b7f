// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/export/pgo.h"

#include <math.h>

#include "util/base/text.h"
#include "util/export/program-choice.h"

struct binary *pgo_choose_binary(const struct profile_event *event, const string_vec *supplied,
				 struct notes *notes, struct error *err)
{
	struct program_choice choice = { 0 };
	char id[BUILD_ID_TEXT_SIZE];
	struct binary *best;

	vec_for_each(range, &event->ranges) {
		if (!range->filtered_out)
			program_choice_add(&choice, range->key.binary, range->stats.count);
	}
	best = program_choice_finish(&choice, supplied);
	if (!best || (supplied->nr && choice.preference != PREFER_SUPPLIED)) {
		error_format(
			err,
			"no branch was recorded in %s; 'brperf buildid-list' names the binaries",
			supplied->nr ? supplied->v[0] : "the chosen code");
		return NULL;
	}
	if (binary_problem(best)) {
		error_format(err, "%s", binary_problem(best));
		return NULL;
	}
	if (choice.has_rivals || choice.preference < PREFER_PROGRAM)
		notes_add(notes,
			  "this profile is of %s (build-id %s); --binary or --dsos picks another",
			  binary_path(best),
			  *build_id_text(binary_build_id(best), id) ? id : "none");
	return best;
}

struct link {
	struct link_key {
		u64 from, to;
	} key;
	u64 count;
	double mispredicts;
};

typedef VEC(struct link) link_vec;

static int compare_links(const void *left, const void *right)
{
	const struct link_key *a = left, *b = right;

	return COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to);
}

static void sum_links(link_vec *links)
{
	size_t kept = 0;

	vec_sort(links, compare_links);
	vec_for_each(link, links) {
		if (!kept || compare_links(link, &links->v[kept - 1])) {
			links->v[kept++] = *link;
			continue;
		}
		links->v[kept - 1].count += link->count;
		links->v[kept - 1].mispredicts += link->mispredicts;
	}
	links->nr = kept;
}

enum crossings { STAYING = 0, ENTERING = 1 << 0, LEAVING = 1 << 1 };

/* The branches within @binary, and those @crossings whose other end is then @outside. */
static link_vec branches_of(const struct profile_event *event, const struct binary *binary,
			    unsigned int crossings, u64 outside)
{
	link_vec links = { 0 };

	vec_for_each(edge, &event->edges) {
		const struct place *from = &edge->key.from, *to = &edge->key.to;
		bool enters = from->binary != binary, leaves = to->binary != binary;

		if (edge->filtered_out || (enters && leaves) ||
		    (enters && !(crossings & ENTERING)) || (leaves && !(crossings & LEAVING)))
			continue;
		vec_push(&links,
			 { { enters ? outside : from->address, leaves ? outside : to->address },
			   edge->count,
			   edge->mispredicts });
	}
	sum_links(&links);
	return links;
}

static link_vec ranges_of(const struct profile_event *event, const struct binary *binary)
{
	link_vec links = { 0 };

	vec_for_each(range, &event->ranges) {
		if (range->key.binary == binary && range->key.start != NO_START &&
		    !range->filtered_out)
			vec_push(&links,
				 { { range->key.start, range->key.end }, range->stats.count, 0 });
	}
	sum_links(&links);
	return links;
}

/* Their number, and then each. Frees them. */
static void write_section(link_vec links, const char *joint, struct out *out)
{
	out_printf(out, "%zu\n", links.nr);
	vec_for_each(link, &links)
		out_printf(out, "%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n", link->key.from, joint,
			   link->key.to, link->count);
	vec_free(&links);
}

void pgo_write_llvm(const struct profile_event *event, struct binary *binary, struct out *out)
{
	write_section(ranges_of(event, binary), "-", out);
	write_section(branches_of(event, binary, ENTERING, LLVM_OUTSIDE), "->", out);
}

void pgo_write_autofdo(const struct profile_event *event, struct binary *binary, struct out *out)
{
	write_section(ranges_of(event, binary), "-", out);
	/* No plain samples: where there are ranges, create_gcov does not read them. */
	out_str(out, "0\n");
	write_section(branches_of(event, binary, STAYING, 0), "->", out);
}

/* How often something was reached, and how often from another function. */
struct arrivals {
	u64 key;
	u64 all, foreign;
};

static void arrive(struct arrivals *arrivals, struct place from, struct place to, u64 count)
{
	arrivals->all += count;
	if (from.binary != to.binary || place_symbol(from) != place_symbol(to))
		arrivals->foreign += count;
}

static struct arrivals arrivals_by_path(const struct profile_event *event, struct binary *binary,
					const struct link_key *range)
{
	struct arrivals arrivals = { 0 };
	size_t nr;
	const struct entry_path *paths = profile_paths_at(event,
							  (struct place){ binary, range->to }, &nr);

	for (size_t i = 0; i < nr; i++) {
		if (paths[i].key.range.start == range->from)
			arrive(&arrivals, paths[i].key.from, (struct place){ binary, range->from },
			       paths[i].count);
	}
	return arrivals;
}

static void write_fall_through(char kind, const struct link_key *range, u64 count, struct out *out)
{
	if (count)
		out_printf(out, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", kind, range->from,
			   range->to, count);
}

/* BOLT does not disassemble the PLT, and would take ranges there for signs of another build. */
static bool is_stub(struct binary *binary, u64 address)
{
	const struct symbol *symbol = binary_symbol_at(binary, address);

	return symbol && ends_with(symbol->raw_name, "@plt");
}

/*
 * BOLT keeps a call inside its block, so it must know which passes through a range began with a
 * return ('f'): those also fell into it from the block before. Exact counts lack the paths that
 * tell, and are split as the branches to the range's start are.
 */
static void write_fall_throughs(const struct profile_event *event, struct binary *binary,
				struct out *out)
{
	HASH(struct arrivals) targets = { 0 };
	link_vec ranges = ranges_of(event, binary);

	vec_for_each(edge, &event->edges) {
		if (edge->key.to.binary == binary)
			arrive(hash_get(&targets, edge->key.to.address), edge->key.from,
			       edge->key.to, edge->count);
	}
	vec_for_each(range, &ranges) {
		struct arrivals arrivals = arrivals_by_path(event, binary, &range->key);
		u64 foreign = 0;

		if (is_stub(binary, range->key.from))
			continue;
		if (arrivals.all != range->count)
			arrivals = *hash_get(&targets, range->key.from);
		if (arrivals.foreign == arrivals.all)
			foreign = range->count;
		else
			foreign = (u64)round((double)arrivals.foreign / (double)arrivals.all *
					     (double)range->count);
		write_fall_through('F', &range->key, range->count - foreign, out);
		write_fall_through('f', &range->key, foreign, out);
	}
	hash_free(&targets);
	vec_free(&ranges);
}

void pgo_write_bolt(const struct profile_event *event, struct binary *binary, struct out *out)
{
	link_vec branches = branches_of(event, binary, ENTERING | LEAVING, BOLT_OUTSIDE);

	vec_for_each(branch, &branches)
		out_printf(out, "B %" PRIx64 " %" PRIx64 " %" PRIu64 " %.0f\n", branch->key.from,
			   branch->key.to, branch->count,
			   fmin(fmax(branch->mispredicts, 0), (double)branch->count));
	vec_free(&branches);
	write_fall_throughs(event, binary, out);
}
