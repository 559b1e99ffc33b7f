// SPDX-License-Identifier: GPL-2.0-or-later
/* The sections that either engine may write: what it takes to name code later. */
#include "util/data/facts-codec.h"

static void code_file(struct facts_codec *codec, struct fact_file *file)
{
	code_string(codec, &file->path);
	code_blob(codec, &file->id, &file->id_size);
}

static void code_files(struct facts_codec *codec, struct facts *facts)
{
	code_table(codec, &facts->names.files, code_file);
}

static bool has_no_files(const struct facts *facts)
{
	return !facts->names.files.nr;
}

static void free_files(struct facts *facts)
{
	vec_free(&facts->names.files);
}

const struct facts_section facts_files_section = {
	.tag = "FIDS",
	.code = code_files,
	.is_empty = has_no_files,
	.free = free_files,
};

static void code_jit(struct facts_codec *codec, struct fact_jit *jit)
{
	code_u32(codec, &jit->pid);
	code_u64(codec, &jit->started);
	code_blob(codec, &jit->map, &jit->map_size);
	code_blob(codec, &jit->dump, &jit->dump_size);
}

static void code_jits(struct facts_codec *codec, struct facts *facts)
{
	code_table(codec, &facts->names.jits, code_jit);
}

static bool has_no_jits(const struct facts *facts)
{
	return !facts->names.jits.nr;
}

static void free_jits(struct facts *facts)
{
	vec_free(&facts->names.jits);
}

const struct facts_section facts_jits_section = {
	.tag = "JITS",
	.code = code_jits,
	.is_empty = has_no_jits,
	.free = free_jits,
};
