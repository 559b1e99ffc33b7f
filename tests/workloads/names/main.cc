// SPDX-License-Identifier: GPL-2.0-or-later
#include "words.h"

int main(int argc, char **argv)
{
	std::vector<std::string> words(argv, argv + argc);
	std::vector<int> sizes;

	std::for_each(words.begin(), words.end(),
		      [&](const std::string &word) { sizes.push_back((int)word.size()); });
	return commonest(words) + distinct(sizes) == 7;
}
