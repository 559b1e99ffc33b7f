/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the JSON of a page's parts to a memory buffer, and puts in the commas. */
#ifndef BRPERF_UI_HTML_JSON_H
#define BRPERF_UI_HTML_JSON_H

#include "ui/styled.h"

/* Each takes the member's @key, or NULL for an element of an array. */

/* @bracket is '{' or '['. The caller closes it. */
void json_open(struct out *out, const char *key, char bracket);
/* As a terminal would show it. */
void json_text(struct out *out, const char *key, const char *text);
/* Of what was printed to @text, which it empties. */
void json_printed(struct out *out, const char *key, struct out *text);
void json_styled(struct out *out, const char *key, struct styled *text);
void json_lines(struct out *out, const char *key, const string_vec *lines);
void json_number(struct out *out, const char *key, double value);
void json_bool(struct out *out, const char *key, bool value);
/* As hex digits in a string, since JavaScript's numbers cannot hold it. */
void json_address(struct out *out, const char *key, u64 address);

#endif
