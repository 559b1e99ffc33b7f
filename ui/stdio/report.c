// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/report.h"

#include "ui/cli.h"
#include "ui/stdio/dump.h"
#include "ui/stdio/header.h"
#include "ui/stdio/table.h"
#include "ui/stdio/threads.h"

static int print_file(const struct view_options *options, const struct stdio_report_options *stdio,
		      struct error *err)
{
	struct session_config config = view_session_config(options);
	struct session *session = session_open(&config, err);
	struct pager pager;
	int ret = 0;

	if (!session)
		return -1;
	/* A stream's header is whole only at its end. */
	if (stdio->header_only && session->header->is_pipe)
		ret = read_to_end(session, err);
	pager_open(&pager, options->colour);
	if (stdio->header || stdio->header_only)
		print_header(&pager.out, session->header, stdio->topology);
	if (!stdio->header_only)
		ret = (stdio->dump ? print_dump : print_stats)(&pager.out, session, err);
	if (pager_close(&pager, ret < 0 ? NULL : err) < 0)
		ret = -1;
	if (!options->quiet)
		cli_print_notes(&session->notes);
	session_close(session);
	return ret;
}

static int print_tables(const struct report *report, const struct view_options *options,
			const struct stdio_report_options *stdio, struct error *err)
{
	struct table_style style = { .quiet = options->quiet, .separator = stdio->separator };
	struct pager pager;

	pager_open(&pager, options->colour);
	style.colour = pager.colour;
	if (stdio->header)
		print_header(&pager.out, report->view.sessions.v[0]->header, stdio->topology);
	if (!style.quiet)
		out_printf(&pager.out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
			   report->view.profile->lost_samples);
	vec_for_each(table, &report->tables) {
		if (table != report->tables.v)
			out_str(&pager.out, "\n\n");
		stdio_print_table(*table, &style, &pager.out);
	}
	if (stdio->threads)
		print_thread_totals(&pager.out, report->view.profile);
	return pager_close(&pager, err);
}

int stdio_report(const struct report_options *options, const struct stdio_report_options *stdio,
		 struct error *err)
{
	const struct profile_config by_thread = { .sample_tallies = true,
						  .tally_fields = TALLY_THREAD };
	struct report report = { 0 };
	int ret;

	if (stdio->header_only || stdio->stats || stdio->dump)
		return print_file(&options->view, stdio, err);
	ret = report_load(&report, options, stdio->threads ? &by_thread : NULL, err);
	if (ret == 0)
		ret = print_tables(&report, &options->view, stdio, err);
	return report_close(&report, ret, err);
}
