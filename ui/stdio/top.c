// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/top.h"

#include <unistd.h>

#include "ui/cli.h"
#include "ui/stdio/table.h"
#include "util/base/text.h"

#define CLEAR_SCREEN "\033[H\033[2J"

static void print_table(const struct report_options *options, unsigned int nr_rows, struct out *out)
{
	struct report report = { 0 };
	struct error err;

	if (report_load(&report, options, NULL, &err) == 0) {
		struct table *table = report.tables.v[0];

		table->rows.nr = MIN(table->rows.nr, nr_rows);
		stdio_print_table(table, &(struct table_style){ 0 }, out);
	} else {
		out_str(out, "# ");
		out_text(out, err.text);
		out_char(out, '\n');
	}
	out_char(out, '\n');
	report.view.quiet = true;
	report.view.damaged = false;
	report_close(&report, 0, &err);
}

int stdio_top(struct live *live, const struct report_options *given, unsigned int nr_rows,
	      struct error *err)
{
	struct report_options options = *given;
	struct out out = out_to_fd(STDOUT_FILENO);
	struct notes notes = { 0 };

	while (!live_is_over(live) && !out_flush(&out)) {
		if (!live_advance(live, &notes)) {
			usleep(LIVE_POLL_MS * 1000);
			continue;
		}
		cli_print_notes(&notes);
		options.view.inputs = live->paths;
		out_str(&out,
			isatty(STDOUT_FILENO) && !live->config->request.argv ? CLEAR_SCREEN : "");
		print_table(&options, nr_rows, &out);
	}
	return cli_finish_output(&out, err);
}
