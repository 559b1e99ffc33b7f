// SPDX-License-Identifier: GPL-2.0-or-later
/* A list whose nodes lie at random in 64 MB. The twin links them in order. */
#include "../planted.h"

#define NODES (1 << 22)

struct node {
	struct node *next;
	long value;
};

static struct node nodes[NODES];

APART struct node *hot(struct node *node, long *total)
{
	long sum = 0;

	for (int i = 0; i < 100000; i++) {
		sum += node->value;
		node = node->next;
	}
	*total = sum;
	return node;
}

int main(int argc, char **argv)
{
	struct node *node = nodes;
	long total;

	for (long i = 0; i < NODES; i++)
#ifdef MENDED
		nodes[i].next = &nodes[(i + 1) % NODES];
#else
		nodes[i].next = &nodes[(i * 1664525 + 1013904223) % NODES];
#endif
	while (goes_on(argv[1])) {
		node = hot(node, &total);
		KEEP(total);
	}
}
