// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/download.h"

#include <stdio.h>
#include <unistd.h>

#include "util/base/text.h"

#define QUIET_NS (NSEC_PER_SEC / 4)
#define STEP_NS (NSEC_PER_SEC / 10)
#define MEGABYTE 1e6

/* Like the terminal that it describes, there is one. */
static struct {
	download_display *display;
	void *context;
	u64 shown_ns; /* 0 while there is no line */
} status_line;

static bool show_on_stderr(void *context, const char *text)
{
	/* Without wrapping, so that the next line replaces all of it. */
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "\r\033[K\033[?7l%s\033[?7h", text);
	return true;
}

void download_set_display(download_display *display, void *context)
{
	status_line.display = display;
	status_line.context = context;
}

static void describe(const struct download *download, struct out *text)
{
	out_printf(text, "Downloading %s for ", download->kind);
	out_text(text, path_basename(download->name));
	if (download->total)
		out_printf(text, ": %.1f of %.1f MB", (double)download->done / MEGABYTE,
			   (double)download->total / MEGABYTE);
	else
		out_printf(text, ": %u s", (unsigned int)(download->ns / NSEC_PER_SEC));
}

bool download_show(const struct download *download)
{
	struct out text = { 0 };
	bool go_on;

	if (download ? download->ns < MAX(QUIET_NS, status_line.shown_ns + STEP_NS) :
		       !status_line.shown_ns)
		return true;
	status_line.shown_ns = download ? download->ns : 0;
	if (download)
		describe(download, &text);
	go_on = (status_line.display ?: show_on_stderr)(status_line.context, out_string(&text));
	out_free(&text);
	return go_on;
}
