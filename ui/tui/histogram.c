// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/tui/histogram.h"

#include <math.h>

#define MAX_BARS 64
#define MAX_BAR_WIDTH 4
#define EIGHTHS 8
#define SHARE_BAR_WIDTH 20

struct bar {
	u64 cycles; /* the fewest that it stands for */
	u64 count;
};

static void fill_bars(struct bar *bars, int nr, const struct block_detail *detail)
{
	u64 low = MAX(detail->histogram.v[0].cycles, 1),
	    end = vec_last(&detail->histogram)->cycles + 1;
	int at = 0;

	bars[0] = (struct bar){ detail->histogram.v[0].cycles, 0 };
	for (int i = 1; i < nr; i++) {
		/* The rest of the span in equal ratios, but no bar narrower than one cycle. */
		double ratio = pow((double)end / (double)low, 1.0 / (nr - i + 1));

		low = MAX(low + 1, (u64)((double)low * ratio));
		bars[i] = (struct bar){ low, 0 };
	}
	vec_for_each(bin, &detail->histogram) {
		while (at + 1 < nr && bars[at + 1].cycles <= bin->cycles)
			at++;
		bars[at].count += bin->count;
	}
}

/* The slowest pass ends the axis, so that a far peak has its number. */
static void add_labels(struct styled *line, const struct bar *bars, int nr, int step, u64 most)
{
	char *last = xasprintf("%" PRIu64, most);
	int last_at = MAX(MIN((nr - 1) * step, nr * step - (int)strlen(last)), 0);
	for (int i = 0; i < nr - 1; i++) {
		int used = (int)line->text.len;

		if (i && used + (step > 2 ? 1 : 2) > i * step)
			continue;
		styled_pad(line, i * step);
		out_dec(&line->text, bars[i].cycles, 0, ' ');
		if ((int)line->text.len >= last_at)
			line->text.len = used;
	}
	styled_pad(line, last_at);
	out_str(&line->text, last);
	free(last);
}

void histogram_draw(struct text *text, const struct block_detail *detail, int width, int height)
{
	static const char *const levels[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	u64 span = vec_last(&detail->histogram)->cycles - detail->histogram.v[0].cycles + 1,
	    most = 1;
	int room = CLAMP(width, 1, MAX_BARS), nr = (int)CLAMP(span, 1, (u64)room);
	int step = CLAMP(width / nr, 1, MAX_BAR_WIDTH), thickness = step > 2 ? step - 1 : step;
	struct bar bars[MAX_BARS] = { 0 };

	fill_bars(bars, nr, detail);
	for (int i = 0; i < nr; i++)
		most = MAX(most, bars[i].count);
	for (int row = height - 1; row >= 0; row--) {
		struct out *out = styled_as(text_add(text), STYLE_GRAPH);

		for (int i = 0; i < nr; i++) {
			double share = sqrt((double)bars[i].count / (double)most);
			int level = (int)ceil(share * height * EIGHTHS) - row * EIGHTHS;

			repeat_symbol(out, levels[CLAMP(level, 0, EIGHTHS)], thickness);
			out_repeat(out, ' ', step - thickness);
		}
	}
	add_labels(text_add(text), bars, nr, step, vec_last(&detail->histogram)->cycles);
}

static void add_share(struct styled *line, double percent)
{
	int filled = (int)ceil(percent * SHARE_BAR_WIDTH / 100);

	out_printf(styled_as(line, STYLE_NORMAL), " %6.2f%% ", percent);
	repeat_symbol(styled_as(line, STYLE_GRAPH), "█", filled);
	out_repeat(&line->text, ' ', SHARE_BAR_WIDTH - filled);
}

void histogram_tabulate(struct text *text, const struct block_detail *detail)
{
	const struct cycle_count *bin = detail->histogram.v, *end = bin + detail->histogram.nr;
	const struct pass_stats *stats = &detail->block.stats;

	out_printf(styled_as(text_add(text), STYLE_STRONG), "%11s %7s %*s", "Cycles", "Passes",
		   SHARE_BAR_WIDTH + 8, "Time");
	while (bin < end) {
		struct styled *line = text_add(text);
		u64 first = bin->cycles, last = first, limit = 1;
		double passes = 0, cycles = 0;
		char *label;

		while (limit <= first)
			limit *= 2;
		for (; bin < end && bin->cycles < limit; bin++) {
			passes += (double)bin->count;
			cycles += (double)bin->count * (double)bin->cycles;
			last = bin->cycles;
		}
		label = first == last ? xasprintf("%" PRIu64, first) :
					xasprintf("%" PRIu64 "-%" PRIu64, first, last);
		styled_cell(line, STYLE_NORMAL, label, 11);
		free(label);
		add_share(line, percent_of(passes, (double)stats->timed));
		add_share(line, percent_of(cycles, stats->cycles));
	}
}
