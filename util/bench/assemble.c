// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides how text is meant, and takes it through the passes to a snippet. */
#include "util/base/text.h"
#include "util/bench/alias.h"
#include "util/bench/assembler.h"
#include "util/bench/child.h"
#include "util/bench/exits.h"
#include "util/insn/insn.h"

#define SIZE_NAMES "(byte|[dqtoyz]?word|[xyz]mmword)"
/* as would read "qword [rdi]" as 8 + [rdi]. */
#define NASM_SIZE "(^|[ \t,])" SIZE_NAMES "([ \t]*\\[|[ \t]+[-0-9])|\\[[ \t]*" SIZE_NAMES "[ \t]"
#define NASM_DIRECTIVE                                                                             \
	"^[ \t]*(%(i?x?define|i?macro|rep|assign|include|if[a-z]*|use)\\b|"                        \
	"\\[?(section|segment|global|extern|bits|default|align|struc|use64)\\b[ \t]*([^ \t:]|$))|" \
	"^[ \t]*([a-z0-9_.]+:?[ \t]+)?(d[bwdqt]|res[bwdq]|equ|times)[ \t]+[^ \t]|\\[[ \t]*(rel|abs)[ \t]"
#define ATT_SIGIL "%[a-z]|\\$[-0-9(]|(^|[ \t,])\\$[a-z_.']"

/* One way to understand the text. */
struct reading {
	enum snippet_syntax syntax;
	enum semicolon semicolon;
	bool is_disassembly, ignores_bytes;
};

/* Puts the label before the first statement after @line. */
static void insert_label(struct assembly *assembly, u32 line, const char *name)
{
	size_t index = vec_bisect(&assembly->statements, statement, statement->line <= line);
	/* With ..@, NASM's local labels keep their scope. Not as a label, lest it name a constant.
	 */
	const char *text = arena_printf(
		&assembly->arena, "%s%s:", assembly->syntax == SYNTAX_NASM ? "..@" : "", name);

	*vec_insert(&assembly->statements, index) = (struct statement){ line, false, text };
}

static int prepare(struct assembly *assembly, const struct snippet_source *source,
		   struct reading reading, struct error *err)
{
	/* With -msyntax=intel in its place, as refuses fs:[rax]. */
	if (reading.syntax == SYNTAX_INTEL)
		assembly_add(assembly, 0, false, ".intel_syntax noprefix");
	if (reading.is_disassembly) {
		if (assembly_from_disassembly(assembly, source->text, !reading.ignores_bytes, err) <
		    0)
			return -1;
	} else {
		char *text = alias_demangled_names(source->text);

		assembly_split(assembly, text, reading.semicolon);
		free(text);
	}
	if (source->region && source->region->begin)
		insert_label(assembly, source->region->begin, REGION_BEGIN_SYMBOL);
	if (source->region && source->region->end != UINT32_MAX)
		insert_label(assembly, source->region->end, REGION_END_SYMBOL);
	if (!reading.is_disassembly)
		assembly_move_constants(assembly);
	return 0;
}

static int assemble_as(struct snippet *snippet, const struct snippet_source *source,
		       struct reading reading, struct error *err)
{
	struct assembly assembly = { .syntax = reading.syntax };
	struct linked_code code = { 0 };
	struct file_map object = { 0 };
	bool ok;

	snippet->data_address = source->is_setup ? SETUP_DATA_BASE : DATA_BASE;
	snippet->is_excerpt = reading.is_disassembly || source->region;
	ok = !prepare(&assembly, source, reading, err) &&
	     !assembler_run(&assembly, source, &object, &snippet->notes, err) &&
	     !link_object(&code, snippet, &object, err) &&
	     !snippet_check_size(code.bytes.len, err) &&
	     !exits_redirect(snippet, &code, source->is_setup, err) &&
	     !snippet_check_size(snippet->code.len, err);
	file_unmap(&object);
	linked_code_free(&code);
	assembly_free(&assembly);
	return ok ? 0 : -1;
}

/* A failure here leaves the first reading's messages standing. */
static bool assembles_instead(struct snippet *snippet, const struct snippet_source *source,
			      struct reading reading)
{
	struct snippet other = { 0 };
	bool ok = !assemble_as(&other, source, reading, NULL);

	snippet_free(ok ? snippet : &other);
	if (ok)
		*snippet = other;
	return ok;
}

/* One text can have two encodings that print differently, as with operands that commute. */
static bool mean_the_same(const char *shown, const char *written)
{
	size_t length = strcspn(shown, " ");

	if (!strcmp(shown, written) ||
	    (starts_with(shown, "vpcmp") && starts_with(written, "vpcmpeq")))
		return true;
	return !strncmp(shown, written, length + 1) &&
	       (branch_operand(shown) || strstr(shown, "xchg") || starts_with(shown, "test") ||
		strstr(shown, "(%rip)") || starts_with(shown + length, " $1, "));
}

/* Somebody who tries a variant edits the text of a pasted line, and leaves its bytes. */
static int check_text_against_bytes(const struct snippet *snippet,
				    const struct snippet_source *source, struct reading reading,
				    struct error *err)
{
	struct out shown = { 0 }, written = { 0 };
	struct snippet other = { 0 };
	int ret = 0;

	reading.ignores_bytes = true;
	if (assemble_as(&other, source, reading, NULL) < 0)
		other.code.len = 0;
	for (size_t at = 0, other_at = 0;
	     !ret && at < snippet->code.len && other_at < other.code.len;) {
		shown.len = written.len = 0;
		at += snippet_print_instruction(snippet, at, &shown);
		other_at += snippet_print_instruction(&other, other_at, &written);
		if (!mean_the_same(out_string(&shown), out_string(&written)))
			ret = error_set(
				err,
				"a line says '%s', but its bytes are '%s'; delete the bytes of a line that you change",
				out_string(&written), out_string(&shown));
	}
	out_free(&shown);
	out_free(&written);
	snippet_free(&other);
	return ret;
}

static int assemble_disassembly(struct snippet *snippet, const struct snippet_source *source,
				struct error *err)
{
	struct reading reading = { source->syntax, .is_disassembly = true };

	if (source->syntax == SYNTAX_AUTO || source->syntax == SYNTAX_NASM)
		reading.syntax =
			text_matches(source->text,
				     "[ \t,(*]%(r[a-ds0-9]|e[a-ds]|[xyz]mm|[a-d][lhx]\\b)") ?
				SYNTAX_ATT :
				SYNTAX_INTEL;
	if (assemble_as(snippet, source, reading, err) < 0)
		return -1;
	return check_text_against_bytes(snippet, source, reading, err);
}

/* Outside comments and strings. */
static bool code_matches(const char *text, enum semicolon semicolon, const char *pattern)
{
	char *bare = blank_comments(text, SYNTAX_ATT, semicolon);
	bool found, quoted = false;

	for (char *at = bare; *at; at++) {
		quoted = *at != '\n' && quoted != (*at == '"');
		*at = quoted ? '"' : *at;
	}
	found = text_matches(bare, pattern);
	free(bare);
	return found;
}

static enum snippet_syntax syntax_of(const struct snippet_source *source, enum semicolon semicolon)
{
	if (source->syntax == SYNTAX_ATT || source->syntax == SYNTAX_NASM)
		return source->syntax;
	if (code_matches(source->text, SEMICOLON_COMMENTS, NASM_DIRECTIVE) ||
	    code_matches(source->text, semicolon, NASM_SIZE) ||
	    (source->file && ends_with(source->file, ".nasm")))
		return SYNTAX_NASM;
	if (source->syntax == SYNTAX_AUTO && code_matches(source->text, semicolon, ATT_SIGIL) &&
	    !code_matches(source->text, SEMICOLON_COMMENTS, "\\.intel_syntax"))
		return SYNTAX_ATT;
	return SYNTAX_INTEL;
}

static int assemble_text(struct snippet *snippet, const struct snippet_source *source,
			 enum semicolon semicolon, struct error *err)
{
	struct reading reading = { syntax_of(source, semicolon), .semicolon = semicolon };

	if (reading.syntax == SYNTAX_NASM &&
	    code_matches(source->text, semicolon, "\\bptr\\b|\\.intel_syntax") &&
	    code_matches(source->text, semicolon, NASM_SIZE))
		return error_set(
			err,
			"it mixes the syntax of as with NASM's 'qword [rdi]', which as reads as [rdi+8]; write 'qword ptr [rdi]' throughout");
	if (!assemble_as(snippet, source, reading, err))
		return 0;
	if (reading.syntax != SYNTAX_INTEL || source->syntax != SYNTAX_AUTO)
		return -1;
	/* Mnemonics such as movsl have no operand to give their syntax away. */
	reading.syntax = SYNTAX_ATT;
	return assembles_instead(snippet, source, reading) ? 0 : -1;
}

static bool have_same_code(const struct snippet *a, const struct snippet *b)
{
	return a->code.len == b->code.len && !memcmp(a->code.buf, b->code.buf, a->code.len);
}

/* To as, a ';' parts statements. To NASM and to many people, it starts a comment. */
static int assemble_with_semicolons(struct snippet *snippet, const struct snippet_source *source,
				    struct error *err)
{
	enum snippet_syntax syntax = syntax_of(source, SEMICOLON_COMMENTS);
	bool spaced = code_matches(source->text, SEMICOLON_SEPARATES, "[ \t];");
	bool like_comments = text_matches(source->text, "^[ \t]*;") ||
			     (spaced && syntax != SYNTAX_ATT);
	struct snippet other = { 0 };
	int ret;

	if (source->syntax == SYNTAX_NASM || (syntax == SYNTAX_NASM && like_comments) ||
	    code_matches(source->text, SEMICOLON_COMMENTS, NASM_DIRECTIVE))
		return assemble_text(snippet, source, SEMICOLON_COMMENTS, err);
	ret = assemble_text(snippet, source, SEMICOLON_SEPARATES, err);
	if (!ret && !like_comments && syntax != SYNTAX_NASM)
		return 0;
	if (assemble_text(&other, source, SEMICOLON_COMMENTS, like_comments && ret ? err : NULL) <
	    0) {
		if (like_comments && ret)
			notes_free(&snippet->notes);
	} else if (ret) {
		snippet_free(snippet);
		*snippet = other;
		notes_add(&snippet->notes, "what follows a ';' was taken as a comment");
		return 0;
	} else if (!have_same_code(snippet, &other)) {
		ret = error_set(
			err,
			"an instruction follows a ';', which may start a comment; comment with #, and give each instruction a line");
	}
	snippet_free(&other);
	return ret;
}

static int assemble_source(struct snippet *snippet, const struct snippet_source *source,
			   struct error *err)
{
	/* On a command line, a comment would hide a mistyped second statement. */
	bool is_one_line = !source->file && !strchr(source->text, '\n');

	if (is_disassembly(source->text))
		return assemble_disassembly(snippet, source, err);
	if (code_matches(source->text, SEMICOLON_COMMENTS,
			 "^[ \t]*(\\[?bits[ \t]+(16|32)|use(16|32)|\\.code(16|32))"))
		return error_set(err, "this is 16-bit or 32-bit code, and snippets run as x86-64");
	if (code_matches(source->text, SEMICOLON_COMMENTS, "[ \t](proc|endp)[ \t]*$"))
		return error_set(
			err,
			"this is MASM's syntax; paste the compiler's output for gcc or clang, or the bytes with --hex");
	if (is_one_line || !code_matches(source->text, SEMICOLON_SEPARATES, ";"))
		return assemble_text(snippet, source, SEMICOLON_SEPARATES, err);
	return assemble_with_semicolons(snippet, source, err);
}

int snippet_assemble(struct snippet *snippet, const struct snippet_source *source,
		     struct error *err)
{
	if (assemble_source(snippet, source, err) < 0) {
		snippet->code.len = 0;
		return -1;
	}
	if (source->region)
		notes_add(&snippet->notes, "only the marked region is timed");
	if (snippet->is_excerpt)
		snippet_make_excerpt(snippet);
	return 0;
}
