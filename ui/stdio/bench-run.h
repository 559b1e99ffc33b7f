/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs `bench` over its snippets. */
#ifndef BRPERF_UI_STDIO_BENCH_RUN_H
#define BRPERF_UI_STDIO_BENCH_RUN_H

#include "ui/view.h"
#include "util/bench/bench.h"

struct bench_options {
	struct bench_config config; /* without the setup */
	struct view_options view;
	string_vec files, blocks;
	const char *setup;
	enum snippet_syntax syntax;
	enum snippet_mode mode;
	bool hex, json;
};

/* Times the blocks, the files and then @texts, which end in NULL, and prints a row for each. */
int stdio_bench(const struct bench_options *options, char **texts, struct error *err);

#endif
