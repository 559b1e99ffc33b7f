// SPDX-License-Identifier: GPL-2.0-or-later
#include "words.h"

/* Never called, and so large that its lines, which stay behind at address 0, reach live code. */
void unused(volatile int *cells)
{
#pragma GCC unroll 2000
	for (int i = 0; i < 2000; i++)
		cells[i % 50] = cells[i % 7] + i;
}

size_t commonest(const std::vector<std::string> &words)
{
	std::map<std::string, size_t> counts;
	size_t most = 0;

	for (const auto &word : words)
		most = std::max(most, ++counts[word]);
	return most + distinct(std::vector<int>(words.size(), 1));
}
