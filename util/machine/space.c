// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A space is a treap of disjoint pieces. Spaces share nodes, and copy a path when they change one
 * that is not theirs: fork takes constant time, and a map logarithmic time, however many there are.
 */
#include "util/machine/space.h"

#include "util/base/hash.h"
#include "util/data/abi.h"

struct space_node {
	struct space_piece piece;
	struct space_node *left, *right;
	u32 priority;
	u32 owner;
};

struct editor {
	struct space_pool *pool;
	u32 owner;
};

const struct space_piece *space_next_piece(const struct space *space, u64 address)
{
	const struct space_piece *best = NULL;

	for (const struct space_node *node = space->root; node;) {
		if (address >= node->piece.end) {
			node = node->right;
			continue;
		}
		best = &node->piece;
		if (address >= best->start)
			break;
		node = node->left;
	}
	return best;
}

static const struct map *find_own(const struct space *space, u64 address)
{
	const struct space_piece *piece = space ? space_next_piece(space, address) : NULL;

	return piece && piece->start <= address ? piece->map : NULL;
}

static const struct map *find_user(const struct space *space, u64 address)
{
	return find_own(space, address) ?: find_own(space->before_exec, address);
}

const struct map *space_find(const struct space *space, u64 address)
{
	return find_user(space, address) ?: find_own(space->kernel, address);
}

const struct map *space_find_in_mode(const struct space *space, u8 cpumode, u64 address)
{
	if (cpumode == PERF_RECORD_MISC_KERNEL)
		return find_own(space->kernel, address);
	return cpumode == PERF_RECORD_MISC_USER ? find_user(space, address) : NULL;
}

void space_share(struct space_pool *pool, struct space *to, struct space *from)
{
	to->root = from->root;
	to->owner = ++pool->last_owner;
	from->owner = ++pool->last_owner;
}

static struct space_node *own(const struct editor *editor, struct space_node *node)
{
	if (node->owner != editor->owner) {
		node = arena_memdup(&editor->pool->arena, node, sizeof(*node));
		node->owner = editor->owner;
	}
	return node;
}

/* Into the pieces that start below @address, and the others. */
static void split(const struct editor *editor, struct space_node *node, u64 address,
		  struct space_node **low, struct space_node **high)
{
	while (node) {
		node = own(editor, node);
		if (node->piece.start < address) {
			*low = node;
			low = &node->right;
			node = node->right;
		} else {
			*high = node;
			high = &node->left;
			node = node->left;
		}
	}
	*low = *high = NULL;
}

static struct space_node *join(const struct editor *editor, struct space_node *low,
			       struct space_node *high)
{
	struct space_node *root, **link = &root;

	while (low && high) {
		if (low->priority > high->priority) {
			*link = own(editor, low);
			link = &(*link)->right;
			low = *link;
		} else {
			*link = own(editor, high);
			link = &(*link)->left;
			high = *link;
		}
	}
	*link = low ?: high;
	return root;
}

/* Replaces the pieces that start in [piece.start, piece.end) with @piece. */
static void put(const struct editor *editor, struct space *space, struct space_piece piece)
{
	struct space_node *node = arena_alloc(&editor->pool->arena, sizeof(*node));
	struct space_node *low, *covered, *high;

	node->piece = piece;
	node->owner = editor->owner;
	node->priority = hash_bytes(&piece.start, sizeof(piece.start));
	split(editor, space->root, piece.start, &low, &high);
	split(editor, high, piece.end, &covered, &high);
	space->root = join(editor, join(editor, low, node), high);
}

void space_insert(struct space_pool *pool, struct space *space, u64 start, u64 end,
		  const struct map *map)
{
	const struct space_piece *first = space_next_piece(space, start);
	const struct space_piece *last = space_next_piece(space, end);
	struct editor editor = { pool, space->owner };

	/* What sticks out at either end stays. A piece never changes, so these remain good. */
	if (last && last->start < end)
		put(&editor, space, (struct space_piece){ end, last->end, last->map });
	if (first && first->start < start)
		put(&editor, space, (struct space_piece){ first->start, start, first->map });
	put(&editor, space, (struct space_piece){ start, end, map });
}
