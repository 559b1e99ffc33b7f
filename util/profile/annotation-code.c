// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of an annotation: instructions, and the source between them. */
#include "util/base/compare.h"
#include "util/base/text.h"
#include "util/profile/annotation.h"
#include "util/sym/source.h"

#define MAX_FUNCTION_SIZE (4 << 20)
#define MAX_CONTEXT_LINES 4

/* The addresses at which the recording shows that an instruction starts, in order. */
static void find_anchors(const struct annotation *annotation, u64_vec *anchors)
{
	const struct function *function = &annotation->function;
	size_t nr;
	const struct range *ranges = profile_ranges_in(annotation->annotator->stacks,
						       function->binary, function->start,
						       function->end, &nr);

	for (size_t i = 0; i < nr; i++) {
		vec_push(anchors, ranges[i].key.start);
		vec_push(anchors, ranges[i].key.end);
	}
	for (size_t event = 0; event < annotator_nr_sampled(annotation->annotator); event++) {
		const struct hit *hits =
			profile_hits_in(annotator_sampled(annotation->annotator, event),
					function->binary, function->start, function->end, &nr);

		for (size_t i = 0; i < nr; i++)
			vec_push(anchors, hits[i].key.address);
	}
	vec_push(anchors, UINT64_MAX);
	vec_sort(anchors, compare_u64);
}

static const char *name_of(struct annotation *annotation, u64 address)
{
	struct binary *binary = annotation->function.binary;
	const struct symbol *symbol = binary_symbol_at(binary, address);

	if (!symbol)
		return NULL;
	if (address == symbol->start)
		return symbol_name(binary, symbol);
	return arena_printf(&annotation->arena, "%s+0x%" PRIx64, symbol_name(binary, symbol),
			    address - symbol->start);
}

static void cut_last_operand(char *operands)
{
	char *space = strrchr(operands, ' ');

	*(space ? space + 1 : operands) = '\0';
}

static void drop_spaces_after_commas(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++)
		if (*from != ' ' || to == text || to[-1] != ',')
			*to++ = *from;
	*to = '\0';
}

static void add_instruction(struct annotation *annotation, u64 address, const u8 *code,
			    const struct insn *insn)
{
	struct annotation_line *line = vec_add(&annotation->lines);
	struct insn_text text;

	line->address = address;
	line->insn = *insn;
	memcpy(line->bytes, code, insn->length);
	insn_print(annotation->annotator->printer, annotation->arch, code, insn->length, address,
		   &text);
	if (text.needless_suffix)
		text.mnemonic[strlen(text.mnemonic) - 1] = '\0';
	if (insn_has_target(insn)) {
		cut_last_operand(text.operands);
		line->name = name_of(annotation, insn->target);
	} else if (insn->has_reference && strcmp(text.mnemonic, "adrp") != 0) {
		/* What starts adrp's page is not what the code is after. */
		line->name = name_of(annotation, insn->reference);
	}
	if (annotation->arch != INSN_ARCH_ARM64)
		drop_spaces_after_commas(text.operands);
	line->text = arena_strdup(&annotation->arena, text.mnemonic);
	line->operands = arena_strdup(&annotation->arena, text.operands);
}

static void add_gap(struct annotation *annotation, u64 address, const char *why)
{
	if (!annotation->lines.nr || vec_last(&annotation->lines)->text != why)
		vec_push(&annotation->lines, (struct annotation_line){
						     .kind = LINE_GAP,
						     .address = address,
						     .text = why,
					     });
}

/*
 * A sweep from the start. What follows a jump may be data, so there an instruction that would
 * swallow an anchor is not believed. Elsewhere it is: code does jump over lock prefixes.
 */
static size_t sweep(struct annotation *annotation, const u64 *anchor, u64 end)
{
	struct place at = { annotation->function.binary, annotation->function.start };
	bool reached = true;
	size_t decoded = 0;

	while (at.address < end) {
		u8 code[INSN_MAX_LENGTH];
		size_t size = profile_read_code(annotation->annotator->profile, at, code,
						sizeof(code));
		struct insn insn;
		u64 step;

		for (; *anchor <= at.address; anchor++)
			reached |= *anchor == at.address;
		step = *anchor - at.address;
		if (!size) {
			add_gap(annotation, at.address, "(code that was not kept)");
		} else if (!insn_decode(annotation->arch, code, size, at.address, &insn) ||
			   (!reached && insn.length > step)) {
			add_gap(annotation, at.address, "(data)");
			step = MIN(step, insn.length);
			reached = false;
		} else {
			add_instruction(annotation, at.address, code, &insn);
			step = insn.length;
			reached &= insn_falls_through(&insn) || insn_is_call(&insn);
			decoded++;
		}
		at.address += MIN(step, end - at.address);
	}
	return decoded;
}

int annotation_disassemble(struct annotation *annotation, struct error *err)
{
	const struct function *function = &annotation->function;
	u64 end = function->start + MIN(function->end - function->start, MAX_FUNCTION_SIZE);
	const char *problem;
	u64_vec anchors = { 0 };
	size_t decoded;

	find_anchors(annotation, &anchors);
	decoded = sweep(annotation, anchors.v, end);
	vec_free(&anchors);
	if (end < function->end)
		add_gap(annotation, end, "(the rest is left out: the function is over 4 MiB)");
	if (decoded)
		return 0;

	problem = binary_problem(function->binary);
	if (problem)
		return error_set(err, "%s", problem);
	if (annotation->arch == INSN_ARCH_NONE)
		return error_set(err,
				 "cannot disassemble %s: only x86-64, i386 and arm64 are known",
				 binary_path(function->binary));
	return error_set(err,
			 "%s has no code at 0x%" PRIx64 "; --binary supplies the recorded file",
			 binary_path(function->binary), function->start);
}

struct source_mark {
	struct source_key {
		const char *file;
		uintptr_t line;
	} key;
	bool shown;
};

struct interleaver {
	struct annotation *annotation;
	HASH(struct source_mark) with_code;
};

static const char *source_text(struct annotation *annotation, const char *file, u32 number)
{
	return sources_line(annotation->annotator->sources, annotation->function.binary, file,
			    number);
}

static void add_source_line(struct annotation *annotation, const struct annotation_line *owner,
			    const char *file, u32 number, bool inlined)
{
	const char *text = source_text(annotation, file, number);
	struct annotation_line *line = vec_add(&annotation->lines);

	if (!text) {
		annotation->missing_source = annotation->missing_source ?: file;
		text = arena_printf(&annotation->arena, "%s:%u", path_basename(file), number);
	}
	text += strspn(text, " \t");
	if (strchr(text, '\t')) {
		char *copy = arena_strdup(&annotation->arena, text);

		for (char *tab = copy; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		text = copy;
	}
	line->kind = LINE_SOURCE;
	line->address = owner->address;
	line->source = (struct source_line){ .file = file, .line = number };
	line->own = inlined ? owner->own : line->source;
	line->text = text;
}

/* Where the lines start that lead up to @source and have no code: a signature, a label. */
static u32 context_start(struct interleaver *state, const struct source_line *source)
{
	u32 first = source->line;

	while (first > 1 && source->line - first < MAX_CONTEXT_LINES) {
		const char *text = source_text(state->annotation, source->file, first - 1);

		if (!text || !text[strspn(text, " \t\r")] || *text == '}' ||
		    hash_find(&state->with_code, (struct source_key){ source->file, first - 1 }))
			break;
		first--;
	}
	return first;
}

static void add_source_above(struct interleaver *state, const struct annotation_line *line)
{
	const struct source_line *source = &line->own;
	struct source_mark *mark = hash_get(&state->with_code,
					    (struct source_key){ source->file, source->line });
	u32 first = mark->shown ? source->line : context_start(state, source);

	mark->shown = true;
	for (u64 number = first; number <= source->line; number++)
		add_source_line(state->annotation, line, source->file, number, false);
}

static bool is_same_line(const struct source_line *a, const struct source_line *b)
{
	return a->file == b->file && a->line == b->line;
}

/* Inlined code stands under the line that calls it, and then under its own. */
void annotation_add_source(struct annotation *annotation)
{
	struct interleaver state = { .annotation = annotation };
	typeof(annotation->lines) code = annotation->lines;
	const struct annotation_line *last = &(struct annotation_line){ 0 };

	vec_for_each(line, &code) {
		struct place place = { annotation->function.binary, line->address };

		if (line->kind != LINE_INSTRUCTION || !place_own_line(place, &line->own))
			continue;
		if (!place_line(place, &line->source))
			line->source = line->own;
		hash_get(&state.with_code, (struct source_key){ line->own.file, line->own.line });
	}
	memset(&annotation->lines, 0, sizeof(annotation->lines));
	vec_for_each(line, &code) {
		bool inlined = annotation_line_is_inlined(line);

		if (line->own.line && !(is_same_line(&line->own, &last->own) &&
					is_same_line(&line->source, &last->source))) {
			if (!inlined || !is_same_line(&line->own, &last->own))
				add_source_above(&state, line);
			if (inlined)
				add_source_line(annotation, line, line->source.file,
						line->source.line, true);
			last = line;
		}
		vec_push(&annotation->lines, *line);
	}
	hash_free(&state.with_code);
	vec_free(&code);
}
