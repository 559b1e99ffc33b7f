// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/bench-run.h"

#include <signal.h>
#include <unistd.h>

#include "ui/cli.h"
#include "ui/format.h"
#include "ui/stdio/bench.h"
#include "util/bench/recorded.h"

struct run {
	const struct bench_options *options;
	struct bench_config config;
	struct snippet setup;
	struct out out;
	size_t rows, failures;
};

/* Measures the row's snippet, unless @status says that there is none; prints it and frees it. */
static void run_row(struct run *run, struct bench_row *row, int status)
{
	row->failed = status < 0 || snippet_set_mode(&row->snippet, row->mode, &row->error) < 0 ||
		      bench_measure(&row->snippet, &run->config, &row->result, &row->error) < 0;
	run->failures += row->failed;
	if (!run->rows++ && !run->options->json)
		bench_print_heading(&run->out);
	if (run->options->json)
		bench_print_json(&run->out, row);
	else
		bench_print_row(&run->out, row, run->options->view.verbose);
	out_flush(&run->out);
	bench_result_free(&row->result);
	snippet_free(&row->snippet);
}

static void run_source(struct run *run, const char *label, const struct snippet_source *source)
{
	struct bench_row row = { .label = label, .mode = run->options->mode };

	run_row(run, &row,
		run->options->hex ? snippet_parse_hex(&row.snippet, source->text, &row.error) :
				    snippet_assemble(&row.snippet, source, &row.error));
}

/* One row for each marked region, or else one for all of the text. */
static void run_regions(struct run *run, const char *label, const char *text, const char *file)
{
	struct snippet_source source = { text, file, .syntax = run->options->syntax };
	marked_region_vec regions = { 0 };

	if (!run->options->hex)
		regions_find(text, &regions);
	if (!regions.nr)
		run_source(run, label, &source);
	vec_for_each(region, &regions) {
		char *name = xasprintf("%s:%u%s%.*s", file ?: "region", region->begin,
				       region->name_length ? " " : "", region->name_length,
				       region->name);

		source.region = region;
		run_source(run, regions.nr > 1 ? name : label, &source);
		free(name);
	}
	vec_free(&regions);
}

static void run_text(struct run *run, const char *argument)
{
	char *text = xstrdup(argument);

	snippet_normalise_text(text);
	run_regions(run, argument, text, NULL);
	free(text);
}

static void run_file(struct run *run, const char *path)
{
	struct bench_row row = { .label = path, .mode = run->options->mode };
	char *text = snippet_read_text(path, &row.error);

	if (text)
		run_regions(run, path, text, path);
	else
		run_row(run, &row, -1);
	free(text);
}

static void run_block(struct run *run, const struct profile *profile, const struct blocks *blocks,
		      const char *where)
{
	struct bench_row row = {
		.label = where ?: "the costliest block",
		.recorded_source = blocks->event->cycles_source,
	};
	struct out label = { 0 };
	int status = -1;

	row.block = recorded_find_block(blocks, where, &row.error);
	if (row.block) {
		const struct range_key *key = &row.block->key;

		format_symbol_offset(&label, (struct place){ key->binary, key->start });
		out_str(&label, " -> ");
		format_symbol_offset(&label, (struct place){ key->binary, key->end });
		row.label = out_string(&label);
		status = recorded_lift_block(&row.snippet, profile, row.block, &row.error);
	}
	run_row(run, &row, status);
	out_free(&label);
}

static int run_blocks(struct run *run, struct error *err)
{
	struct profile_config config = { .ranges = true, .merge_events = true };
	struct blocks blocks = { 0 };
	struct view view = { 0 };

	if (view_open(&view, &run->options->view, false, err) < 0 ||
	    view_read(&view, &config, err) < 0 || view_need_stacks(&view, err) < 0)
		return view_close(&view, -1, err);
	blocks_build(&blocks, view.profile, view.profile->events.v[0], BLOCKS_RANGE);
	if (!run->options->blocks.nr)
		run_block(run, view.profile, &blocks, NULL);
	vec_for_each(where, &run->options->blocks)
		run_block(run, view.profile, &blocks, *where);
	blocks_free(&blocks);
	return view_close(&view, 0, err);
}

static int run_all(struct run *run, char **texts, struct error *err)
{
	if (bench_check_machine(err) < 0)
		return -1;
	/* If our parent ignored it, children would vanish with their status. */
	signal(SIGCHLD, SIG_DFL);
	if (run->options->setup && *run->options->setup) {
		struct snippet_source source = { run->options->setup, NULL, run->options->syntax,
						 .is_setup = true };

		if (snippet_assemble(&run->setup, &source, err) < 0)
			return error_prefix(err, "--setup");
		cli_print_notes(&run->setup.notes);
		run->config.setup = &run->setup;
	}
	if ((run->options->view.inputs.nr || run->options->blocks.nr) && run_blocks(run, err) < 0)
		return -1;
	vec_for_each(path, &run->options->files)
		run_file(run, *path);
	for (; *texts; texts++)
		run_text(run, *texts);
	if (run->failures)
		return error_set(err, "%zu of %zu could not be measured", run->failures, run->rows);
	return 0;
}

int stdio_bench(const struct bench_options *options, char **texts, struct error *err)
{
	struct run run = { options, options->config, .out = out_to_fd(STDOUT_FILENO) };
	int status = run_all(&run, texts, err);

	snippet_free(&run.setup);
	return cli_finish_output(&run.out, err) ?: status;
}
