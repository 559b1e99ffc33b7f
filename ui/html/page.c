// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/html/page.h"

#include <stdio.h>

#include "util/base/parallel.h"
#include "util/export/gzip.h"

#define EMBED(symbol, path)                                                           \
	__asm__(".pushsection .rodata\n" #symbol ":\n.incbin \"" path "\"\n.byte 0\n" \
		".popsection");                                                       \
	extern const char symbol[] __attribute__((visibility("hidden")))

EMBED(page_style, "ui/html/web/page.css");
EMBED(page_script, "page.js");

/* The policy forbids every request. Nothing from a recording is outside the parts' base64. */
static const char head[] =
	"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta name=\"generator\" content=\"brperf " BRPERF_VERSION "\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
	"style-src 'unsafe-inline'; script-src 'unsafe-inline'; base-uri 'none'; "
	"require-trusted-types-for 'script'\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n<title>brperf</title>\n";

struct out *html_page_add_part(struct html_page *page, const char *fmt, ...)
{
	struct page_part *part = xcalloc(1, sizeof(*part));
	va_list args;

	va_start(args, fmt);
	if (vasprintf(&part->name, fmt, args) < 0)
		out_of_memory();
	va_end(args);
	vec_push(&page->parts, part);
	return &part->json;
}

static void write_base64(struct out *out, const u8 *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < size; at += 3) {
		size_t nr = MIN(size - at, 3);
		u32 group = 0;

		for (size_t i = 0; i < nr; i++)
			group |= (u32)bytes[at + i] << (16 - 8 * i);
		for (size_t i = 0; i <= nr; i++)
			out_char(out, digits[group >> (18 - 6 * i) & 63]);
		out_repeat(out, '=', 3 - (long)nr);
	}
}

static void pack_part(void *page, size_t index, unsigned int worker)
{
	struct page_part *part = ((struct html_page *)page)->parts.v[index];

	gzip_append(&part->packed, part->json.buf, part->json.len);
	out_free(&part->json);
}

void html_page_finish(struct html_page *page, struct out *out)
{
	parallel_for(page->parts.nr, pack_part, page);
	out_printf(out, "%s<style>\n%s</style>\n", head, page_style);
	out_str(out, "<body>\n<noscript>This page needs JavaScript.</noscript>\n");
	vec_for_each(entry, &page->parts) {
		struct page_part *part = *entry;

		out_printf(out, "<script type=\"application/gzip\" id=\"part-%s\">", part->name);
		write_base64(out, (const u8 *)part->packed.buf, part->packed.len);
		out_str(out, "</script>\n");
		out_free(&part->packed);
		free(part->name);
		free(part);
	}
	out_printf(out, "<script type=\"module\">\n%s</script>\n", page_script);
	vec_free(&page->parts);
}
