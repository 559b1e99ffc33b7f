// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/inlined-chain.h"

#include "util/base/text.h"
#include "util/sym/short-name.h"

void print_source_line(struct out *out, const struct source_line *line)
{
	out_text(out, line->file ? path_basename(line->file) : "??");
	out_char(out, ':');
	out_dec(out, line->line, 0, ' ');
}

void print_frame_name(struct out *out, const struct source_frame *frame, bool verbose)
{
	if (verbose)
		out_text(out, frame->function);
	else
		print_short_name(out, frame->name);
}

bool print_inlined_chain(struct out *out, struct place place, bool verbose)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t nr = place_frames(place, frames);

	if (nr < 2)
		return false;
	for (size_t i = nr; i--;) {
		if (frames[i].function) {
			out_str(out, " > ");
			print_frame_name(out, &frames[i], verbose);
			out_char(out, ' ');
		}
		print_source_line(out, &frames[i].source);
	}
	return true;
}

struct place inlined_place_of(const struct code_reader *code, struct range_key block)
{
	struct place found = range_end(&block), at = { block.binary, block.start };
	struct source_line line;
	struct insn insn;

	if (place_is_inlined(found) || !place_line(found, &line))
		return found;
	for (; at.address >= block.start && at.address < block.end &&
	       code_decode(code, at.address, &insn);
	     at.address += insn.length) {
		if (place_is_inlined(at))
			found = at;
	}
	return found;
}
