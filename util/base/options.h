/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Declarative command-line options, and the help that they generate. */
#ifndef BRPERF_BASE_OPTIONS_H
#define BRPERF_BASE_OPTIONS_H

#include "util/base/error.h"
#include "util/base/out.h"
#include "util/base/vec.h"

enum option_kind {
	OPTION_END,
	OPTION_HEADING,
	OPTION_UNSUPPORTED,
	OPTION_FLAG,
	OPTION_VALUE,
	OPTION_OPTIONAL_VALUE, /* given only as -xVALUE or --name=VALUE */
	OPTION_USUAL_VALUE, /* the next word too, unless that is an option */
};

struct option;
/* @arg is NULL where there is none. @negated: --no-name was given, or --name for "no-name". */
typedef int option_parser(const struct option *option, const char *arg, bool negated,
			  struct error *err);

struct option {
	enum option_kind kind;
	char short_name;
	const char *long_name;
	void *value;
	const char *arg_name;
	const char *help;
	option_parser *parse;
	const void *data;
};

option_parser option_parse_bool, option_parse_count, option_parse_string, option_parse_append,
	option_parse_uint, option_parse_percent, option_parse_choice;

#define OPTION(kind, s, l, value, arg, help, parse, data) \
	{                                                 \
		kind, s, l, value, arg, help, parse, data \
	}
#define TYPED(type, pointer) _Generic(pointer, type * : (pointer))

#define OPT_BOOL(s, l, value, help) \
	OPTION(OPTION_FLAG, s, l, TYPED(bool, value), NULL, help, option_parse_bool, NULL)
#define OPT_COUNT(s, l, value, help) \
	OPTION(OPTION_FLAG, s, l, TYPED(int, value), NULL, help, option_parse_count, NULL)
#define OPT_STRING(s, l, value, arg, help) \
	OPTION(OPTION_VALUE, s, l, TYPED(const char *, value), arg, help, option_parse_string, NULL)
/* Each use appends its value, unsplit. */
#define OPT_APPEND(s, l, value, arg, help) \
	OPTION(OPTION_VALUE, s, l, TYPED(string_vec, value), arg, help, option_parse_append, NULL)
#define OPT_UINT(s, l, value, arg, help) \
	OPTION(OPTION_VALUE, s, l, TYPED(unsigned int, value), arg, help, option_parse_uint, NULL)
#define OPT_PERCENT(s, l, value, help)                                                          \
	OPTION(OPTION_VALUE, s, l, TYPED(double, value), "percent", help, option_parse_percent, \
	       NULL)
/* @value is an int or an enum, and gets the index in @names, which ends in NULL. */
#define OPT_CHOICE(s, l, value, names, help) \
	OPTION(OPTION_VALUE, s, l, value, NULL, help, option_parse_choice, names)
#define OPT_CALLBACK(s, l, value, arg, help, parse) \
	OPTION(OPTION_VALUE, s, l, value, arg, help, parse, NULL)
#define OPT_CALLBACK_OPTIONAL(s, l, value, arg, help, parse) \
	OPTION(OPTION_OPTIONAL_VALUE, s, l, value, arg, help, parse, NULL)
#define OPT_CALLBACK_USUAL(s, l, value, arg, help, parse) \
	OPTION(OPTION_USUAL_VALUE, s, l, value, arg, help, parse, NULL)
#define OPT_CALLBACK_FLAG(s, l, value, help, parse) \
	OPTION(OPTION_FLAG, s, l, value, NULL, help, parse, NULL)
/* An option of perf's that we lack: refused by name, and left out of the help. */
#define OPT_UNSUPPORTED(s, l) OPTION(OPTION_UNSUPPORTED, s, l, NULL, NULL, NULL, NULL, NULL)
#define OPT_HEADING(text) OPTION(OPTION_HEADING, 0, NULL, NULL, NULL, text, NULL, NULL)
#define OPT_END() OPTION(OPTION_END, 0, NULL, NULL, NULL, NULL, NULL, NULL)

struct command_line {
	const char *usage; /* one form a line */
	const struct option *options;
	bool stop_at_argument; /* what follows the first argument belongs to another program */
};

#define OPTIONS_WANT_HELP 1

/*
 * Parses argv[1..], and leaves the arguments in argv[0..*argc) with a NULL after them. As in perf,
 * short options bundle, a long one may be cut to a unique prefix, and flags have a --no- form.
 */
int options_parse(const struct command_line *spec, int *argc, char **argv, struct error *err);
void options_print_help(const struct command_line *spec, struct out *out);

#endif
