// SPDX-License-Identifier: GPL-2.0-or-later
#include "ui/script/state.h"

#define MAX_MEMO_SIZE ((size_t)32 << 20)

struct cached_text script_keep_scratch(struct script *script)
{
	struct cached_text text = { .len = script->scratch.len };

	if (text.len)
		text.bytes = arena_memdup(&script->memo_arena, script->scratch.buf, text.len);
	script->memo_size += text.len;
	script->scratch.len = 0;
	return text;
}

void script_trim_memos(struct script *script)
{
	size_t size = script->memo_size + script->memos.nr * sizeof(struct memo) +
		      script->chunks.nr * sizeof(struct insn_chunk);

	if (size < MAX_MEMO_SIZE)
		return;
	hash_clear(&script->chunks);
	hash_clear(&script->memos);
	arena_free(&script->memo_arena);
	script->memo_size = 0;
}
