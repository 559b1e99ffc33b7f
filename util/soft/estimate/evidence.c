// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/estimate/evidence.h"

#include <math.h>

#include "util/base/clock.h"

#define MOST_KEPT_CODE ((size_t)32 << 20)

u64 evidence_add_time(struct evidence *evidence, location_t location, double ns)
{
	struct time_spent *time = hash_get(&evidence->times, location);

	time->ns += ns;
	evidence->user_ns += ns;
	evidence->timer_samples++;
	return ++time->samples;
}

void evidence_scale_times(struct evidence *evidence, double factor)
{
	vec_for_each(time, &evidence->times)
		time->ns *= factor;
	evidence->user_ns *= factor;
}

void evidence_put_times_aside(struct evidence *evidence, struct times_aside *aside)
{
	*aside = (struct times_aside){ evidence->times, evidence->user_ns,
				       evidence->timer_samples };
	evidence->times = (time_table){ 0 };
	evidence->user_ns = 0;
	evidence->timer_samples = 0;
}

void evidence_add_times_back(struct evidence *evidence, struct times_aside *aside)
{
	vec_for_each(time, &aside->times) {
		struct time_spent *sum = hash_get(&evidence->times, time->key);

		sum->ns += time->ns;
		sum->samples += time->samples;
	}
	evidence->user_ns += aside->user_ns;
	evidence->timer_samples += aside->timer_samples;
	hash_free(&aside->times);
}

void evidence_add_instructions(struct evidence *evidence, location_t location, u64 starts)
{
	u32 shift = location % 64;

	hash_get(&evidence->starts, location / 64)->mask |= starts << shift;
	if (shift && starts >> (64 - shift))
		hash_get(&evidence->starts, location / 64 + 1)->mask |= starts >> (64 - shift);
}

void evidence_keep_code(struct evidence *evidence, u32 pid, u64 address, const u8 *bytes,
			size_t size)
{
	struct fact_code code = { .pid = pid, .size = size, .address = address };
	u64 hash = hash_bytes(bytes, size);
	struct kept_code *kept;

	if (evidence->kept_code_size > MOST_KEPT_CODE)
		return;
	kept = hash_get(&evidence->kept, { pid, address });
	if (kept->hash == hash)
		return;
	kept->hash = hash;
	evidence->kept_code_size += size + sizeof(code);
	code.time = monotonic_ns();
	code.bytes = arena_memdup(&evidence->facts.arena, bytes, size);
	vec_push(&evidence->facts.code, code);
}

void evidence_keep_inside(struct evidence *evidence)
{
	evidence->user_ns = 0;
	evidence->timer_samples = 0;
	vec_for_each(time, &evidence->times) {
		time->ns *= 1 - (double)time->samples_outside / (double)MAX(time->samples, 1);
		time->samples -= time->samples_outside;
		time->samples_outside = 0;
		evidence->user_ns += time->ns;
		evidence->timer_samples += time->samples;
	}
	vec_for_each(edge, &evidence->edges) {
		float inside = edge->logged > 0 ? 1 - edge->logged_outside / edge->logged : 0;

		if (evidence->facts.exact)
			continue;
		edge->count *= inside;
		edge->count_error *= sqrtf(inside);
	}
}

double evidence_total(const struct evidence *evidence, enum soft_counter counter)
{
	double total = 0;

	vec_for_each(edge, &evidence->edges) {
		if (counter == SOFT_CYCLES)
			total += edge->count * edge->cycles;
		else if (counter != SOFT_MISSES)
			total += edge->count * edge_count_of(edge, counter);
		else if (edge->modelled)
			total += edge->count * edge->misses / edge->modelled;
	}
	return total;
}

void evidence_free(struct evidence *evidence)
{
	objects_free(&evidence->objects);
	hash_free(&evidence->edges);
	vec_free(&evidence->not_taken);
	hash_free(&evidence->times);
	hash_free(&evidence->kept);
	free(evidence->forms);
	hash_free(&evidence->starts);
	facts_free(&evidence->facts);
}
