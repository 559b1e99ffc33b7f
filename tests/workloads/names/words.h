/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Templates that both halves of the program instantiate, so that the linker drops one copy. */
#include <algorithm>
#include <map>
#include <string>
#include <vector>

template <class Item> __attribute__((noinline)) size_t distinct(std::vector<Item> items)
{
	std::sort(items.begin(), items.end());
	return std::unique(items.begin(), items.end()) - items.begin();
}

size_t commonest(const std::vector<std::string> &words);
