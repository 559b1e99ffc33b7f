/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the user that a view is waiting for debuginfod. */
#ifndef BRPERF_UI_DOWNLOAD_H
#define BRPERF_UI_DOWNLOAD_H

#include "util/sym/binary.h"

/* For binary_search.on_download. It keeps a line on stderr, if that is a terminal. */
bool download_show(const struct download *download);

/* Shows @text, or nothing if that is empty. False ends the download. */
typedef bool download_display(void *context, const char *text);
/* For whoever takes the terminal over; NULL gives it back. */
void download_set_display(download_display *display, void *context);

#endif
