// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/stat.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>

#include "util/base/json.h"
#include "util/base/text.h"

#define VALUE_WIDTH 18
#define NAME_WIDTH 32
#define RATIO_WIDTH 38
#define INTERVALS_PER_HEADING 25
#define NO_TIME (-1.0)

static const char *const source_meanings[NR_SOURCES] = {
	[SOURCE_TRANSLATED] =
		"includes the translation and its stops, so it is not the program's own",
	[SOURCE_EXACT] = "counted in translated code, in user space",
	[SOURCE_INCOMPLETE] =
		"counted in translated code, in user space, but not in all of the run",
	[SOURCE_MODELLED] = "by a model of a branch predictor, not by this CPU's",
	[SOURCE_ESTIMATED] = "from the time of a native run, or from samples of it",
	[SOURCE_SAMPLED] = "the sum of the samples' periods",
};

struct stat_line {
	struct out *out;
	const struct stat_style *style;
	const struct counts *counts;
	const struct count *count;
	double seconds; /* of an interval's end, or NO_TIME */
	bool has_sources; /* where all is measured, the fields are perf's and no more */
};

static bool has_source(const struct counts *counts, enum count_source source)
{
	vec_for_each(count, &counts->list) {
		if (count->state == COUNT_KNOWN && count->source == source)
			return true;
	}
	return source == SOURCE_TRANSLATED && counts->times_are_translated;
}

static const char *source_of(const struct count *count)
{
	return count->state == COUNT_KNOWN ? count_source_names[count->source] : "";
}

static const char *absence_of(const struct count *count)
{
	return count->state == COUNT_NOT_COUNTED ? "<not counted>" : "<not supported>";
}

static double noise_percent(const struct running_mean *mean)
{
	return mean->value > 0 ? 100 * mean_error(mean) / mean->value : 0;
}

static double running_percent(const struct count *count)
{
	return count->enabled_ns > 0 ? 100 * count->running_ns / count->enabled_ns : 100;
}

static double running_ns(const struct stat_line *line)
{
	return line->count->running_ns / (double)MAX(line->counts->nr_runs, 1);
}

static void print_value(const struct stat_line *line, int width, bool grouped)
{
	const struct count *count = line->count;
	locale_t users = grouped ? newlocale(LC_NUMERIC_MASK, "", 0) : 0, ours;

	ours = uselocale(users);
	if (count->state == COUNT_KNOWN)
		out_printf(line->out, "%'*.*f", width, count->is_fraction ? 2 : 0,
			   count->mean.value);
	else
		out_printf(line->out, "%*s", width, absence_of(count));
	uselocale(ours);
	if (users)
		freelocale(users);
}

static void print_noise(struct out *out, const struct running_mean *mean)
{
	if (noise_percent(mean) > 0)
		out_printf(out, "  ( +-%6.2f%% )", noise_percent(mean));
}

static void print_padded(struct out *out, const char *text, int width)
{
	out_text(out, text);
	out_repeat(out, ' ', width - (long)strlen(text));
}

static void print_for_people(const struct stat_line *line)
{
	const struct count *count = line->count;
	struct count_ratio ratio = count_ratio(line->counts, count);
	struct out *out = line->out;
	char text[128] = "";

	if (line->seconds >= 0)
		out_printf(out, "%16.9f ", line->seconds);
	print_value(line, VALUE_WIDTH, line->style->big_numbers);
	out_char(out, ' ');
	print_padded(out, count->unit, 4);
	out_char(out, ' ');
	print_padded(out, count->name, NAME_WIDTH);
	if (ratio.kind == RATIO_PLAIN)
		snprintf(text, sizeof(text), " # %8.3f %s", ratio.value, ratio.unit);
	else if (ratio.kind != RATIO_NONE)
		snprintf(text, sizeof(text), " # %7.2f%c %s", ratio.value,
			 ratio.kind == RATIO_PERCENT ? '%' : ' ', ratio.unit);
	print_padded(out, text, RATIO_WIDTH);
	if (count->state == COUNT_KNOWN && count->source != SOURCE_MEASURED)
		out_printf(out, " [%s]", source_of(count));
	print_noise(out, &count->mean);
	if (count->running_ns < count->enabled_ns)
		out_printf(out, "  (%.2f%%)", running_percent(count));
}

static void print_separated(const struct stat_line *line)
{
	const struct count *count = line->count;
	struct count_ratio ratio = count_ratio(line->counts, count);
	const char *separator = line->style->separator;
	struct out *out = line->out;

	if (line->seconds >= 0)
		out_printf(out, "%.9f%s", line->seconds, separator);
	print_value(line, 0, false);
	out_str(out, separator);
	out_text(out, count->unit);
	out_str(out, separator);
	out_text(out, count->name);
	if (line->counts->nr_runs > 1)
		out_printf(out, "%s%.2f%%", separator, noise_percent(&count->mean));
	out_printf(out, "%s%.0f%s%.2f%s", separator, running_ns(line), separator,
		   running_percent(count), separator);
	if (ratio.kind != RATIO_NONE)
		out_printf(out, "%.*f", ratio.kind == RATIO_PLAIN ? 3 : 2, ratio.value);
	out_printf(out, "%s%s", separator, ratio.unit);
	if (line->has_sources)
		out_printf(out, "%s%s", separator, source_of(count));
}

static void print_json(const struct stat_line *line)
{
	const struct count *count = line->count;
	struct count_ratio ratio = count_ratio(line->counts, count);
	struct out *out = line->out;

	out_char(out, '{');
	if (line->seconds >= 0)
		out_printf(out, "\"interval\" : %.9f, ", line->seconds);
	if (count->state == COUNT_KNOWN)
		out_printf(out, "\"counter-value\" : \"%f\"",
			   count->is_fraction ? count->mean.value : round(count->mean.value));
	else
		out_printf(out, "\"counter-value\" : \"%s\"", absence_of(count));
	out_str(out, ", \"unit\" : ");
	out_json_string(out, count->unit);
	out_str(out, ", \"event\" : ");
	out_json_string(out, count->name);
	if (line->counts->nr_runs > 1)
		out_printf(out, ", \"variance\" : %.2f", noise_percent(&count->mean));
	out_printf(out, ", \"event-runtime\" : %.0f, \"pcnt-running\" : %.2f", running_ns(line),
		   running_percent(count));
	out_printf(out, ", \"metric-value\" : \"%f\", \"metric-unit\" : \"%s\"", ratio.value,
		   ratio.unit);
	if (line->has_sources)
		out_printf(out, ", \"source\" : \"%s\"", source_of(count));
	out_char(out, '}');
}

static void print_lines(struct out *out, const struct stat_style *style,
			const struct counts *counts, double seconds)
{
	struct stat_line line = { out, style, counts, .seconds = seconds };

	for (int source = SOURCE_MEASURED + 1; source < NR_SOURCES; source++)
		line.has_sources |= has_source(counts, source);
	vec_for_each(count, &counts->list) {
		line.count = count;
		if (style->json)
			print_json(&line);
		else if (style->separator)
			print_separated(&line);
		else
			print_for_people(&line);
		out_char(out, '\n');
	}
}

static void print_each_time(struct out *out, const struct counts *counts, int decimals)
{
	int indent = VALUE_WIDTH -
		     snprintf(NULL, 0, "%.*f", decimals, counts->elapsed_ns.value / NSEC_PER_SEC);

	out_printf(out, "%*s# Table of individual measurements:\n", indent, "");
	vec_for_each(ns, &counts->each_elapsed_ns) {
		double apart = *ns - counts->elapsed_ns.value;

		out_printf(out, "%*.*f (%+.*f) ", VALUE_WIDTH, decimals, *ns / NSEC_PER_SEC,
			   decimals, apart / NSEC_PER_SEC);
		out_repeat(out, '#', 1 + lround(20 * fabs(apart) / MAX(*ns, 1.0)));
		out_char(out, '\n');
	}
	out_printf(out, "\n%*s# Final result:\n", indent, "");
}

static void print_seconds(struct out *out, const struct running_mean *ns, const char *what,
			  const char *mark)
{
	out_printf(out, "%*.9f seconds %s%s\n", VALUE_WIDTH, ns->value / NSEC_PER_SEC, what, mark);
}

static void print_times(struct out *out, const struct stat_style *style,
			const struct counts *counts)
{
	const char *mark = counts->times_are_translated ? " [translated]" : "";
	double error = mean_error(&counts->elapsed_ns) / NSEC_PER_SEC;
	/* Three digits of the error. */
	int decimals = error > 0 ? (int)CLAMP(ceil(-log10(error)), 0.0, 7.0) + 2 : 9;

	if (counts->nr_runs > 1) {
		if (style->table)
			print_each_time(out, counts, decimals);
		out_printf(out, "%*.*f +- %.*f seconds time elapsed%s", VALUE_WIDTH, decimals,
			   counts->elapsed_ns.value / NSEC_PER_SEC, decimals, error, mark);
		print_noise(out, &counts->elapsed_ns);
		out_char(out, '\n');
		return;
	}
	print_seconds(out, &counts->elapsed_ns, "time elapsed", mark);
	if (!counts->user_ns.nr)
		return;
	out_char(out, '\n');
	print_seconds(out, &counts->user_ns, "user", mark);
	print_seconds(out, &counts->system_ns, "sys", mark);
	out_char(out, '\n');
}

static void print_legend(struct out *out, const struct counts *counts)
{
	bool any = false;

	for (int source = SOURCE_MEASURED + 1; source < NR_SOURCES; source++) {
		if (!has_source(counts, source))
			continue;
		out_printf(out, " [%s]%*s%s\n", count_source_names[source],
			   12 - (int)strlen(count_source_names[source]), "",
			   source_meanings[source]);
		any = true;
	}
	if (any)
		out_char(out, '\n');
}

void print_stat(struct out *out, const struct stat_style *style, const char *subject,
		const struct counts *counts)
{
	if (!stat_style_is_for_people(style)) {
		print_lines(out, style, counts, NO_TIME);
		return;
	}
	out_str(out, "\n Performance counter stats for ");
	out_text(out, subject);
	if (counts->nr_runs > 1)
		out_printf(out, " (%" PRIu64 " runs)", counts->nr_runs);
	out_str(out, ":\n\n");
	print_lines(out, style, counts, NO_TIME);
	if (counts->list.nr)
		out_char(out, '\n');
	if (counts->elapsed_ns.nr) {
		print_times(out, style, counts);
		out_char(out, '\n');
	}
	print_legend(out, counts);
}

void print_stat_interval(struct out *out, const struct stat_style *style, u64 number, u64 ns,
			 const struct counts *counts)
{
	if (stat_style_is_for_people(style) && number % INTERVALS_PER_HEADING == 0)
		out_str(out, "#           time             counts unit events\n");
	print_lines(out, style, counts, (double)ns / NSEC_PER_SEC);
}
