/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How an annotation reads, in either renderer: columns of figures, and beside them the code. */
#ifndef BRPERF_UI_LISTING_H
#define BRPERF_UI_LISTING_H

#include "ui/styled.h"
#include "util/explain/explain.h"
#include "util/profile/annotation.h"

enum hits_shown { SHOW_PERCENT, SHOW_PERIOD, SHOW_SAMPLES };
enum offsets_shown { OFFSETS_OF_TARGETS, OFFSETS_OF_CALLS, OFFSETS_OF_ALL };

/* Zeroed is the default. */
struct listing_options {
	enum hits_shown hits;
	enum offsets_shown offsets;
	bool global; /* percentages are of the recording, not of the function */
	bool by_samples; /* and of samples, not of their periods */
	bool hide_source;
	bool line_numbers;
	bool addresses; /* in place of offsets */
	bool raw; /* operands as a disassembler gives them */
	bool bytes;
	bool jump_counts;
	bool hide_arrows;
	bool min_max;
	bool full_paths;
	bool graded; /* see COUNTERS_GRADED */
	bool verbose; /* counters as averages, and the uncertainty of estimates */
};

enum figure_kind {
	FIGURE_HITS,
	FIGURE_SHARE,
	FIGURE_IPC,
	FIGURE_CYCLES,
	FIGURE_ERROR,
	FIGURE_COUNTERS,
};

struct figure {
	enum figure_kind kind;
	size_t event;
	const char *scope; /* above the title: "Local" or "Global" for a share; may be empty */
	char title[32]; /* safe for a terminal */
	int width;
};

struct listing {
	const struct annotation *annotation;
	const struct listing_options *options;
	const struct explanation *findings; /* to show beside their instructions; may be NULL */
	VEC(struct figure) figures;
	int label_width, bytes_width;
	bool zeroes; /* print 0.00 where an instruction has no samples */
	struct out cell;
};

#define LISTING_ANY_WIDTH 0
#define NOTE_MISSING_SOURCES \
	"cannot find sources of %s; if they have moved, name the folder with --prefix"

/* Chooses the columns: those that leave room for the code in @width. Call it after any change. */
void listing_lay_out(struct listing *listing, int width);
void listing_free(struct listing *listing);

/* These append to @text. */
void listing_scopes(const struct listing *listing, struct styled *text);
void listing_titles(const struct listing *listing, struct styled *text);
void listing_figures(struct listing *listing, const struct annotation_line *line,
		     struct styled *text);
/* The offset, or the number of a source line. */
void listing_label(const struct listing *listing, const struct annotation_line *line,
		   struct styled *text);
/* The instruction, with any finding there; or the source. */
void listing_code(const struct listing *listing, const struct annotation_line *line,
		  struct styled *text);

/* One column that shows where a branch goes: an arrow, or a space. */
const char *listing_direction(const struct annotation_line *line);
/* In percent of the function or of the recording, as the options say. */
double listing_percent(const struct listing *listing, const struct annotation_line *line,
		       size_t event);
/* The same for its time; if nothing tells that, for the first event. */
double listing_time_percent(const struct listing *listing, const struct annotation_line *line);
/* "local period" */
const char *listing_percent_type(const struct listing_options *options);
void listing_print_name(const struct listing *listing, struct out *out);
/* Appends "(Average IPC: 3.58, IPC Coverage: 100.0%)", if there are cycles. */
void listing_print_ipc(const struct annotation *annotation, struct out *out);
/* Appends lines, kept in @arena and not yet safe for a terminal, on where the figures come from. */
void listing_describe(string_vec *lines, struct arena *arena, const struct annotator *annotator);
/* Appends "Samples: 400 of event 'cycles', Event count (approx.): 12800". */
void listing_print_samples(const struct annotator *annotator, struct out *out);

/* The whole of it, as --stdio2 has it. */
void listing_print(struct listing *listing, struct out *out, bool colour);

#endif
