// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/tally.h"

#include "util/base/clock.h"

#define MOST_KEPT_CODE ((size_t)32 << 20)

u64 tally_time(struct tally *tally, spot_t spot, double ns)
{
	struct time_spent *time = hash_get(&tally->times, spot);

	time->ns += ns;
	tally->user_ns += ns;
	tally->timer_samples++;
	return ++time->samples;
}

void tally_scale_times(struct tally *tally, double factor)
{
	vec_for_each(time, &tally->times)
		time->ns *= factor;
	tally->user_ns *= factor;
}

void tally_instructions(struct tally *tally, spot_t spot, u64 starts)
{
	u32 shift = spot % 64;

	hash_get(&tally->starts, spot / 64)->mask |= starts << shift;
	if (shift && starts >> (64 - shift))
		hash_get(&tally->starts, spot / 64 + 1)->mask |= starts >> (64 - shift);
}

void tally_keep_code(struct tally *tally, u32 pid, u64 address, const u8 *bytes, size_t size)
{
	struct fact_code code = { .pid = pid, .size = size, .address = address };
	u64 hash = hash_bytes(bytes, size);
	struct kept_code *kept;

	if (tally->kept_code_size > MOST_KEPT_CODE)
		return;
	kept = hash_get(&tally->kept, { pid, address });
	if (kept->hash == hash)
		return;
	kept->hash = hash;
	tally->kept_code_size += size + sizeof(code);
	code.time = monotonic_ns();
	code.bytes = arena_memdup(&tally->facts.arena, bytes, size);
	vec_push(&tally->facts.code, code);
}

void tally_free(struct tally *tally)
{
	objects_free(&tally->objects);
	hash_free(&tally->edges);
	vec_free(&tally->not_taken);
	hash_free(&tally->times);
	hash_free(&tally->kept);
	free(tally->forms);
	hash_free(&tally->starts);
	facts_free(&tally->facts);
}
