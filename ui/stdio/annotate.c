// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/stdio/annotate.h"

#include "ui/format.h"
#include "ui/source-table.h"
#include "ui/stdio/table.h"
#include "util/base/text.h"

struct source_share {
	struct {
		const char *file;
		uintptr_t line;
	} key;
	double percent;
};

static const char *shown_path(const struct listing *listing, const char *path)
{
	return listing->options->full_paths ? path : path_basename(path);
}

static int by_share(const void *left, const void *right)
{
	const struct source_share *a = left, *b = right;
	int order = COMPARE(b->percent, a->percent) ?: strcmp(a->key.file, b->key.file);

	return order ?: COMPARE(a->key.line, b->key.line);
}

static void print_source_summary(struct pager *pager, const struct listing *listing)
{
	HASH(struct source_share) shares = { 0 };
	struct styled text = { 0 };

	vec_for_each(line, &listing->annotation->lines)
		if (line->kind == LINE_INSTRUCTION && line->own.line)
			hash_get(&shares, { line->own.file, line->own.line })->percent +=
				listing_time_percent(listing, line);
	vec_sort(&shares, by_share);

	out_str(&pager->out, "Sorted summary for file ");
	out_text(&pager->out, binary_path(listing->annotation->function.binary));
	out_str(&pager->out, "\n----------------------------------------------\n\n");
	vec_for_each(share, &shares) {
		if (share->percent < WARM_PERCENT)
			break;
		out_printf(styled_as(&text, style_of_percent(share->percent)), " %7.2f ",
			   share->percent);
		out_text(&text.text, shown_path(listing, share->key.file));
		out_printf(&text.text, ":%" PRIuPTR, share->key.line);
		styled_print(&text, &pager->out, pager->colour);
	}
	out_char(&pager->out, '\n');
	hash_free(&shares);
	styled_free(&text);
}

/* Gives the width of the figures. */
static size_t print_heading(struct pager *pager, const struct listing *listing, struct styled *text)
{
	const struct annotation *annotation = listing->annotation;
	size_t time = annotator_time_event(annotation->annotator), margin, width;

	listing_scopes(listing, text);
	styled_print(text, &pager->out, pager->colour);
	listing_titles(listing, text);
	margin = styled_columns(text);
	out_str(styled_as(text, STYLE_NORMAL), " |\tSource code & Disassembly of ");
	out_text(&text->text, shown_path(listing, binary_path(annotation->function.binary)));
	out_str(&text->text, " for ");
	out_text(&text->text, annotation->annotator->name);
	out_printf(&text->text, " (%" PRIu64 " samples, percent: %s)",
		   annotation->hits[time == NO_EVENT ? 0 : time].samples,
		   listing_percent_type(listing->options));
	width = styled_columns(text);
	styled_print(text, &pager->out, pager->colour);
	out_repeat(&pager->out, '-', (long)width);
	out_char(&pager->out, '\n');
	return margin;
}

static void print_with_addresses(struct pager *pager, struct listing *listing, bool locations)
{
	const struct annotation *annotation = listing->annotation;
	struct styled text = { 0 };
	size_t margin;

	listing_lay_out(listing, LISTING_ANY_WIDTH);
	margin = print_heading(pager, listing, &text);
	styled_pad(&text, margin);
	out_printf(&text.text, " : %016" PRIx64 " <", annotation->function.start);
	listing_print_name(listing, styled_as(&text, STYLE_NAME));
	styled_add(&text, STYLE_NORMAL, ">: ");
	listing_print_ipc(annotation, &text.text);
	styled_print(&text, &pager->out, pager->colour);

	vec_for_each(line, &annotation->lines) {
		if (line->kind == LINE_SOURCE && listing->options->hide_source)
			continue;
		listing_figures(listing, line, &text);
		styled_add(&text, STYLE_NORMAL, " : ");
		if (line->kind == LINE_SOURCE) {
			out_printf(styled_as(&text, STYLE_SOURCE), "%-4u ", line->own.line);
		} else {
			styled_add(&text, STYLE_NORMAL, "  ");
			listing_label(listing, line, &text);
			styled_add(&text, STYLE_NORMAL, "   ");
		}
		listing_code(listing, line, &text);
		if (locations && line->own.line &&
		    listing_time_percent(listing, line) >= WARM_PERCENT) {
			styled_add(&text, STYLE_SOURCE, " // ");
			out_text(&text.text, shown_path(listing, line->own.file));
			out_printf(&text.text, ":%u", line->own.line);
		}
		styled_print(&text, &pager->out, pager->colour);
	}
	styled_free(&text);
}

static void print_remarks(struct out *out, const struct annotator *annotator)
{
	struct arena arena = { 0 };
	string_vec lines = { 0 };

	listing_describe(&lines, &arena, annotator);
	if (annotator->stacks->ranges.nr)
		describe_counters(&lines, &arena, annotator->stacks);
	vec_for_each(line, &lines) {
		out_str(out, "# ");
		out_text(out, *line);
		out_char(out, '\n');
	}
	vec_free(&lines);
	arena_free(&arena);
}

static void print_annotation(struct pager *pager, const struct annotation *annotation,
			     const struct explanation *findings,
			     const struct annotate_options *options, enum annotate_layout layout)
{
	struct listing_options style = options->listing;
	struct listing listing = { .annotation = annotation,
				   .options = &style,
				   .findings = findings };

	style.verbose = options->view.verbose > 0;
	if (options->source_summary)
		print_source_summary(pager, &listing);
	if (layout == LAYOUT_STDIO) {
		style.raw = style.addresses = listing.zeroes = true;
		print_with_addresses(pager, &listing, options->source_summary);
	} else {
		listing_print(&listing, &pager->out, pager->colour);
	}
	listing_free(&listing);
}

/* If nothing could be shown, the hottest code's problem is the error. Frees @problems. */
static int report_problems(struct notes *problems, bool shown, struct notes *notes,
			   struct error *err)
{
	if (!shown && problems->nr)
		error_format(err, "%s", problems->lines[0]);
	for (size_t i = shown ? 0 : 1; i < problems->nr; i++)
		notes_add(notes, "%s", problems->lines[i]);
	notes_free(problems);
	return shown ? 0 : -1;
}

static int print_source_views(struct pager *pager, struct annotate *annotate,
			      const struct annotate_options *options, struct error *err)
{
	const struct table_style style = { .colour = pager->colour };
	struct listing_options listing = options->listing;
	struct notes problems = { 0 };
	bool any = false;

	listing.verbose = options->view.verbose > 0;
	vec_for_each(group, &annotate->groups) {
		vec_for_each(function, &(*group)->functions) {
			struct table *table;

			if (pager->out.errnum || !function->chosen)
				continue;
			table = source_table_new(*group, function, &listing,
						 &annotate->view.profile->notes, err);
			if (!table) {
				notes_add(&problems, "%s", err->text);
				continue;
			}
			/* They are the same for all. */
			if (any) {
				out_char(&pager->out, '\n');
				table->remarks.nr = 0;
				table->heading.nr = 1;
			}
			any = true;
			stdio_print_table(table, &style, &pager->out);
			table_free(table);
		}
	}
	return report_problems(&problems, any, &annotate->view.profile->notes, err);
}

int print_annotations(struct pager *pager, struct annotate *annotate,
		      const struct annotate_options *options, enum annotate_layout layout,
		      struct error *err)
{
	bool with_source = !options->listing.hide_source || options->source_summary;
	struct notes *notes = &annotate->view.profile->notes, problems = { 0 };
	const struct annotator *described = NULL;

	if (options->source_view)
		return print_source_views(pager, annotate, options, err);
	vec_for_each(group, &annotate->groups) {
		vec_for_each(function, &(*group)->functions) {
			struct annotation *annotation;

			if (pager->out.errnum || !function->chosen)
				continue;
			annotation = annotation_new(*group, function, with_source, err);
			if (!annotation) {
				notes_add(&problems, "%s", err->text);
				continue;
			}
			if (described)
				out_char(&pager->out, '\n');
			if (described != *group)
				print_remarks(&pager->out, *group);
			described = *group;
			print_annotation(pager, annotation, view_findings(&annotate->view), options,
					 layout);
			annotate_note_sources(annotation, notes);
			annotation_free(annotation);
		}
	}
	return report_problems(&problems, described, notes, err);
}
