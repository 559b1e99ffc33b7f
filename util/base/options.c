// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/options.h"

#include <limits.h>

#include "util/base/text.h"

#define HELP_COLUMN 30

#define for_each_option(option, spec) \
	for (const struct option *option = (spec)->options; option->kind != OPTION_END; option++)

int option_parse_bool(const struct option *option, const char *arg, bool negated, struct error *err)
{
	*(bool *)option->value = !negated;
	return 0;
}

int option_parse_count(const struct option *option, const char *arg, bool negated,
		       struct error *err)
{
	int *count = option->value;

	*count = negated ? 0 : *count + 1;
	return 0;
}

int option_parse_string(const struct option *option, const char *arg, bool negated,
			struct error *err)
{
	*(const char **)option->value = arg;
	return 0;
}

int option_parse_append(const struct option *option, const char *arg, bool negated,
			struct error *err)
{
	string_vec *list = option->value;

	vec_push(list, arg);
	return 0;
}

int option_parse_uint(const struct option *option, const char *arg, bool negated, struct error *err)
{
	u64 value;

	if (!parse_u64(arg, &value) || value > INT_MAX)
		return error_set(err, "'%s' is not a whole number from 0 to %d", arg, INT_MAX);
	*(unsigned int *)option->value = value;
	return 0;
}

int option_parse_percent(const struct option *option, const char *arg, bool negated,
			 struct error *err)
{
	char *number = xstrndup(arg, strlen(arg) - ends_with(arg, "%"));
	double *percent = option->value;
	bool valid = parse_double(number, percent) && *percent >= 0 && *percent <= 100;

	free(number);
	return valid ? 0 :
		       error_set(err, "'%s' is not a percentage from 0 to 100, such as 2.5", arg);
}

int option_parse_choice(const struct option *option, const char *arg, bool negated,
			struct error *err)
{
	const char *const *names = option->data;
	int nr;

	for (nr = 0; names[nr]; nr++) {
		if (!strcasecmp(names[nr], arg)) {
			memcpy(option->value, &nr, sizeof(nr));
			return 0;
		}
	}
	return error_unknown_name(err, "value", arg, names, nr);
}

struct parser {
	const struct command_line *spec;
	char **next; /* the words not yet read */
	struct error *err;
};

static int apply(struct parser *parser, const struct option *option, const char *spelling,
		 const char *arg, bool negated)
{
	if (option->kind == OPTION_UNSUPPORTED)
		return error_set(parser->err,
				 "perf's option %s is not supported; -h lists those that are",
				 spelling);
	if (arg && (option->kind == OPTION_FLAG || negated))
		return error_set(parser->err, "%s takes no value", spelling);
	if (!arg && option->kind == OPTION_VALUE) {
		if (!*parser->next)
			return error_set(parser->err, "%s needs a value", spelling);
		arg = *parser->next++;
	}
	if (!arg && !negated && option->kind == OPTION_USUAL_VALUE && *parser->next &&
	    **parser->next != '-')
		arg = *parser->next++;
	if (option->parse(option, arg, negated, parser->err) < 0)
		return error_prefix(parser->err, "%s", spelling);
	return 0;
}

static int parse_short(struct parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		const char spelling[] = { '-', *letters, '\0' };
		const struct option *found = NULL;

		for_each_option(option, parser->spec) {
			if (option->short_name == *letters && !found)
				found = option;
		}
		if (!found && *letters == 'h')
			return OPTIONS_WANT_HELP;
		if (!found)
			return error_set(parser->err, "unknown option '%s'; -h lists the options",
					 spelling);
		if (found->kind != OPTION_FLAG)
			return apply(parser, found, spelling, letters[1] ? letters + 1 : NULL,
				     false);
		if (apply(parser, found, spelling, NULL, false) < 0)
			return -1;
	}
	return 0;
}

enum match { MATCH_NONE, MATCH_PREFIX, MATCH_NEGATED, MATCH_EXACT };

static enum match match_long(const struct option *option, const char *name, bool *negated)
{
	const char *own = option->long_name;

	*negated = false;
	if (!own)
		return MATCH_NONE;
	if (starts_with(own, name))
		return strcmp(own, name) ? MATCH_PREFIX : MATCH_EXACT;
	if (option->kind == OPTION_VALUE)
		return MATCH_NONE;
	*negated = true;
	if (starts_with(own, "no-") && !strcmp(own + 3, name))
		return MATCH_NEGATED;
	if (starts_with(name, "no-") && starts_with(own, name + 3))
		return strcmp(own, name + 3) ? MATCH_PREFIX : MATCH_NEGATED;
	return MATCH_NONE;
}

static int unknown_long(struct parser *parser, const char *spelling)
{
	struct arena arena = { 0 };
	string_vec names = { 0 };

	for_each_option(option, parser->spec) {
		if (option->long_name && option->kind != OPTION_UNSUPPORTED)
			vec_push(&names, arena_printf(&arena, "--%s", option->long_name));
	}
	error_unknown_name(parser->err, "option", spelling, names.v, names.nr);
	vec_free(&names);
	arena_free(&arena);
	return -1;
}

static int parse_long(struct parser *parser, const char *spelling, const char *arg)
{
	const struct option *found = NULL, *rival = NULL;
	enum match best = MATCH_NONE;
	bool found_negated = false;

	if (!strcmp(spelling, "--help"))
		return OPTIONS_WANT_HELP;
	for_each_option(option, parser->spec) {
		bool negated;
		enum match match = match_long(option, spelling + 2, &negated);

		if (match > best) {
			best = match;
			found = option;
			found_negated = negated;
		} else if (match == MATCH_PREFIX &&
			   strcmp(option->long_name, found->long_name) != 0) {
			rival = option;
		}
	}
	if (!found)
		return unknown_long(parser, spelling);
	if (best == MATCH_PREFIX && rival)
		return error_set(parser->err, "%s is ambiguous: it could be --%s or --%s", spelling,
				 found->long_name, rival->long_name);
	return apply(parser, found, spelling, arg, found_negated);
}

static int parse_option(struct parser *parser, const char *word)
{
	const char *equals = strchrnul(word, '=');
	char *spelling;
	int ret;

	if (word[1] != '-')
		return parse_short(parser, word + 1);
	spelling = xstrndup(word, equals - word);
	ret = parse_long(parser, spelling, *equals ? equals + 1 : NULL);
	free(spelling);
	return ret;
}

int options_parse(const struct command_line *spec, int *argc, char **argv, struct error *err)
{
	struct parser parser = { .spec = spec, .next = argv + 1, .err = err };
	bool only_arguments = false;

	*argc = 0;
	while (*parser.next) {
		char *word = *parser.next++;
		int ret;

		if (only_arguments || word[0] != '-' || !word[1]) {
			argv[(*argc)++] = word;
			only_arguments |= spec->stop_at_argument;
		} else if (!strcmp(word, "--")) {
			only_arguments = true;
		} else {
			ret = parse_option(&parser, word);
			if (ret)
				return ret;
		}
	}
	argv[*argc] = NULL;
	return 0;
}

static void print_names(const struct option *option, struct out *out)
{
	if (option->short_name)
		out_printf(out, "    -%c%s", option->short_name, option->long_name ? ", " : "");
	else
		out_repeat(out, ' ', 8);
	if (option->long_name)
		out_printf(out, "--%s", option->long_name);

	if (option->parse == option_parse_choice) {
		const char *const *names = option->data;

		for (size_t i = 0; names[i]; i++)
			out_printf(out, "%c%s", i ? '|' : ' ', names[i]);
	} else if (option->kind == OPTION_VALUE) {
		out_printf(out, " <%s>", option->arg_name);
	} else if (option->kind == OPTION_OPTIONAL_VALUE) {
		out_printf(out, "[=<%s>]", option->arg_name);
	} else if (option->kind == OPTION_USUAL_VALUE) {
		out_printf(out, " [<%s>]", option->arg_name);
	}
}

void options_print_help(const struct command_line *spec, struct out *out)
{
	struct out names = { 0 };

	out_str(out, "Usage: ");
	for (const char *c = spec->usage; *c; c++) {
		out_char(out, *c);
		if (*c == '\n')
			out_str(out, "   or: ");
	}
	out_str(out, spec->options->kind == OPTION_HEADING ? "\n" : "\n\n");

	for_each_option(option, spec) {
		if (option->kind == OPTION_HEADING)
			out_printf(out, "\n%s\n", option->help);
		if (option->kind == OPTION_HEADING || option->kind == OPTION_UNSUPPORTED)
			continue;
		names.len = 0;
		print_names(option, &names);
		if (names.len + 2 > HELP_COLUMN)
			out_printf(out, "%s\n%*s%s\n", out_string(&names), HELP_COLUMN, "",
				   option->help);
		else
			out_printf(out, "%-*s%s\n", HELP_COLUMN, out_string(&names), option->help);
	}
	out_free(&names);
}
