// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/topology.h"

#include "util/base/cursor.h"
#include "util/base/text.h"

#define for_each_item(in) for (u32 nr_ = cursor_u32(in); nr_ && (in)->left; nr_--)

/* A negative @width pads on the right. */
static void print_string(struct out *out, struct cursor *in, int width)
{
	u32 size = cursor_u32(in);
	const char *text = cursor_take(in, size);
	long len = text ? (long)strnlen(text, size) : 0;

	out_repeat(out, ' ', width - len);
	out_text_n(out, text ?: "", len);
	out_repeat(out, ' ', -width - len);
}

static void print_siblings(struct out *out, struct cursor in, const char *kind)
{
	for_each_item(&in)
	{
		out_printf(out, "# sibling %-7s : ", kind);
		print_string(out, &in, 0);
		out_char(out, '\n');
	}
}

static struct cursor take_strings(struct cursor *in)
{
	struct cursor start = *in;

	for_each_item(in) cursor_take(in, cursor_u32(in));
	return start;
}

/* Older writers stop before the dies, or before the ids. */
static void print_cpus(struct out *out, struct cursor *in, u32 nr_cpus)
{
	struct cursor sockets = take_strings(in), threads = take_strings(in);
	struct cursor ids = cursor_split(in, (u64)nr_cpus * 8);
	bool has_dies = in->left;

	print_siblings(out, sockets, "sockets");
	print_siblings(out, take_strings(in), "dies");
	print_siblings(out, threads, "threads");
	if (!ids.left)
		out_str(out, "# Core ID and Socket ID information is not available\n");
	for (u32 cpu = 0; ids.left; cpu++) {
		out_printf(out, "# CPU %u: Core ID %d, ", cpu, (int)cursor_u32(&ids));
		if (has_dies)
			out_printf(out, "Die ID %d, ", (int)cursor_u32(in));
		out_printf(out, "Socket ID %d\n", (int)cursor_u32(&ids));
	}
}

static void print_numa_nodes(struct out *out, struct cursor *in)
{
	for_each_item(in)
	{
		u32 node = cursor_u32(in);

		out_printf(out, "# node%u meminfo  : total = %" PRIu64 " kB, ", node,
			   cursor_u64(in));
		out_printf(out, "free = %" PRIu64 " kB\n# node%u cpu list : ", cursor_u64(in),
			   node);
		print_string(out, in, 0);
		out_char(out, '\n');
	}
}

static void print_caches(struct out *out, struct cursor *in)
{
	out_str(out, "# CPU cache info:\n");
	cursor_u32(in); /* the version */
	for_each_item(in)
	{
		out_printf(out, "#  L%u ", cursor_u32(in));
		cursor_take(in, 3 * sizeof(u32)); /* the line size, sets and ways */
		print_string(out, in, -15);
		out_char(out, ' ');
		print_string(out, in, 8);
		out_str(out, " [");
		print_string(out, in, 0);
		out_str(out, "]\n");
	}
}

/* As "0-23,32". Gives the number of set bits. */
static u64 print_bitmap(struct out *out, struct cursor *in)
{
	u64 nr_bits = cursor_u64(in), word = 0, run = 0, nr_set = 0;

	nr_bits = MIN(nr_bits, in->left * 8);
	for (u64 bit = 0; bit <= nr_bits; bit++, word >>= 1) {
		if (bit < nr_bits && bit % 64 == 0)
			word = cursor_u64(in);
		if (bit < nr_bits && word & 1) {
			if (!run++)
				out_printf(out, "%s%" PRIu64, nr_set ? "," : "", bit);
			nr_set++;
			continue;
		}
		if (run > 1)
			out_printf(out, "-%" PRIu64, bit - 1);
		run = 0;
	}
	return nr_set;
}

static void print_memory_nodes(struct out *out, struct cursor *in)
{
	struct out blocks = { 0 };
	u64 block_size, nr;

	cursor_u64(in); /* the version */
	block_size = cursor_u64(in);
	nr = cursor_u64(in);
	out_printf(out, "# memory nodes (nr %" PRIu64 ", block size %#" PRIx64 "):\n", nr,
		   block_size);
	for (; nr && in->left; nr--, blocks.len = 0) {
		u64 node = cursor_u64(in), size;
		const char *unit = "BKMG";

		cursor_u64(in); /* the bitmap's size, which it gives again */
		for (size = block_size * print_bitmap(&blocks, in); size >= 1024 && unit[1]; unit++)
			size /= 1024;
		out_printf(out, "#  %3" PRIu64 " [%" PRIu64 "%c]: %s\n", node, size, *unit,
			   out_string(&blocks));
	}
	out_free(&blocks);
}

static void print_hybrid_cpus(struct out *out, struct cursor *in)
{
	out_str(out, "# hybrid cpu system:\n");
	for_each_item(in)
	{
		out_str(out, "# ");
		print_string(out, in, 0);
		out_str(out, " cpu list : ");
		print_string(out, in, 0);
		out_char(out, '\n');
	}
}

void print_topology(struct out *out, const struct header *header, enum feature feature)
{
	const struct raw_feature *raw = &header->features[feature];
	struct cursor in = cursor_of(raw->data, raw->size, header->swapped);

	if (feature == FEATURE_CPU_TOPOLOGY)
		print_cpus(out, &in, header->nr_cpus_available);
	else if (feature == FEATURE_NUMA_TOPOLOGY)
		print_numa_nodes(out, &in);
	else if (feature == FEATURE_CACHE)
		print_caches(out, &in);
	else if (feature == FEATURE_MEM_TOPOLOGY)
		print_memory_nodes(out, &in);
	else
		print_hybrid_cpus(out, &in);
}
