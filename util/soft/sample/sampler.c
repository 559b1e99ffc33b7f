// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/soft/sample/sampler.h"

#include "util/soft/decode/in-function.h"

struct anchored_process sampler_anchored(struct sampler *sampler, struct sampled_process *process)
{
	const struct record_request *request = sampler->run->request;
	bool is_threaded = process->is_threaded || process->nr_threads > 1;
	/* An anchor counts in all threads. */
	bool lacks_threads = is_threaded && (request->tids.nr || request->no_inherit);

	return (struct anchored_process){
		.anchoring = &process->anchoring,
		.rules = &sampler->anchor_rules,
		.bursts = sampler->run->bursts,
		.map = &process->process.map,
		.number = process->number,
		.user_ns = process->user_ns,
		.cycles_per_ns = sampler->run->clock.cycles_per_ns,
		.share = budget_anchor_share(&sampler->budget),
		.is_threaded = is_threaded,
		.may_have_anchors = !request->no_anchors && !lacks_threads,
	};
}

void sampler_add_time(struct sampler *sampler, struct sampled_thread *thread, u64 time, u64 pc,
		      double ns, const struct stack_snapshot *stack)
{
	struct code_map *map = &thread->tracee.process->map;
	const struct code_region *region = code_map_region(map, pc);
	struct function_finder *function = sampler->run->function;
	struct callers callers;
	location_t location;

	if (!region && time > map->refreshed_at) {
		code_map_refresh(map);
		region = code_map_region(map, pc);
	}
	if (sampler->left_at) {
		thread->was_seen_in_own_code |= time > sampler->left_at && region &&
						!region->is_ours;
		return;
	}
	if (region && region->shadow_shift) {
		pc = anchoring_native_pc(&sampled_process_of(thread)->anchoring, pc);
		if (!pc)
			return;
	} else if (region && region->is_ours) {
		thread->interrupted_at = time;
		return;
	}
	soft_run_announce_code(sampler->run, map, time);
	location = code_map_locate(map, pc);
	evidence_add_time(sampler->run->evidence, location, ns);
	callers = unwinding_callers(&sampler->unwinding, thread, stack, pc, time);
	if (function && !sample_is_in_function(function, map, pc, callers))
		hash_get(&sampler->run->evidence->times, location)->samples_outside++;
	else if (sampler->run->sink)
		sink_time_sample(sampler->run->sink,
				 &(struct time_sample){ { thread->pid, thread->tracee.tid, time },
							.ip = pc,
							.cpu = thread->cpu,
							.ns = (u64)ns,
							.callers = callers });
	sampled_process_of(thread)->user_ns += ns;
	sampler->sampled_ns += ns;
	thread->has_run = thread->was_seen_in_own_code = true;
	thread->waited_ns += ns;
	thread->unclaimed_ns += ns;
}
